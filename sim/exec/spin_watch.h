// Tells a wait that can never end from one that is only long. Time is cut into periods; a warp that polls with the very
// same registers period after period, while no thread stores anything, will do so for ever.
#pragma once

#include "sim/exec/warp.h"

namespace warpsim {

// The warp has gone round a loop that polls.
void note_poll(Warp& warp, u64 period);

// At the end of a period: whether the warp has done nothing but wait, or spin in place, through the last few.
bool is_stuck(const Warp& warp, u64 period);

}  // namespace warpsim
