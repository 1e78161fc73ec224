#pragma once

#include "sim/exec/executor.h"

namespace warpsim {

// What the handler of a bar.sync of the whole block comes to, for a warp that has one path and no sanitizer. The second
// is for one that is not the last to arrive.
void arrive_converged(Executor& executor, u8 id);
inline void wait_converged(Warp& warp, u8 id) {
  Path& path = warp.paths.current();
  path.wait = Wait::barrier;
  path.barrier = id;
  warp.state = WarpState::blocked;
  Barrier& barrier = warp.block->barriers[id];
  ++barrier.arrived;
  barrier.expected = 0;
  barrier.waiting |= 1U << warp.index;
  warp.block->open_barriers |= 1U << id;
}

// Lanes of the running warp have exited, and exited threads count for no barrier.
void excuse_from_barriers(Executor& executor);

}  // namespace warpsim
