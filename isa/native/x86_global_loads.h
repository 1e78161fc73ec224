#pragma once

#include "isa/native/x86_assembler.h"

namespace warpsim::native {

// Writes a load by the LoadShape at that place among the run's, for the lanes in edx. All rows must be in memory, and
// the results go there. It then jumps to `done`. If the shape does not hold, it only makes that the one in hand.
void write_shaped_load(Assembler& code, const Op& op, u32 shape, bool has_all_lanes, const Xbyak::Label& done);

}  // namespace warpsim::native
