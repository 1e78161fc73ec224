#include "sim/core/l1_queue.h"

#include <bit>
#include <utility>

namespace warpsim {

void L1Queue::forget(TimedWarp& warp) {
  std::erase(warps_, &warp);
  withdraw_admission(warp);
}

void L1Queue::withdraw_admission(TimedWarp& warp) {
  warp.admitted_accesses = 0;
  promised_lines_ -= std::exchange(warp.promised_lines, 0);
}

TimedWarp* L1Queue::admit(s32 room) {
  if (warps_.empty() || room <= promised_lines_) return nullptr;
  TimedWarp& warp = *warps_.front();
  warps_.pop_front();
  warp.admitted_accesses = accesses_in_a_turn_;
  warp.promised_lines = warp.backlog.next<AccessRecord>().lines;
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
  for (auto warp = warps_.begin(); warp != warps_.end() && std::cmp_less(std::popcount(seen), schedulers); ++warp) {
    const u64 own = u64{1} << (*warp)->scheduler;
    if ((std::exchange(seen, seen | own) & own) != 0) continue;
    const auto& access = (*warp)->backlog.next<AccessRecord>();
    lines += access.kind == AccessKind::store ? access.lines : 0;
  }
  return lines;
}

}  // namespace warpsim
