// An integer operand as a whole, whatever its width.
#pragma once

#include "isa/lower/ir.h"

namespace warpsim::ir {

// One or two planes of an integer.
using Planes = std::vector<Value>;

inline Planes operand_of(const Instruction& instruction, size_t i) {
  const auto planes = static_cast<std::ptrdiff_t>(planes_of(instruction.mnemonic->type));
  const auto first = instruction.inputs.begin() + static_cast<std::ptrdiff_t>(i) * planes;
  return {first, first + planes};
}

inline std::optional<s64> literal_of(const Planes& planes) {
  if (!std::ranges::all_of(planes, &Value::is_immediate)) return {};
  return planes.size() == 1 ? s64{static_cast<s32>(planes[0].index)}
                            : static_cast<s64>(u64{planes[1].index} << 32U | planes[0].index);
}

inline Planes literal_like(const Planes& other, s64 number) {
  Planes planes{Value::immediate(static_cast<u32>(number)), Value::immediate(static_cast<u32>(number >> 32))};
  planes.resize(other.size());
  return planes;
}

}  // namespace warpsim::ir
