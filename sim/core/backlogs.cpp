// Values are computed well ahead of their timing, and a block's warps together where they can be, so that the host
// seldom has to fetch a warp's registers.
#include "sim/core/sm.h"

namespace warpsim {
namespace {

constexpr size_t kLongBacklogWords = 128;  // with this many, a warp is not computed for another's sake

}  // namespace

void Sm::lend_counters(TimedWarp& warp) const {
  if (WarpProbe* probe = warp.probe()) probe->counters = warp.launch->counters;
}

void Sm::take_records(TimedWarp& warp, const Warp& source) {
  warp.backlog.append(executor_.burst_of(source).words());
  if (source.state == WarpState::done) warp.warp = nullptr;
}

void Sm::compute(TimedWarp& warp, Cycle now) {
  Warp& source = *warp.warp;
  lend_counters(warp);
  const bool needs_others = warp.watched ? executor_.run_one(source, now, written_) : executor_.run(source, now);
  take_records(warp, source);
  if (!std::exchange(warp.block->has_computed, true) || needs_others) compute_block_of(source);
  // Warps that have been woken are still to be found by way of their Warp.
  if (Block& block = *warp.block->block; block.live_warps == 0 && executor_.woken.empty())
    executor_.give_back_warps(block);
}

void Sm::compute_block_of(const Warp& latest) {
  Block& block = *latest.block;
  u32 chosen = 0;
  for (const Warp& source : block.warps) {
    if (source.state == WarpState::done) continue;
    TimedWarp& other = *warps_by_id_[source.slot];
    if (other.watched || other.backlog.unread().size() >= kLongBacklogWords) continue;
    lend_counters(other);
    chosen |= 1U << source.index;
  }
  executor_.run_ahead(latest, chosen);
  for (const u32 index : Bits{chosen}) take_records(*warps_by_id_[block.warps[index].slot], block.warps[index]);
}

}  // namespace warpsim
