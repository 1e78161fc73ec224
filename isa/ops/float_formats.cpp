#include "isa/ops/float_formats.h"

#include <algorithm>
#include <cmath>

namespace warpsim {

u32 narrow_float(const FloatFormat& format, double value, Rounding rounding, bool saturate) {
  if (std::isnan(value)) return format.nan();
  const bool negative = std::signbit(value);
  const u32 sign = negative ? format.sign() : 0;
  const u32 beyond = sign | (format.largest() + (saturate ? 0 : 1));
  if (std::isinf(value)) return beyond;
  if (value == 0) return sign;

  // A subnormal double is read as a slightly larger normal one: both lie far below every format's least value.
  const auto bits = std::bit_cast<u64>(value);
  const u64 significand = (bits & ((u64{1} << 52U) - 1)) | u64{1} << 52U;
  const s32 exponent = static_cast<s32>(bits >> 52U & 0x7ffU) - 1023 + format.bias();
  const u32 dropped = std::min(52 - format.mantissa_bits + static_cast<u32>(std::max(1 - exponent, 0)), 62U);
  const u64 kept = significand >> dropped;
  const u64 rest = significand - (kept << dropped);
  const u64 half = u64{1} << (dropped - 1);

  const bool to_nearest = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
  const bool outward = rounding == (negative ? Rounding::down : Rounding::up);
  const bool tie_goes_up = rounding == Rounding::nearest_away || (kept & 1U) != 0;
  const bool increment = to_nearest ? rest > half || (rest == half && tie_goes_up) : outward && rest != 0;

  // The leading one adds to the exponent field, and so does a carry out of the mantissa.
  const u64 magnitude =
      (static_cast<u64>(std::max(exponent - 1, 0)) << format.mantissa_bits) + kept + (increment ? 1 : 0);
  if (magnitude <= format.largest()) return sign | static_cast<u32>(magnitude);
  return to_nearest || outward ? beyond : sign | format.largest();
}

}  // namespace warpsim
