// The modifiers of floating-point instructions, and what they do to operands and results.
#pragma once

#include "isa/ops/float_formats.h"
#include "isa/ops/form.h"

namespace warpsim {

constexpr u64 kF64Quiet = u64{1} << 51U;
constexpr u64 kF64Invalid = 0xfff8'0000'0000'0000;

// An operation's flags.
struct FloatMode {
  ptx::Type type = ptx::Type::f32;
  ptx::Type source = ptx::Type::f32;  // of a conversion
  Rounding rounding = Rounding::nearest_even;
  bool ftz : 1 = false;
  bool sat : 1 = false;
  bool relu : 1 = false;
  bool satfinite : 1 = false;
  bool keeps_nan : 1 = false;    // min.NaN
  bool xorsign : 1 = false;      // min.xorsign.abs
  bool to_integral : 1 = false;  // cvt.rni and the like
  bool flushes_source : 1 = false;
};

// Of one element.
constexpr const FloatFormat& format_of(ptx::Type type) {
  switch (type) {
    case ptx::Type::f16:
    case ptx::Type::f16x2: return kF16;
    case ptx::Type::bf16:
    case ptx::Type::bf16x2: return kBf16;
    case ptx::Type::tf32: return kTf32;
    case ptx::Type::e4m3:
    case ptx::Type::e4m3x2:
    case ptx::Type::e4m3x4: return kE4m3;
    case ptx::Type::e5m2:
    case ptx::Type::e5m2x2:
    case ptx::Type::e5m2x4: return kE5m2;
    case ptx::Type::e3m2:
    case ptx::Type::e3m2x2:
    case ptx::Type::e3m2x4: return kE3m2;
    case ptx::Type::e2m3:
    case ptx::Type::e2m3x2:
    case ptx::Type::e2m3x4: return kE2m3;
    case ptx::Type::e2m1:
    case ptx::Type::e2m1x2:
    case ptx::Type::e2m1x4: return kE2m1;
    default: return kF32;
  }
}

constexpr bool is_float_pair(ptx::Type type) {
  return type == ptx::Type::f16x2 || type == ptx::Type::bf16x2 || type == ptx::Type::e4m3x2 ||
         type == ptx::Type::e5m2x2;
}
constexpr bool is_bfloat(ptx::Type type) { return type == ptx::Type::bf16 || type == ptx::Type::bf16x2; }
constexpr bool is_half(ptx::Type type) { return type == ptx::Type::f16 || type == ptx::Type::f16x2 || is_bfloat(type); }

// The value of the element in the low bits, of any format but f64.
constexpr double read_float(ptx::Type type, u32 bits, bool ftz) {
  const FloatFormat& format = format_of(type);
  const bool is_flushed = ftz && (bits & format.nan()) >> format.mantissa_bits == 0;
  return widen_float(format, is_flushed ? bits & format.sign() : bits);
}

// .sat and .relu
constexpr double clamp_result(double value, const FloatMode& mode) {
  if (mode.sat) return value > 1 ? 1 : value > 0 ? value : 0;
  return mode.relu && value <= 0 ? 0 : value;
}

// The bits of one element of a result. `value` must be exact, or rounded to odd.
u32 write_float(double value, const FloatMode& mode);

// Applies `element(shift)` to the one element of a register, or to both halves.
template <class Element>
u32 for_each_element(ptx::Type type, Element element) {
  return is_float_pair(type) ? element(0U) | element(16U) << 16U : element(0U);
}

// The H100's NaN: the first of `operands` that is one, made quiet, or else kF64Invalid.
double with_f64_nan(double result, std::initializer_list<double> operands);

// f32, f64, f16, f16x2, bf16 or bf16x2, and .ftz where the type has it.
FloatMode take_float_mode(Form& form);
OpClass arithmetic_class(ptx::Type type);

}  // namespace warpsim
