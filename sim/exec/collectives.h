// Operations for which lanes of a diverged warp must first meet: shfl.sync, vote.sync, mma.sync and their like.
#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

// The current path has come to one. It runs now, or the path waits for the other members.
void arrive_at_collective(Executor& executor);

// Runs each collective of the running warp whose members have now all arrived or exited.
void complete_collectives(Executor& executor);

}  // namespace warpsim
