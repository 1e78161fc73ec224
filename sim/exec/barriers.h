#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

// Lanes of the running warp have exited, and exited threads count for no barrier.
void excuse_from_barriers(Executor& executor);

}  // namespace warpsim
