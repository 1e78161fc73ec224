// Floating-point arithmetic, exact and approximate.
// clang-format off
#include "isa/simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/float_arithmetic.cpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "isa/simd/floats-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

#include "isa/ops/approximations-inl.h"

Floats add(Floats a, Floats b) { return a + b; }
Floats subtract(Floats a, Floats b) { return a - b; }
Floats multiply(Floats a, Floats b) { return a * b; }
Floats multiply_add(Floats a, Floats b, Floats c) { return MulAdd(a, b, c); }
Floats negate(Floats a) { return Neg(a); }
Floats absolute(Floats a) { return Abs(a); }
Floats copy_sign(Floats a, Floats b) { return CopySign(b, a); }

// A number wins over a NaN, and -0 is below +0.
template <class Vector, bool kGreatest>
Vector extreme(Vector a, Vector b) {
  const Vector chosen = IfThenElse(Or(kGreatest ? a > b : a < b, AndNot(IsNaN(a), IsNaN(b))), a, b);
  return IfThenElse(a == b, kGreatest ? a & b : a | b, chosen);
}

template <bool kGreatest>
Floats extreme_or_nan(Floats a, Floats b) {
  return IfThenElse(Or(IsNaN(a), IsNaN(b)), a + b, extreme<Floats, kGreatest>(a, b));
}

// .ftz asks whether the result would be tiny with an unbounded exponent, which twice the result shows.
Floats flushed_result(Floats result, Floats doubled) {
  const auto is_tiny = And(Abs(result) <= splat(0x1p-126F), Abs(doubled) < splat(0x1p-125F));
  return canonical(IfThenElse(is_tiny, sign_of(result), result));
}
Floats multiply_ftz(Floats a, Floats b) {
  a = flushed(a);
  b = flushed(b);
  return flushed_result(a * b, (a + a) * b);
}
Floats multiply_add_ftz(Floats a, Floats b, Floats c) {
  a = flushed(a);
  b = flushed(b);
  c = flushed(c);
  return flushed_result(MulAdd(a, b, c), MulAdd(a + a, b, c + c));
}
template <auto kDivide>
Floats divide_ftz(Floats a, Floats b) {
  a = flushed(a);
  b = flushed(b);
  return flushed_result(kDivide(a, b), kDivide(a + a, b));
}

// For the half formats, whose products are exact here. Rounding to odd keeps the second rounding honest.
Floats multiply_add_to_odd(Floats a, Floats b, Floats c) {
#if HWY_TARGET == HWY_AVX3
  // Of the two floats beside an inexact result, one is odd. An exact zero keeps the sign that it has when rounded up.
  const Floats down{_mm512_fmadd_round_ps(a.raw, b.raw, c.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  const Floats up{_mm512_fmadd_round_ps(a.raw, b.raw, c.raw, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC)};
  return IfThenElse(RebindMask(kFloats, TestBit(to_bits(down), splat_bits(1))), down, up);
#else
  const Floats product = a * b, sum = product + c, c_part = sum - product;
  const Floats lost = (product - (sum - c_part)) + (c - c_part);
  const Words toward_zero = to_bits(sum) + to_bits(BroadcastSignBit(BitCast(kInts, lost ^ sum)));
  return IfThenElse(Abs(lost) > splat(0), from_bits(toward_zero | splat_bits(1)), MulAdd(a, b, c));
#endif
}

// A NaN result becomes the last of the operands that is one, made quiet.
template <class... Operands>
Doubles with_nan(Doubles result, Operands... operands) {
  Doubles nan = BitCast(kDoubles, Set(kLongs, kF64Invalid));
  ((nan = IfThenElse(IsNaN(operands), operands, nan)), ...);
  return IfThenElse(IsNaN(result), nan | BitCast(kDoubles, Set(kLongs, kF64Quiet)), result);
}

Doubles add_f64(Doubles a, Doubles b) { return with_nan(a + b, a, b); }
Doubles subtract_f64(Doubles a, Doubles b) { return with_nan(a - b, a, b); }
Doubles multiply_f64(Doubles a, Doubles b) { return with_nan(a * b, a, b); }
Doubles multiply_add_f64(Doubles a, Doubles b, Doubles c) { return with_nan(MulAdd(a, b, c), a, c, b); }
Doubles divide_f64(Doubles a, Doubles b) { return with_nan(a / b, b, a); }
Doubles reciprocal_f64(Doubles a) { return with_nan(Set(kDoubles, 1) / a, a); }
Doubles root_f64(Doubles a) { return with_nan(Sqrt(a), a); }
Doubles reciprocal_root_f64(Doubles a) { return with_nan(Set(kDoubles, 1) / Sqrt(a), a); }
Doubles negate_f64(Doubles a) { return with_nan(Neg(a), a); }
Doubles absolute_f64(Doubles a) { return with_nan(Abs(a), a); }
template <bool kGreatest>
Doubles extreme_f64(Doubles a, Doubles b) {
  return with_nan(extreme<Doubles, kGreatest>(a, b), b);
}

Doubles copy_sign_f64(Doubles a, Doubles b) { return CopySign(b, a); }

Doubles upper_word(Doubles a) {
  const Doubles upper = a & BitCast(kDoubles, Set(kLongs, 0xffff'ffff'0000'0000));
  return IfThenElse(Abs(upper) < Set(kDoubles, 0x1p-1022), a & Set(kDoubles, -0.0), upper);
}
template <auto kFunction>
Doubles coarse(Doubles a) {
  const Doubles result = kFunction(upper_word(a));
  return IfThenElse(IsNaN(result), BitCast(kDoubles, Set(kLongs, 0x7fff'ffff'0000'0000)), upper_word(result));
}

template <class>
using Planes = Wide;

template <auto kFunction>
struct InDoubles;

template <class... Inputs, Doubles (*kFunction)(Inputs...)>
struct InDoubles<kFunction> {
  static Wide run(Planes<Inputs>... inputs) {
    return join(kFunction(even_doubles(inputs)...), kFunction(odd_doubles(inputs)...));
  }
};

template <auto kFunction>
constexpr auto f64 = &InDoubles<kFunction>::run;

constexpr auto kMin = &extreme<Floats, false>;
constexpr auto kMax = &extreme<Floats, true>;

// The approximate quotient, reciprocal and root are the correctly rounded ones, so they serve for .rn too.
constexpr HotForm kForms[] = {
    form<single<F32, add>>("add{,.rn}.f32"),
    form<single<F32, subtract>>("sub{,.rn}.f32"),
    form<single<F32, multiply>>("mul{,.rn}.f32"),
    form<single<F32, multiply_add>>("{fma,mad}.rn.f32"),
    form<single<F32, approximate_full_div>>("div.{rn,full}.f32"),
    form<single<F32, approximate_div>>("div.approx.f32"),
    form<single<F32, approximate_rcp>>("rcp.{rn,approx}.f32"),
    form<single<F32, approximate_sqrt>>("sqrt.{rn,approx}.f32"),
    form<single<F32, approximate_rsqrt>>("rsqrt.approx.f32"),
    form<single<F32, approximate_ex2>>("ex2.approx.f32"),
    form<single<F32, approximate_lg2>>("lg2.approx.f32"),
    form<single<F32, approximate_sin>>("sin.approx.f32"),
    form<single<F32, approximate_cos>>("cos.approx.f32"),
    form<single<F32, approximate_tanh>>("tanh.approx.f32"),
    form<single<F32, kMin>>("min.f32"),
    form<single<F32, kMax>>("max.f32"),
    form<single<F32, negate>>("neg.f32"),
    form<single<F32, absolute>>("abs.f32"),
    form<copy_sign>("copysign.f32"),
    form<single<F32Sat, add>>("add{,.rn}.sat.f32"),
    form<single<F32Sat, multiply>>("mul{,.rn}.sat.f32"),
    form<single<F32Sat, multiply_add>>("fma.rn.sat.f32"),
    form<single<F32, extreme_or_nan<false>>>("min.NaN.f32"),
    form<single<F32, extreme_or_nan<true>>>("max.NaN.f32"),

    form<single<F32Ftz, add>>("add{,.rn}.ftz.f32"),
    form<single<F32Ftz, subtract>>("sub{,.rn}.ftz.f32"),
    form<multiply_ftz>("mul{,.rn}.ftz.f32"),
    form<multiply_add_ftz>("{fma,mad}.rn.ftz.f32"),
    form<divide_ftz<approximate_full_div>>("div.rn.ftz.f32"),
    form<single<F32Ftz, approximate_full_div>>("div.full.ftz.f32"),
    form<single<F32Ftz, approximate_div>>("div.approx.ftz.f32"),
    form<single<F32Ftz, approximate_rcp>>("rcp.{rn,approx}.ftz.f32"),
    form<single<F32Ftz, approximate_sqrt>>("sqrt.{rn,approx}.ftz.f32"),
    form<single<F32Ftz, approximate_rsqrt>>("rsqrt.approx.ftz.f32"),
    form<single<F32Ftz, approximate_ex2>>("ex2.approx.ftz.f32"),
    form<single<F32Ftz, approximate_lg2>>("lg2.approx.ftz.f32"),
    form<single<F32Ftz, approximate_sin>>("sin.approx.ftz.f32"),
    form<single<F32Ftz, approximate_cos>>("cos.approx.ftz.f32"),
    form<single<F32Ftz, kMin>>("min.ftz.f32"),
    form<single<F32Ftz, kMax>>("max.ftz.f32"),
    form<single<F32Ftz, negate>>("neg.ftz.f32"),
    form<single<F32Ftz, absolute>>("abs.ftz.f32"),

    // CUDA's expf, roundf and others use these.
    directed<single<F32, add>>("add.{rz,rm,rp}.f32"),
    directed<single<F32, multiply>>("mul.{rz,rm,rp}.f32"),
    directed<single<F32, multiply_add>>("fma.{rz,rm,rp}.f32"),
    directed<single<F32Ftz, add>>("add.{rz,rm,rp}.ftz.f32"),
    directed<multiply_add_ftz>("fma.{rz,rm,rp}.ftz.f32"),

    form<f64<add_f64>>("add{,.rn}.f64"),
    form<f64<subtract_f64>>("sub{,.rn}.f64"),
    form<f64<multiply_f64>>("mul{,.rn}.f64"),
    form<f64<multiply_add_f64>>("{fma,mad}.rn.f64"),
    form<f64<divide_f64>>("div.rn.f64"),
    form<f64<reciprocal_f64>>("rcp.rn.f64"),
    form<f64<root_f64>>("sqrt.rn.f64"),
    form<f64<reciprocal_root_f64>>("rsqrt.approx.f64"),
    form<f64<negate_f64>>("neg.f64"),
    form<f64<absolute_f64>>("abs.f64"),
    form<f64<extreme_f64<false>>>("min.f64"),
    form<f64<extreme_f64<true>>>("max.f64"),
    form<f64<copy_sign_f64>>("copysign.f64"),
    form<f64<coarse<reciprocal_f64>>>("rcp.approx.ftz.f64"),
    form<f64<coarse<reciprocal_root_f64>>>("rsqrt.approx.ftz.f64"),
    directed<f64<add_f64>>("add.{rz,rm,rp}.f64"),
    directed<f64<multiply_add_f64>>("fma.{rz,rm,rp}.f64"),

    form<single<F16, add>>("add{,.rn}.f16"),
    form<single<F16, subtract>>("sub{,.rn}.f16"),
    form<single<F16, multiply>>("mul{,.rn}.f16"),
    form<single<F16, multiply_add_to_odd>>("fma.rn.f16"),
    form<pair<F16, add>>("add{,.rn}.f16x2"),
    form<pair<F16, subtract>>("sub{,.rn}.f16x2"),
    form<pair<F16, multiply>>("mul{,.rn}.f16x2"),
    form<pair<F16, multiply_add_to_odd>>("fma.rn.f16x2"),
    form<pair<F16, negate>>("neg.f16{,x2}"),
    form<pair<F16, kMin>>("min.f16{,x2}"),
    form<pair<F16, kMax>>("max.f16{,x2}"),
    form<pair<F16, absolute>>("abs.f16{,x2}"),
    form<pair<F16, approximate_ex2>>("ex2.approx.f16{,x2}"),
    form<pair<F16, approximate_tanh>>("tanh.approx.f16{,x2}"),

    // The upper half of a lone 16-bit value is arbitrary, so a handler for pairs serves for both.
    form<pair<Bf16, add>>("add{,.rn}.bf16{,x2}"),
    form<pair<Bf16, subtract>>("sub{,.rn}.bf16{,x2}"),
    form<pair<Bf16, multiply>>("mul{,.rn}.bf16{,x2}"),
    form<pair<Bf16, multiply_add_to_odd>>("fma.rn.bf16{,x2}"),
    form<pair<Bf16, negate>>("neg.bf16{,x2}"),
    form<pair<Bf16, kMin>>("min.bf16{,x2}"),
    form<pair<Bf16, kMax>>("max.bf16{,x2}"),
    form<pair<Bf16, absolute>>("abs.bf16{,x2}"),
    form<pair<Bf16, approximate_tanh>>("tanh.approx.bf16{,x2}"),
};

}  // namespace
}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

WARPSIM_DECLARE_HOT_FORMS
#endif
