// Brings what an SM will need in an epoch into the host's cache. Each step finds its addresses in what the one before
// it has fetched.
#include "sim/core/sm.h"

namespace warpsim {
namespace {

constexpr size_t kBacklogBytesReadAhead = 160;

void read_ahead_work_of(const TimedWarp& warp) {
  warp.read_ahead_scoreboard();
  const std::span<const u32> records = warp.backlog.unread();
  read_ahead_bytes(records.data(), std::min(records.size_bytes(), kBacklogBytesReadAhead));
}

}  // namespace

// Those that may issue in this epoch. Most of the others wait for memory through several.
template <class Visit>
void Sm::for_each_due_warp(Cycle until, Visit visit) const {
  for (const Scheduler& scheduler : schedulers_) {
    const WarpSet ready = scheduler.board.likely_ready_before(until);
    for (const u32 slot : Bits{ready != 0 ? ready | scheduler.at_barrier : 0}) visit(*scheduler.warps[slot]);
  }
}

// Those that the arriving blocks will take.
std::span<TimedWarp* const> Sm::spare_warps_in_demand() const {
  size_t arriving = 0;
  for (const Arrival& arrival : arrivals_) arriving += arrival.launch->grid.warps;
  return std::span(spare_warps_).last(std::min(arriving, spare_warps_.size()));
}

void Sm::read_ahead(u32 step, Cycle until, const std::vector<Reply>& inbox) {
  switch (step) {
    case 0:
      warpsim::read_ahead(*this);
      executor_.read_ahead();
      break;
    case 1:
      for (const Scheduler& scheduler : schedulers_) {
        warpsim::read_ahead(scheduler.banks);
        scheduler.board.read_ahead();
        read_ahead_lines(scheduler.warps.data(), 2 * kHostLineBytes);
      }
      read_ahead_all(inbox);
      break;
    case 2:
      for_each_due_warp(until, [](const TimedWarp& warp) { warpsim::read_ahead(warp); });
      for (const Scheduler& scheduler : schedulers_) scheduler.accesses.read_ahead();
      for (const Arrival& arrival : arrivals_) warpsim::read_ahead(*arrival.block);
      for (const TimedWarp* warp : spare_warps_in_demand()) warpsim::read_ahead(*warp);
      lsu_.l1.read_ahead_misses(inbox);
      break;
    default:
      for_each_due_warp(until, read_ahead_work_of);
      for (const TimedWarp* warp : spare_warps_in_demand()) {
        read_ahead_lines(warp->scoreboard, kHostLineBytes);
        warp->backlog.read_ahead_room();
      }
      lsu_.read_ahead_accesses(inbox);
      lsu_.for_each_answered_warp([](const TimedWarp& warp) { warpsim::read_ahead(warp); });
      lsu_.for_each_answered_warp(read_ahead_work_of);
  }
}

void Sm::read_ahead_tags(Cycle until) const {
  for_each_due_warp(until, [this](const TimedWarp& warp) { lsu_.read_ahead_for(warp.backlog); });
}

}  // namespace warpsim
