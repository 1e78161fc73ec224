// What the general registers hold throughout native code. A call preserves all of them.
#pragma once

#include <cstddef>

#include "isa/lower/operands.h"
#include "isa/native/native_code.h"
#include "isa/native/x86_assembler.h"

namespace warpsim::native {

inline const Xbyak::Reg64 kRows(Xbyak::Operand::RBX), kConstants(Xbyak::Operand::RBP), kPredicates(Xbyak::Operand::R12),
    kRun(Xbyak::Operand::R13);
inline const Xbyak::Reg32 kMachineBias(Xbyak::Operand::R14D), kOpBias(Xbyak::Operand::R15D);

inline Xbyak::RegExp address_of_row(Slot slot) {
  return (is_constant(slot) ? kConstants : kRows) + index_of_row(slot) * sizeof(Row);
}
inline Xbyak::RegExp predicate_word(Slot slot) { return kPredicates + slot.bits / 2 * sizeof(LaneMask); }
inline bool is_negated(Slot slot) { return (slot.bits & 1U) != 0; }

}  // namespace warpsim::native
