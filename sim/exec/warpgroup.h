// Keeps the warps of a warpgroup in step. On the card a product is done only once all four have issued it, so programs
// let one thread free its operands for the whole group.
#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

constexpr u32 kWarpsInGroup = 4;

// The handler of wgmma.wait_group.
void await_warpgroup(const Op& op, Frame& frame, LaneMask active);
// The running warp has run a wgmma, for which others of its group may be waiting.
void count_warpgroup_mma(Executor& executor);

}  // namespace warpsim
