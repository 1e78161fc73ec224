#include "isa/ops/convert_narrow.h"

#include <cmath>

#include "isa/ops/float_mode.h"
#include "isa/ops/lanewise.h"

namespace warpsim {
namespace {

using ptx::Type;

// In each of these, the first operand goes in the uppermost bits.

u32 from_floats(float a, float b, FloatMode mode) {
  return write_float(a, mode) << bits_of(mode.type) / 2 | write_float(b, mode);
}

u32 to_halves(u32 pair, FloatMode mode) {
  const auto half = [&](u32 shift) { return write_float(read_float(mode.source, pair >> shift, false), mode); };
  return half(bits_of(mode.source) / 2) << 16U | half(0);
}

// The sign is dropped.
u32 to_scale(float value, FloatMode mode) {
  constexpr u32 kNan = 0xff, kLeastScale = 1U << 22U;
  if (std::isnan(value)) return kNan;
  const u32 bits = std::bit_cast<u32>(value) & kF32.nan();
  const bool goes_up = mode.rounding == Rounding::up && bits > kLeastScale && bits % (1U << kF32.mantissa_bits) != 0;
  return std::min((bits >> kF32.mantissa_bits) + (goes_up ? 1 : 0), mode.satfinite ? kNan - 1 : kNan);
}
u32 scales_from_floats(float a, float b, FloatMode mode) { return to_scale(a, mode) << 8U | to_scale(b, mode); }
u32 scales_from_pair(u32 pair, FloatMode mode) {
  return scales_from_floats(bf16_to_float(pair >> 16U), bf16_to_float(pair), mode);
}
u32 pair_from_scales(u32 scales) {
  return u32{float_to_bf16(ue8m0_to_float(scales >> 8U))} << 16U | float_to_bf16(ue8m0_to_float(scales));
}

// `chance` is a fraction of the last place. The value goes away from zero if that and what is cut off make a whole one.
u32 round_at_random(float value, double chance, FloatMode mode) {
  const FloatFormat& format = format_of(mode.type);
  mode.rounding = Rounding::toward_zero;
  if (value == 0 || !std::isfinite(value)) return write_float(value, mode);
  const int exponent = std::max(std::ilogb(value), 1 - format.bias());
  const double pushed =
      value + std::copysign(std::ldexp(chance, exponent - static_cast<int>(format.mantissa_bits)), value);
  const bool overflows = std::abs(pushed) >= std::ldexp(2.0, format.bias()) && format.has_infinity;
  return write_float(overflows ? pushed * HUGE_VAL : pushed, mode);
}

u32 pair_at_random(float a, float b, u32 random, FloatMode mode) {
  const u32 chances = 1U << (kF32.mantissa_bits - format_of(mode.type).mantissa_bits);
  const auto half = [&](float value, u32 bits) {
    return round_at_random(value, static_cast<double>(bits % chances) / chances, mode);
  };
  return half(a, random >> 16U) << 16U | half(b, random);
}

// Approximation: the manual does not say how two operands share their random bits. Here each has a byte.
u32 four_at_random(float a, float b, float e, float f, u32 random, FloatMode mode) {
  const u32 bits = bits_of(mode.type) / 4;
  const auto one = [&](float value, u32 byte) {
    return round_at_random(value, (random >> 8 * byte & 0xffU) / 256.0, mode);
  };
  return one(a, 3) << 3 * bits | one(b, bits == 4 ? 1 : 2) << 2 * bits | one(e, bits == 4 ? 2 : 1) << bits | one(f, 0);
}

void decode_at_random(Form& form) {
  form.require_specific_target({100, 103}, false);
  FloatMode mode{.type = form.take_type(
                     {Type::f16x2, Type::bf16x2, Type::e4m3x4, Type::e5m2x4, Type::e3m2x4, Type::e2m3x4, Type::e2m1x4}),
                 .source = form.take_type({Type::f32})};
  mode.relu = form.take(Modifier::relu);
  mode.satfinite = form.take(Modifier::satfinite);
  if (is_half(mode.type)) {
    read_operands(form, {mode.type, Type::f32, Type::f32, Type::b32});
    return set_handler(form, lanewise<pair_at_random>, OpClass::alu, mode);
  }
  if (!mode.satfinite) form.require_one_of({Modifier::satfinite});
  form.expect_operands(3);
  form.result(form.operand(0), mode.type);
  for (const ptx::Operand& value : form.elements(form.operand(1), 4)) form.input(value, Type::f32);
  form.input(form.operand(2), Type::b32);
  set_handler(form, lanewise<four_at_random>, OpClass::alu, mode);
}

bool is_narrow_pair(Type type) { return type == Type::e2m1x2 || type == Type::e2m3x2 || type == Type::e3m2x2; }

Handler take_conversion(Form& form, FloatMode& mode) {
  if (mode.type == Type::ue8m0x2) {
    mode.source = form.take_type({Type::f32, Type::bf16x2});
    mode.rounding = form.require_one_of({Modifier::rz, Modifier::rp}) == 0 ? Rounding::toward_zero : Rounding::up;
    mode.satfinite = form.take(Modifier::satfinite);
    return mode.source == Type::f32 ? lanewise<scales_from_floats> : lanewise<scales_from_pair>;
  }
  form.require_one_of({Modifier::rn});
  if (mode.type == Type::bf16x2) {
    mode.source = form.take_type({Type::ue8m0x2});
    return lanewise<pair_from_scales>;
  }
  mode.relu = form.take(Modifier::relu);
  if (mode.type == Type::f16x2) {
    mode.source = form.take_type({Type::e2m1x2, Type::e2m3x2, Type::e3m2x2});
    return lanewise<to_halves>;
  }
  mode.source = form.take_type({Type::f32});
  form.require_one_of({Modifier::satfinite});
  mode.satfinite = true;
  return lanewise<from_floats>;
}

}  // namespace

bool decode_narrow_conversion(Form& form) {
  const ptx::Mnemonic& name = form.mnemonic();
  if (form.take(Modifier::rs)) {
    decode_at_random(form);
    return true;
  }
  if (!is_narrow_pair(name.type) && !is_narrow_pair(name.source) && !name.has(Type::ue8m0x2)) return false;
  form.require_blackwell();
  FloatMode mode{
      .type = form.take_type({Type::e2m1x2, Type::e2m3x2, Type::e3m2x2, Type::ue8m0x2, Type::f16x2, Type::bf16x2})};
  const Handler handler = take_conversion(form, mode);
  form.expect_operands(mode.source == Type::f32 ? 3 : 2);
  form.result(form.operand(0), mode.type);
  for (size_t i = 1; i < form.operand_count(); ++i) form.input(form.operand(i), mode.source);
  set_handler(form, handler, OpClass::alu, mode);
  return true;
}

}  // namespace warpsim
