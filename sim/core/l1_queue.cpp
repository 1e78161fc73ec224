#include "sim/core/l1_queue.h"

#include <bit>
#include <utility>

namespace warpsim {

void L1Queue::add(TimedWarp& warp) {
  const auto& access = warp.backlog.next<AccessRecord>();
  warps_.push_back({&warp, access.lines, warp.scheduler, access.kind == AccessKind::store});
}

void L1Queue::forget(TimedWarp& warp) {
  std::erase_if(warps_, [&](const Entry& entry) { return entry.warp == &warp; });
  withdraw_admission(warp);
}

void L1Queue::withdraw_admission(TimedWarp& warp) {
  warp.admitted_accesses = 0;
  promised_lines_ -= std::exchange(warp.promised_lines, 0);
}

TimedWarp* L1Queue::admit(s32 room) {
  if (warps_.empty() || room <= promised_lines_) return nullptr;
  TimedWarp& warp = *warps_.front().warp;
  warp.promised_lines = warps_.front().lines;
  warps_.pop_front();
  if (!warps_.empty()) read_ahead(*warps_.front().warp);
  warp.admitted_accesses = accesses_in_a_turn_;
  promised_lines_ += warp.promised_lines;
  return &warp;
}

void L1Queue::note_issue(TimedWarp& warp) {
  --warp.admitted_accesses;
  promised_lines_ -= std::exchange(warp.promised_lines, 0);
}

u32 L1Queue::lines_stored_between(u32 scheduler, u32 schedulers) const {
  u32 lines = 0;
  u64 seen = u64{1} << scheduler;
  for (const Entry& entry : warps_) {
    if (std::cmp_greater_equal(std::popcount(seen), schedulers)) break;
    const u64 own = u64{1} << entry.scheduler;
    if ((std::exchange(seen, seen | own) & own) == 0 && entry.stores) lines += entry.lines;
  }
  return lines;
}

}  // namespace warpsim
