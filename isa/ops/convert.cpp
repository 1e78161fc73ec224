// cvt
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "isa/ops/convert_narrow.h"
#include "isa/ops/float_mode.h"
#include "isa/ops/lanewise.h"

namespace warpsim {
namespace {

using ptx::Type;

s128 read_integer(Type type, u64 bits) {
  const s64 value = extend(bits, bits_of(type), is_signed(type));
  return is_signed(type) ? s128{value} : s128{static_cast<u64>(value)};
}

// A result fills its register, which may be wider than its type.
u64 write_integer(Type type, s128 value, bool saturates) {
  if (saturates) value = saturate(value, bits_of(type), is_signed(type));
  return static_cast<u64>(read_integer(type, static_cast<u64>(value)));
}

double read_source(u64 bits, FloatMode mode) {
  if (mode.source == Type::f64) return std::bit_cast<double>(bits);
  return read_float(mode.source, static_cast<u32>(bits), mode.flushes_source);
}

double round_to_integral(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

u64 write_result(double value, FloatMode mode) {
  return mode.type == Type::f64 ? std::bit_cast<u64>(clamp_result(value, mode)) : write_float(value, mode);
}

u64 integer_to_integer(u64 a, FloatMode mode) {
  return write_integer(mode.type, read_integer(mode.source, a), mode.sat);
}

u64 float_to_integer(u64 a, FloatMode mode) {
  const double value = read_source(a, mode);
  if (std::isnan(value)) {
    const bool gives_top_bit = mode.source == Type::f64 || bits_of(mode.type) == 64;
    return write_integer(mode.type, gives_top_bit ? s128{1} << (bits_of(mode.type) - 1) : 0, false);
  }
  const double integral = std::clamp(round_to_integral(value, mode.rounding), -0x1p64, 0x1p64);
  return write_integer(mode.type, static_cast<s128>(integral), true);
}

u64 integer_to_float(u64 a, FloatMode mode) {
  const s128 exact = read_integer(mode.source, a);
  const auto nearest = static_cast<double>(exact);
  const auto rounded = static_cast<s128>(nearest);
  if (rounded == exact) return write_result(nearest, mode);
  const double below = rounded < exact ? nearest : std::nextafter(nearest, -HUGE_VAL);
  const double above = std::nextafter(below, HUGE_VAL);
  // A narrower result is rounded again, so it starts from the odd neighbour.
  if (mode.type != Type::f64) return write_result((std::bit_cast<u64>(below) & 1U) != 0 ? below : above, mode);
  if (mode.rounding == Rounding::nearest_even) return write_result(nearest, mode);
  const bool goes_up = mode.rounding == Rounding::up || (mode.rounding == Rounding::toward_zero && exact < 0);
  return write_result(goes_up ? above : below, mode);
}

// Conversions to and from f64 keep what they can of a NaN's payload.
u64 convert_nan(u64 a, FloatMode mode) {
  const auto widened = [&]() -> u64 {
    const FloatFormat from = format_of(mode.source);
    const u64 bits = mode.flushes_source ? from.nan() : a;
    const u64 payload = bits & ((1U << from.mantissa_bits) - 1);
    return ((bits & from.sign()) != 0 ? kF64Invalid : kF64Invalid << 1U >> 1U) | payload << (52 - from.mantissa_bits);
  };
  const u64 wide = mode.source == Type::f64 ? a | kF64Quiet : widened();
  if (mode.type == Type::f64) return wide;
  const FloatFormat to = format_of(mode.type);
  return (wide >> 63U != 0 ? to.sign() : 0) | (wide >> (52 - to.mantissa_bits) & to.nan());
}

u64 float_to_float(u64 a, FloatMode mode) {
  const double value = read_source(a, mode);
  if (std::isnan(value) && !mode.sat) {
    if (mode.type == Type::f64 || mode.source == Type::f64) return convert_nan(a, mode);
    if (mode.type == Type::f32 && mode.source == Type::bf16 && !mode.ftz) return (a & 0xffffU) << 16U;
  }
  return write_result(mode.to_integral ? round_to_integral(value, mode.rounding) : value, mode);
}

u32 to_tf32(u32 a, FloatMode mode) {
  constexpr u32 kUnit = 1U << (kF32.mantissa_bits - kTf32.mantissa_bits);
  const float value = std::bit_cast<float>(a);
  // The card does .rna with integer instructions, which truncate a NaN.
  if (mode.rounding == Rounding::nearest_away && std::isnan(value)) return (a & -kUnit) - (mode.satfinite ? kUnit : 0);
  return write_float(value, mode) * kUnit;
}

// The first operand goes in the upper half.
u32 to_pair(u32 a, u32 b, FloatMode mode) {
  return write_float(read_source(a, mode), mode) << (bits_of(mode.type) / 2) | write_float(read_source(b, mode), mode);
}

u32 pair_to_pair(u32 a, FloatMode mode) { return to_pair(a >> (bits_of(mode.source) / 2), a, mode); }

u32 pack_saturated(s32 a, s32 b, u32 c, FloatMode mode) {
  const u32 bits = bits_of(mode.type);
  const auto field = [&](s32 value) { return u64(saturate(value, bits, is_signed(mode.type))) & ((1U << bits) - 1); };
  return static_cast<u32>((u64{c} << bits | field(a)) << bits | field(b));
}

template <auto kConvert, class Result, class Source>
Result resized(Source a, FloatMode mode) {
  return static_cast<Result>(kConvert(a, mode));
}

template <auto kConvert>
void define_scalar(Form& form, FloatMode mode, OpClass op_class) {
  constexpr Handler kHandlers[2][2] = {{lanewise<resized<kConvert, u32, u32>>, lanewise<resized<kConvert, u32, u64>>},
                                       {lanewise<resized<kConvert, u64, u32>>, lanewise<resized<kConvert, u64, u64>>}};
  form.expect_operands(2);
  const bool wide = planes_of(mode.type) == 2 || form.register_planes(form.operand(0), mode.type) == 2;
  form.result(form.operand(0), wide && planes_of(mode.type) == 1 ? Type::b64 : mode.type);
  form.input(form.operand(1), mode.source);
  set_handler(form, kHandlers[wide ? 1 : 0][planes_of(mode.source) - 1], op_class, mode);
}

Rounding require_rounding(Form& form) {
  return static_cast<Rounding>(form.require_one_of({Modifier::rn, Modifier::rz, Modifier::rm, Modifier::rp}));
}

bool is_8_bit_pair(Type type) { return type == Type::e4m3x2 || type == Type::e5m2x2; }

[[noreturn]] void fail_conversion(const Form& form, FloatMode mode) {
  form.fail(fmt::format("there is no conversion from .{} to .{}", name_of(mode.source), name_of(mode.type)));
}

void decode_pack(Form& form) {
  form.require_one_of({Modifier::sat});
  const FloatMode mode{
      .type = form.take_type({Type::u16, Type::s16, Type::u8, Type::s8, Type::u4, Type::s4, Type::u2, Type::s2}),
      .source = form.take_type({Type::s32})};
  form.require_capability(bits_of(mode.type) < 8 ? 75 : 72);
  if (bits_of(mode.type) == 16) {
    read_operands(form, {Type::b32, Type::s32, Type::s32});
    form.input(Word::immediate(0));
  } else {
    read_operands(form, {Type::b32, Type::s32, Type::s32, form.take_type({Type::b32})});
  }
  set_handler(form, lanewise<pack_saturated>, OpClass::alu, mode);
}

void take_limits(Form& form, FloatMode& mode) {
  mode.relu = form.take(Modifier::relu);
  mode.satfinite = form.take(Modifier::satfinite);
  if (mode.relu || mode.satfinite) form.require_capability(80);
}

void decode_to_tf32(Form& form, FloatMode mode) {
  if (mode.source != Type::f32) fail_conversion(form, mode);
  const u32 rounding = form.require_one_of({Modifier::rn, Modifier::rz, Modifier::rna});
  mode.rounding = rounding == 2 ? Rounding::nearest_away : static_cast<Rounding>(rounding);
  take_limits(form, mode);
  form.require_capability(rounding == 2 ? 80 : mode.satfinite ? 100 : 90);
  read_operands(form, {mode.type, mode.source});
  set_handler(form, lanewise<to_tf32>, OpClass::alu, mode);
}

void decode_pair(Form& form, FloatMode mode) {
  const bool is_8_bit = is_8_bit_pair(mode.type) || is_8_bit_pair(mode.source);
  const bool between_pairs = is_8_bit && (mode.type == Type::f16x2 || mode.source == Type::f16x2);
  if (!between_pairs && mode.source != Type::f32) fail_conversion(form, mode);
  form.require_capability(is_8_bit ? 89 : 80);
  mode.rounding = static_cast<Rounding>(is_8_bit ? form.require_one_of({Modifier::rn})
                                                 : form.require_one_of({Modifier::rn, Modifier::rz}));
  take_limits(form, mode);
  if (is_8_bit_pair(mode.type) && !mode.satfinite) form.require_one_of({Modifier::satfinite});
  form.expect_operands(between_pairs ? 2 : 3);
  form.result(form.operand(0), mode.type);
  for (size_t i = 1; i < form.operand_count(); ++i) form.input(form.operand(i), mode.source);
  set_handler(form, between_pairs ? lanewise<pair_to_pair> : lanewise<to_pair>, OpClass::alu, mode);
}

OpClass float_to_float_class(FloatMode mode) {
  if (mode.to_integral) return OpClass::transcendental;
  if (mode.type == mode.source) return arithmetic_class(mode.type);
  if (mode.type == Type::f32 && is_half(mode.source))
    return mode.source == Type::f16 ? OpClass::fp16_widen : OpClass::move;
  const bool packs = mode.source == Type::f32 && is_half(mode.type) && mode.rounding <= Rounding::toward_zero;
  return packs ? OpClass::alu : OpClass::transcendental;
}

void decode_float_to_float(Form& form, FloatMode mode) {
  if (mode.type == mode.source) {
    const auto rounding = form.take_one_of({Modifier::rni, Modifier::rzi, Modifier::rmi, Modifier::rpi});
    mode.to_integral = rounding.has_value();
    mode.rounding = static_cast<Rounding>(rounding.value_or(0));
  } else if (bits_of(mode.type) < bits_of(mode.source)) {
    mode.rounding = require_rounding(form);
  } else if (bits_of(mode.type) == bits_of(mode.source) || mode.source == Type::bf16) {
    mode.rounding =
        static_cast<Rounding>(form.take_one_of({Modifier::rn, Modifier::rz, Modifier::rm, Modifier::rp}).value_or(0));
  }
  if (mode.source == Type::f32 && is_half(mode.type)) take_limits(form, mode);
  // Against the manual, the H100 does not flush here.
  if (mode.type == Type::f16) mode.flushes_source = false;
  define_scalar<float_to_float>(form, mode, float_to_float_class(mode));
}

Type take_convertible(Form& form) {
  return form.take_type({Type::u8, Type::u16, Type::u32, Type::u64, Type::s8, Type::s16, Type::s32, Type::s64,
                         Type::f16, Type::bf16, Type::f32, Type::f64, Type::tf32, Type::f16x2, Type::bf16x2,
                         Type::e4m3x2, Type::e5m2x2});
}

void decode_cvt(Form& form) {
  if (form.take(Modifier::pack)) return decode_pack(form);
  if (decode_narrow_conversion(form)) return;
  FloatMode mode{.type = take_convertible(form), .source = take_convertible(form)};
  if (mode.source == Type::tf32) fail_conversion(form, mode);
  if (mode.type == Type::tf32) return decode_to_tf32(form, mode);
  if (is_float_pair(mode.type) || is_float_pair(mode.source)) return decode_pair(form, mode);

  const bool has_f32 = mode.type == Type::f32 || mode.source == Type::f32;
  if (mode.type == Type::bf16 || mode.source == Type::bf16) form.require_capability(has_f32 ? 80 : 90);
  const bool ftz = has_f32 && form.take(Modifier::ftz);
  mode.ftz = ftz && mode.type == Type::f32;
  mode.flushes_source = ftz && mode.source == Type::f32;
  mode.sat = form.take(Modifier::sat);

  if (is_float(mode.type) && is_float(mode.source)) return decode_float_to_float(form, mode);
  if (is_float(mode.source)) {
    mode.rounding =
        static_cast<Rounding>(form.require_one_of({Modifier::rni, Modifier::rzi, Modifier::rmi, Modifier::rpi}));
    return define_scalar<float_to_integer>(form, mode, OpClass::transcendental);
  }
  if (!is_float(mode.type)) return define_scalar<integer_to_integer>(form, mode, OpClass::alu);
  mode.rounding = require_rounding(form);
  const bool is_i2fp = mode.type == Type::f32 && bits_of(mode.source) == 32 && mode.rounding <= Rounding::toward_zero;
  define_scalar<integer_to_float>(form, mode, is_i2fp ? OpClass::alu : OpClass::transcendental);
}

const Family kConvertFamily{{Opcode::cvt, decode_cvt}};

}  // namespace
}  // namespace warpsim
