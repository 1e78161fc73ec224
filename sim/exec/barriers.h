#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

// What the handler of a bar.sync of the whole block comes to, for a warp that has one path and no sanitizer.
void arrive_converged(Executor& executor, u8 id);

// Lanes of the running warp have exited, and exited threads count for no barrier.
void excuse_from_barriers(Executor& executor);

}  // namespace warpsim
