// What ptxas lets a load pass on its way up, whatever the addresses are.
#pragma once

#include "isa/lower/ir.h"

namespace warpsim::ir {

// Each kind may pass all that the one before it may, and more.
enum class LoadKind : u8 {
  any,
  global,     // cannot read shared memory
  read_only,  // the kernel has promised not to write what it reads
  none,       // no load is of this kind
};

LoadKind kind_of_load(const Op& load);
// The first kind that may start ahead of the instruction.
LoadKind first_to_pass(const Instruction& instruction);
bool may_write_global(const Instruction& instruction);

}  // namespace warpsim::ir
