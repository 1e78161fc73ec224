#include "sim/sanitizer/block_order.h"

namespace warpsim {
namespace {

constexpr u32 kFirstWarpActor = 2048, kBlockActor = 4095;

u64 actor(u32 block, u32 within) { return u64{block} << 12U | within; }
size_t index_of(Reach reach) { return static_cast<size_t>(reach); }

bool covers(const VectorClock& clock, const Visit& visit, u32 thread) {
  const auto is_past = [&](u32 within) { return visit.time <= clock.time_of(actor(visit.block, within)); };
  return !clock.empty() && (is_past(kBlockActor) || is_past(kFirstWarpActor + thread / kWarpSize) || is_past(thread));
}

}  // namespace

void BlockOrder::View::join(const View& other) {
  known.join(other.known);
  for (size_t i = 0; i < fenced.size(); ++i) {
    fenced[i].join(other.fenced[i]);
    glimpsed[i].join(other.glimpsed[i]);
  }
}

void BlockOrder::start(u32 block, u32 warps) {
  block_ = block;
  time_ = 1;
  floor_ = 0;
  has_clocks_ = has_fenced_ = false;
  warps_.assign(warps, {});
}

BlockOrder BlockOrder::by_barriers_alone() const {
  BlockOrder order;
  order.start(block_, static_cast<u32>(warps_.size()));
  order.floor_ = floor_;
  return order;
}

u32 BlockOrder::unordered_by_byte(const Visit& earlier, const Visit& now, u32 bytes, bool skips_l1) const {
  const auto knows = [&](const View& view, u32 thread) {
    return covers(view.known, earlier, thread) ||
           (skips_l1 && (covers(view.glimpsed[0], earlier, thread) || covers(view.glimpsed[1], earlier, thread)));
  };
  const u32 step = 1U << std::min(earlier.thread_shift, now.thread_shift);
  u32 apart = 0;
  for (u32 rest = bytes; rest != 0;) {
    const u32 byte = std::countr_zero(rest), part = rest & byte_mask(byte & ~(step - 1), step);
    const u32 rival = earlier.thread_at(byte), own = now.thread_at(byte);
    const WarpOrder& warp = warps_[own / kWarpSize];
    const bool is_ordered = (earlier.block == block_ && rival == own) || knows(warp.common, rival) ||
                            (!warp.lanes.empty() && knows(warp.lanes[own % kWarpSize], rival));
    apart |= is_ordered ? 0 : part;
    rest &= ~part;
  }
  return apart;
}

BlockOrder::View BlockOrder::view_of(const Lanes& lanes) const {
  const WarpOrder& warp = warps_[lanes.warp];
  View view = warp.common;
  for (const u32 lane : Bits{warp.lanes.empty() ? 0 : lanes.is_whole ? kAllLanes : lanes.mask})
    view.join(warp.lanes[lane]);
  return view;
}

template <class Change>
void BlockOrder::change(const Lanes& lanes, Change change) {
  has_clocks_ = true;
  WarpOrder& warp = warps_[lanes.warp];
  if (lanes.is_whole) return change(warp.common);
  warp.lanes.resize(kWarpSize);
  for (const u32 lane : Bits{lanes.mask}) change(warp.lanes[lane]);
}

VectorClock BlockOrder::release(const Lanes& lanes) {
  VectorClock clock = view_of(lanes).known;
  clock.advance(actor(block_, kBlockActor), floor_);
  clock.advance(actor(block_, kFirstWarpActor + lanes.warp), lanes.is_whole ? time_ : warps_[lanes.warp].floor);
  for (const u32 lane : Bits{lanes.is_whole ? 0 : lanes.mask})
    clock.advance(actor(block_, lanes.warp * kWarpSize + lane), time_);
  ++time_;
  return clock;
}

void BlockOrder::acquire(const Lanes& lanes, const VectorClock& clock) {
  change(lanes, [&](View& view) { view.known.join(clock); });
}

u32 BlockOrder::land(VectorClock& clock) {
  clock.advance(actor(block_, kCopyThread), time_);
  return time_++;
}

void BlockOrder::meet(const Lanes& lanes) {
  WarpOrder& warp = warps_[lanes.warp];
  if (lanes.is_whole) {
    warp.floor = time_++;
    if (warp.lanes.empty()) return;
    warp.common = view_of(lanes);
    return warp.lanes.clear();
  }
  View all = view_of(lanes);
  all.known = release(lanes);
  change(lanes, [&](View& view) { view = all; });
}

void BlockOrder::pool_knowledge(const Lanes& lanes) {
  if (warps_[lanes.warp].lanes.empty()) return;
  const VectorClock known = view_of(lanes).known;
  acquire(lanes, known);
}

void BlockOrder::meet_all() {
  floor_ = time_++;
  if (!has_clocks_) return;
  View all;
  for (u32 warp = 0; warp < warps_.size(); ++warp) all.join(view_of({warp, kAllLanes, true}));
  for (WarpOrder& warp : warps_) warp = {0, all};
}

void BlockOrder::fence(const Lanes& lanes, Reach reach) {
  const View before = view_of(lanes);
  for (size_t i = 0; i <= index_of(reach); ++i) acquire(lanes, before.glimpsed[i]);
  const VectorClock done = release(lanes);
  change(lanes, [&](View& view) { std::fill_n(view.fenced.begin(), index_of(reach) + 1, done); });
  has_fenced_ = true;
}

void BlockOrder::write_flag(const Lanes& lane, Published& flag, Reach reach, bool releases) {
  View view = view_of(lane);
  if (releases) view.fenced.fill(release(lane));
  if (std::exchange(flag.block, block_) != block_) flag.to_block = {};
  flag.to_block.join(view.fenced[index_of(Reach::block)]);
  if (reach == Reach::far) flag.to_all.join(view.fenced[index_of(Reach::far)]);
}

void BlockOrder::read_flag(const Lanes& lane, const Published& flag, Reach reach, bool acquires) {
  change(lane, [&](View& view) {
    if (flag.block == block_) (acquires ? view.known : view.glimpsed[index_of(Reach::block)]).join(flag.to_block);
    if (reach == Reach::far) (acquires ? view.known : view.glimpsed[index_of(Reach::far)]).join(flag.to_all);
  });
}

}  // namespace warpsim
