// How a warp's access falls into visits.
#pragma once

#include "sim/exec/checker.h"
#include "sim/sanitizer/shadow.h"

namespace warpsim {

// Calls `visit(offset, run)` for each stretch of lanes at neighbouring addresses. Of lanes at one address it takes the
// first, and the last too if `visit` answers that the first was kept.
template <class Each>
void for_each_run_of_lanes(const AddressPattern& pattern, u32 bytes, Each visit) {
  for (LaneMask rest = pattern.lanes; rest != 0;) {
    const auto first = static_cast<u32>(std::countr_zero(rest)),
               most = static_cast<u32>(std::countr_one(rest >> first));
    const u32* const offsets = &pattern.offsets[first];
    const u32 step = most > 1 && offsets[1] == offsets[0] ? 0 : bytes;
    u32 count = pattern.contiguous ? most : 1;
    while (count < most && offsets[count] == offsets[0] + count * step) ++count;
    if (step != 0) {
      visit(offsets[0], ByteRun{count * bytes, first, bytes});
    } else if (visit(offsets[0], ByteRun{bytes, first})) {
      visit(offsets[0], ByteRun{bytes, first + count - 1});
    }
    rest &= ~byte_mask(first, count);
  }
}

// Calls `each(sector, visit, done)` with the visit's bytes and threads filled in, where `done` bytes of the run lie
// before the sector.
template <class Each>
void for_each_visit(Visit visit, u64 address, const ByteRun& run, u32 warp, Each each) {
  visit.thread_shift = run.lane_bytes != 0 ? std::countr_zero(run.lane_bytes) : Visit::kOneThread;
  const u32 first_thread = warp * kWarpSize + run.first_lane;
  for_each_sector(address, run.bytes, [&](u64 sector, u32 mask, u64 done) {
    const u64 further = (done >> visit.thread_shift) - (std::countr_zero(mask) >> visit.thread_shift);
    visit.bytes = mask;
    visit.thread = static_cast<s16>(run.lane_bytes == 0 ? first_thread : first_thread + further);
    each(sector, visit, done);
  });
}

}  // namespace warpsim
