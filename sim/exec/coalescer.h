// Turns a warp's addresses into the record that the timing model sees.
#pragma once

#include "sim/exec/addressing.h"

namespace warpsim {

// The 128-byte lines that the lanes touch, in the order of their first lanes. Returns how many. An atomic has a line
// again for each repeat of an address in it.
u32 coalesce(const AddressPattern& pattern, u64 lowest_physical, u32 bytes, AccessKind kind,
             std::array<LineAccess, kWarpSize>& lines);

// Appends the record, and the lines, of one group of for_each_group.
void record_access(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                   AccessKind kind);

// The line that holds one word of local memory for every lane of the running warp.
LineNumber local_line(const Executor& executor, u32 word);

}  // namespace warpsim
