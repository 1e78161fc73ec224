// The narrow floating-point formats, and conversions to and from them. Every value of each is exactly a float.
#pragma once

#include "support/types.h"

namespace warpsim {

// In the order of .rn, .rz, .rm, .rp and .rna.
enum class Rounding : u8 { nearest_even, toward_zero, down, up, nearest_away };

struct FloatFormat {
  u32 exponent_bits;
  u32 mantissa_bits;
  bool has_infinity = true;  // otherwise only all ones is NaN, and the rest of the top exponent is finite
  bool has_nan = true;       // otherwise nan() is the largest value

  constexpr u32 sign() const { return 1U << (exponent_bits + mantissa_bits); }
  constexpr u32 nan() const { return sign() - 1; }
  constexpr u32 largest() const {
    return has_infinity ? sign() - (1U << mantissa_bits) - 1 : nan() - (has_nan ? 1 : 0);
  }
  constexpr s32 bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

inline constexpr FloatFormat kF32{8, 23};
inline constexpr FloatFormat kTf32{8, 10};  // a register holds these 19 bits at its top
inline constexpr FloatFormat kF16{5, 10};
inline constexpr FloatFormat kBf16{8, 7};
inline constexpr FloatFormat kE5m2{5, 2};
inline constexpr FloatFormat kE4m3{4, 3, false};
inline constexpr FloatFormat kE3m2{3, 2, false, false};
inline constexpr FloatFormat kE2m3{2, 3, false, false};
inline constexpr FloatFormat kE2m1{2, 1, false, false};

// Rounds once. A NaN becomes format.nan(). With `saturate`, whatever would be infinite is the largest finite value.
u32 narrow_float(const FloatFormat& format, double value, Rounding rounding = Rounding::nearest_even,
                 bool saturate = false);

// Exact. Ignores the bits above the format's; a NaN keeps its sign and payload.
constexpr float widen_float(FloatFormat format, u32 bits) {
  const u32 sign = (bits & format.sign()) != 0 ? 0x8000'0000 : 0;
  const u32 magnitude = bits & format.nan();
  const u32 aligned = magnitude << (kF32.mantissa_bits - format.mantissa_bits);
  if (format.exponent_bits == kF32.exponent_bits) return std::bit_cast<float>(sign | aligned);
  if (magnitude > format.largest()) return std::bit_cast<float>(sign | 0x7f80'0000 | aligned);
  if (magnitude >> format.mantissa_bits != 0) {
    return std::bit_cast<float>(sign | (aligned + (static_cast<u32>(kF32.bias() - format.bias()) << 23U)));
  }
  const auto unit = std::bit_cast<float>((static_cast<u32>(128 - format.bias()) - format.mantissa_bits) << 23U);
  return std::bit_cast<float>(sign | std::bit_cast<u32>(static_cast<float>(magnitude) * unit));
}

constexpr float f16_to_float(u32 bits) { return widen_float(kF16, bits); }
constexpr float bf16_to_float(u32 bits) { return widen_float(kBf16, bits); }
constexpr float e4m3_to_float(u32 bits) { return widen_float(kE4m3, bits); }
constexpr float e5m2_to_float(u32 bits) { return widen_float(kE5m2, bits); }
// A power of two, of which the least is a subnormal float.
constexpr float ue8m0_to_float(u32 bits) {
  const u32 exponent = bits & 0xffU;
  return std::bit_cast<float>(exponent == 0xff ? kF32.nan() : exponent == 0 ? 1U << 22U : exponent << 23U);
}
// Tensor cores ignore the low 13 bits.
constexpr float tf32_to_float(u32 bits) { return std::bit_cast<float>(bits & 0xffff'e000); }

// To nearest, ties to even.
inline u16 float_to_f16(double value) { return static_cast<u16>(narrow_float(kF16, value)); }
inline u16 float_to_bf16(double value) { return static_cast<u16>(narrow_float(kBf16, value)); }

}  // namespace warpsim
