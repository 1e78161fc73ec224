#pragma once

#include "isa/native/x86_assembler.h"

namespace warpsim::native {

// Writes a load or store of one word of shared memory for each lane in edx, which takes the lanes to lie in a row, as
// most do. All rows must be in memory, and a result goes there. Otherwise it jumps to `unfit` with nothing done.
void write_shared_run(Assembler& code, const Op& op, bool has_all_lanes, const Xbyak::Label& unfit);

}  // namespace warpsim::native
