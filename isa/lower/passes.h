// The passes, each in a file of its name. lower.cpp has their order.
#pragma once

#include "isa/lower/ir.h"

namespace warpsim::ir {

// Control flow, outside SSA form.

// Orders the blocks by place and sets their predecessors. Afterwards none is unreachable and no branch is decided.
void order_blocks(Routine& routine);
// Also skips empty blocks, joins straight runs of blocks, and turns a branch to an exit into a guarded exit.
void tidy(Routine& routine);

// Afterwards each register is written once, and a read of one never written is undefined.
void enter_ssa(Routine& routine);
// Afterwards there are no phis, and a copy remains only where two values overlap.
void leave_ssa(Routine& routine);

// In SSA form.

// Fuses each mul that feeds only adds of its own block, if neither names a rounding. This changes result bits.
void contract(Routine& routine);
// Drops each operation, step and phi that nothing needs, and the results of atomics that no one reads.
void remove_dead_code(Routine& routine);
// Adds the machine view.
void select_instructions(Routine& routine);

}  // namespace warpsim::ir
