// The arithmetic of Blackwell's own tensor instructions. There is no card to take its bits from, so the products and C
// are summed in double, and that is cut toward zero, as earlier tensor cores cut theirs.
#pragma once

#include <cmath>

#include "isa/ops/float_mode.h"

namespace warpsim {

// Of an element of A or B, or of a scale, in the low bits.
inline double factor_value(ptx::Type type, u32 bits) {
  switch (type) {
    case ptx::Type::s8: return static_cast<s8>(bits);
    case ptx::Type::u8: return static_cast<u8>(bits);
    case ptx::Type::tf32: return tf32_to_float(bits);
    case ptx::Type::bf16: return bf16_to_float(bits);
    case ptx::Type::f16: return f16_to_float(bits);
    case ptx::Type::ue8m0: return ue8m0_to_float(bits);
    case ptx::Type::ue4m3: return e4m3_to_float(bits & kE4m3.nan());
    default: return widen_float(format_of(type), bits);
  }
}

// A 4-bit float that has a byte to itself lies in the middle of it.
constexpr u32 shift_in_byte(u32 element_bits) { return element_bits == 4 ? 2 : 0; }

inline u32 sum_to_f32(double sum) {
  constexpr u64 kBitsOfFloat = ~u64{0} << (52 - kF32.mantissa_bits);
  const auto cut = static_cast<float>(std::bit_cast<double>(std::bit_cast<u64>(sum) & kBitsOfFloat));
  return std::isnan(sum) ? kF32.nan() : std::bit_cast<u32>(cut);
}

}  // namespace warpsim
