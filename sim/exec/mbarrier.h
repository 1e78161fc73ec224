#pragma once

#include "sim/exec/addressing.h"

namespace warpsim {

// Finds the mbarrier at a shared, shared::cluster or generic address, and faults if there can be none.
Completion locate_mbarrier(Executor& executor, const Op& op, u32 lane, ptx::Space space, u64 address);

// Tells the mbarrier: at once in the executor's own SM, or else at the commit.
void deliver(Executor& executor, const Completion& completion);

// Threads suspended in try_wait try again, or with `timed_out` return false.
void resume_suspended(Block& block, bool timed_out);

}  // namespace warpsim
