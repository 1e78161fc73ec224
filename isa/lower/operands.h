// What an op's slots stand for.
#pragma once

#include <optional>

#include "isa/lower/program.h"

namespace warpsim {

inline bool is_guarded(const Op& op) { return op.guard != Slot::predicate(0); }
inline bool is_constant(Slot slot) { return (slot.bits & 1U) != 0; }
inline u32 index_of_row(Slot slot) { return slot.bits / sizeof(Row); }
inline bool is_predicate(const Op& op, size_t operand) {
  return operand < 64 && (op.predicate_operands >> operand & 1U) != 0;
}

inline std::optional<u32> immediate_at(const Program& program, Slot slot) {
  if (!is_constant(slot)) return std::nullopt;
  const Constant& constant = program.constants[index_of_row(slot)];
  return constant.kind == Constant::Kind::immediate ? std::optional(static_cast<u32>(constant.value)) : std::nullopt;
}

}  // namespace warpsim
