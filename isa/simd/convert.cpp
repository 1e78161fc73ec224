// Conversions to and from floats.
// clang-format off
#include "isa/simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/convert.cpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "isa/simd/floats-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

template <class Vector, Rounding kRounding>
Vector integral(Vector a) {
  if (kRounding == Rounding::toward_zero) return Trunc(a);
  if (kRounding == Rounding::down) return Floor(a);
  return kRounding == Rounding::up ? Ceil(a) : Round(a);
}

constexpr auto kNearest = &integral<Floats, Rounding::nearest_even>;
constexpr auto kTruncate = &integral<Floats, Rounding::toward_zero>;
constexpr auto kFloor = &integral<Floats, Rounding::down>;
constexpr auto kCeiling = &integral<Floats, Rounding::up>;

template <class T>
Floats small_to_f32(Words a) {
  return ConvertTo(kFloats, as_signed(extended<T>(a)));
}
Floats u32_to_f32(Words a) {
  return MulAdd(small_to_f32<s32>(ShiftRight<16>(a)), splat(0x1p16F), small_to_f32<u16>(a));
}

// ConvertTo saturates.
template <auto kRound>
Ints f32_to_s32(Floats a) {
  return ConvertTo(kInts, IfThenZeroElse(IsNaN(a), kRound(a)));
}

template <auto kRound>
Words f32_to_u32(Floats a) {
  const Floats value = IfThenElseZero(a > splat(0), kRound(a));
  const Words large = to_bits(ConvertTo(kInts, value - splat(0x1p31F))) | splat_bits(0x8000'0000);
  return IfThenElse(RebindMask(kWords, value < splat(0x1p31F)), to_bits(ConvertTo(kInts, value)), large);
}

// A NaN fails the first test, and so gives the least integer as it should.
template <Rounding kRounding>
Doubles within_s32(Doubles a) {
  const Doubles least = Set(kDoubles, -0x1p31), most = Set(kDoubles, 0x1p31 - 1);
  return IfThenElse(a > least, IfThenElse(a < most, integral<Doubles, kRounding>(a), most), least);
}
template <Rounding kRounding>
Words f64_to_s32(Wide a) {
  return integral_to_words(within_s32<kRounding>(even_doubles(a)), within_s32<kRounding>(odd_doubles(a)));
}

template <Rounding kRounding>
Wide integral_f64(Wide a) {
  return join(integral<Doubles, kRounding>(even_doubles(a)), integral<Doubles, kRounding>(odd_doubles(a)));
}

template <class High>
Wide long_to_f64(Wide a) {
  const Wide high = integer_to_f64<High>(a.high), low = integer_to_f64<u32>(a.low);
  const Doubles weight = Set(kDoubles, 0x1p32);
  return join(MulAdd(even_doubles(high), weight, even_doubles(low)),
              MulAdd(odd_doubles(high), weight, odd_doubles(low)));
}

// Between f32 and f64 the host treats a NaN's payload as the card does.
constexpr Half<ScalableTag<u32>> kHalfWords;
constexpr Half<ScalableTag<float>> kHalfFloats;

Doubles promoted(Longs a) { return PromoteTo(kDoubles, BitCast(kHalfFloats, TruncateTo(kHalfWords, a))); }
Longs demoted(Doubles a) { return PromoteTo(kLongs, BitCast(kHalfWords, DemoteTo(kHalfFloats, a))); }

Wide f32_to_f64(Words a) { return join(promoted(BitCast(kLongs, a)), promoted(ShiftRight<32>(BitCast(kLongs, a)))); }
Wide f32_to_f64_ftz(Words a) { return f32_to_f64(F32Ftz::narrow(from_bits(a))); }
Words f64_to_f32(Wide a) { return join(demoted(even_doubles(a)), demoted(odd_doubles(a))).low; }
Words f64_to_f32_ftz(Wide a) {
  const Wide doubled = join(even_doubles(a) + even_doubles(a), odd_doubles(a) + odd_doubles(a));
  const Floats result = from_bits(f64_to_f32(a));
  return to_bits(IfThenElse(Abs(from_bits(f64_to_f32(doubled))) < splat(0x1p-125F), sign_of(result), result));
}

template <class To, class From>
Words converted(Words a) {
  return To::narrow(From::widen(a));
}
Floats bf16_to_f32(Words a) { return Bf16::widen(a); }

template <class Format>
Words packed(Floats a, Floats b) {
  return ShiftLeft<16>(Format::narrow(a)) | Format::narrow(b);
}

// To the nearest, with .satfinite. Adding a power of two whose ulp is the result's leaves the mantissa in the low bits.
template <const FloatFormat& kFormat>
Words to_8_bits(Floats a) {
  constexpr u32 kLeastExponent = kF32.bias() + 1 - kFormat.bias();
  const Floats magnitude = Min(Abs(a), splat(widen_float(kFormat, kFormat.largest())));
  const Words exponent = Max(ShiftRight<23>(to_bits(magnitude)), splat_bits(kLeastExponent));
  const Words rounder = ShiftLeft<23>(exponent + splat_bits(23 - kFormat.mantissa_bits));
  const Words bits = ShiftLeft<kFormat.mantissa_bits>(exponent - splat_bits(kLeastExponent)) +
                     to_bits(magnitude + from_bits(rounder)) - rounder;
  return IfThenElse(RebindMask(kWords, IsNaN(a)), splat_bits(kFormat.nan()),
                    bits | ShiftRight<24>(to_bits(sign_of(a))));
}
template <const FloatFormat& kFormat>
Words to_8_bit_pair(Floats a, Floats b) {
  return ShiftLeft<8>(to_8_bits<kFormat>(a)) | to_8_bits<kFormat>(b);
}

// Its bits, in place in an f16, are a value 256 times too small.
Floats from_e4m3(Words a) {
  const Words magnitude = a & splat_bits(kE4m3.nan());
  const Words half = ShiftLeft<8>(a & splat_bits(kE4m3.sign())) | ShiftLeft<7>(magnitude);
  return F16::widen(half | VecFromMask(kWords, magnitude == splat_bits(kE4m3.nan()))) * splat(256);
}
Floats from_e5m2(Words a) { return F16::widen(ShiftLeft<8>(a)); }
template <auto kWiden>
Words from_8_bit_pair(Words a) {
  return packed<F16>(kWiden(ShiftRight<8>(a)), kWiden(a));
}

Words to_tf32(Floats a) {
  return (to_bits(a) + IfThenZeroElse(RebindMask(kWords, IsNaN(a)), splat_bits(0x1000))) & splat_bits(~0x1fffU);
}

constexpr HotForm kForms[] = {
    form<small_to_f32<u8>>("cvt.rn.f32.u8"),
    form<small_to_f32<s8>>("cvt.rn.f32.s8"),
    form<small_to_f32<u16>>("cvt.rn.f32.u16"),
    form<small_to_f32<s16>>("cvt.rn.f32.s16"),
    form<small_to_f32<s32>>("cvt.rn.f32.s32"),
    form<u32_to_f32>("cvt.rn.f32.u32"),
    form<integer_to_f64<s32>>("cvt.rn.f64.s32"),
    form<integer_to_f64<u32>>("cvt.rn.f64.u32"),
    form<long_to_f64<s32>>("cvt.rn.f64.s64"),
    form<long_to_f64<u32>>("cvt.rn.f64.u64"),

    form<f32_to_s32<kNearest>>("cvt.rni{,.ftz}.s32.f32"),
    form<f32_to_s32<kTruncate>>("cvt.rzi{,.ftz}.s32.f32"),
    form<f32_to_s32<kFloor>>("cvt.rmi.s32.f32"),
    form<f32_to_s32<kCeiling>>("cvt.rpi.s32.f32"),
    form<f32_to_u32<kNearest>>("cvt.rni{,.ftz}.u32.f32"),
    form<f32_to_u32<kTruncate>>("cvt.rzi{,.ftz}.u32.f32"),
    form<f64_to_s32<Rounding::nearest_even>>("cvt.rni.s32.f64"),
    form<f64_to_s32<Rounding::toward_zero>>("cvt.rzi.s32.f64"),

    form<single<F32, kNearest>>("cvt.rni{,.ftz}.f32.f32"),
    form<single<F32, kTruncate>>("cvt.rzi{,.ftz}.f32.f32"),
    form<single<F32, kFloor>>("cvt.rmi.f32.f32"),
    form<single<F32, kCeiling>>("cvt.rpi.f32.f32"),
    form<single<F32Ftz, kFloor>>("cvt.rmi.ftz.f32.f32"),
    form<single<F32Ftz, kCeiling>>("cvt.rpi.ftz.f32.f32"),
    form<integral_f64<Rounding::nearest_even>>("cvt.rni.f64.f64"),
    form<integral_f64<Rounding::toward_zero>>("cvt.rzi.f64.f64"),
    form<integral_f64<Rounding::down>>("cvt.rmi.f64.f64"),
    form<integral_f64<Rounding::up>>("cvt.rpi.f64.f64"),
    form<saturated>("cvt.sat.f32.f32"),
    form<single<F32Ftz, saturated>>("cvt.ftz.sat.f32.f32"),

    form<f32_to_f64>("cvt.f64.f32"),
    form<f32_to_f64_ftz>("cvt.ftz.f64.f32"),
    form<f64_to_f32>("cvt.rn.f32.f64"),
    form<f64_to_f32_ftz>("cvt.rn.ftz.f32.f64"),
    form<converted<F32, F16>>("cvt{,.ftz}.f32.f16"),
    form<converted<F16, F32>>("cvt.rn.f16.f32"),
    form<converted<Bf16, F32>>("cvt.rn.bf16.f32"),
    form<bf16_to_f32>("cvt.f32.bf16"),
    form<packed<F16>>("cvt.rn.f16x2.f32"),
    form<packed<Bf16>>("cvt.rn.bf16x2.f32"),
    form<to_8_bit_pair<kE4m3>>("cvt.rn.satfinite.e4m3x2.f32"),
    form<to_8_bit_pair<kE5m2>>("cvt.rn.satfinite.e5m2x2.f32"),
    form<from_8_bit_pair<from_e4m3>>("cvt.rn.f16x2.e4m3x2"),
    form<from_8_bit_pair<from_e5m2>>("cvt.rn.f16x2.e5m2x2"),
    form<to_tf32>("cvt.rna.tf32.f32"),
};

}  // namespace
}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

WARPSIM_DECLARE_HOT_FORMS
#endif
