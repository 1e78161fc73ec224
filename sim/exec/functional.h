#pragma once

#include <span>

#include "sim/exec/executor.h"

namespace warpsim {

// One round of functional mode for a block that is not timed: its warps take turns until each must wait for a commit
// or has ended, or the block has had its share. Returns the machine instructions run. Throws LaunchFault.
u64 run_round(Executor& executor, Block& block, Cycle now);

bool has_ready_warp(const Block& block);

}  // namespace warpsim
