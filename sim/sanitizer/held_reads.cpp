#include "sim/sanitizer/held_reads.h"

#include "sim/sanitizer/visits.h"

namespace warpsim {

void HeldReads::drop_if_past(const BlockOrder& order) {
  if (!reads_.empty() && order.is_past_for_all(reads_.front().visit.time)) reads_.clear();
}

bool HeldReads::hold(const Read& read, const BlockOrder& order) {
  constexpr size_t kMostHeld = 4096;
  drop_if_past(order);
  if (!order.is_past_for_all(written_at_) || !order.is_by_barriers_alone(read.warp) || reads_.size() == kMostHeld)
    return false;
  reads_.push_back(read);
  return true;
}

void HeldReads::make_way_for(const Visit& visit, const BlockOrder& order, Shadow& shadow) {
  // No barrier orders a copy that is in flight.
  if (visit.is(Visit::kWrites)) written_at_ = std::max(written_at_, visit.is(Visit::kInFlight) ? ~0U : order.time());
  drop_if_past(order);
  if (reads_.empty()) return;
  const BlockOrder as_it_was = order.by_barriers_alone();
  for (const Read& read : reads_) {
    for_each_run_of_lanes(read.pattern, read.bytes, [&](u32 offset, const ByteRun& run) {
      bool was_kept = false;
      for_each_visit(read.visit, read.address + offset, run, read.warp, [&](u64 sector, const Visit& now, u64) {
        const auto unordered = [&](const Visit& earlier, u32 bytes) {
          return as_it_was.unordered(earlier, now, bytes, read.warp, true);
        };
        was_kept = shadow.add(sector, now, unordered, [](const Visit&, u32) {});
      });
      return was_kept;
    });
  }
  reads_.clear();
}

}  // namespace warpsim
