// The H100's rules for floats, on vectors. Compiled once for each of Highway's targets.
#if defined(WARPSIM_ISA_SIMD_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_ISA_SIMD_FLOATS_INL_H
#undef WARPSIM_ISA_SIMD_FLOATS_INL_H
#else
#define WARPSIM_ISA_SIMD_FLOATS_INL_H
#endif

#include "isa/ops/float_mode.h"
#include "isa/ops/host_rounding.h"
#include "isa/simd/vectors-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {

HWY_INLINE Floats canonical(Floats a) { return IfThenElse(IsNaN(a), from_bits(splat_bits(kF32.nan())), a); }
HWY_INLINE Floats sign_of(Floats a) { return a & splat(-0.0F); }
HWY_INLINE Floats flushed(Floats a) { return IfThenElse(Abs(a) < splat(0x1p-126F), sign_of(a), a); }

// Each format widens the low bits of a lane to a float, and narrows one to the nearest, ties to even.
struct F32 {
  static HWY_INLINE Floats widen(Words a) { return from_bits(a); }
  static HWY_INLINE Words narrow(Floats a) { return to_bits(canonical(a)); }
};

// Only for operations whose subnormal results are exact, or approximate anyway.
struct F32Ftz {
  static HWY_INLINE Floats widen(Words a) { return flushed(from_bits(a)); }
  static HWY_INLINE Words narrow(Floats a) { return F32::narrow(flushed(a)); }
};

HWY_INLINE Floats saturated(Floats a) { return IfThenElse(a > splat(1), splat(1), IfThenElseZero(a > splat(0), a)); }

struct F32Sat : F32 {
  static HWY_INLINE Words narrow(Floats a) { return to_bits(saturated(a)); }
};

struct F16 {
  static constexpr Rebind<u16, ScalableTag<u32>> kBits{};
  static constexpr Rebind<hwy::float16_t, ScalableTag<u32>> kHalves{};
  static HWY_INLINE Floats widen(Words a) { return PromoteTo(kFloats, BitCast(kHalves, TruncateTo(kBits, a))); }
  static HWY_INLINE Words narrow(Floats a) {
    return PromoteTo(kWords, BitCast(kBits, DemoteTo(kHalves, canonical(a))));
  }
};

struct Bf16 {
  static HWY_INLINE Floats widen(Words a) { return from_bits(ShiftLeft<16>(a)); }
  static HWY_INLINE Words narrow(Floats a) {
    const Words rounded = to_bits(a) + splat_bits(0x7fff) + (ShiftRight<16>(to_bits(a)) & splat_bits(1));
    return IfThenElse(RebindMask(kWords, IsNaN(a)), splat_bits(kBf16.nan()), ShiftRight<16>(rounded));
  }
};

template <class>
using Register = Words;

// Applies a function of floats to registers of that format, or to both of their halves.
template <class Format, auto kFunction>
struct InFormat;

template <class Format, class... Inputs, Floats (*kFunction)(Inputs...)>
struct InFormat<Format, kFunction> {
  static Words single(Register<Inputs>... inputs) { return Format::narrow(kFunction(Format::widen(inputs)...)); }
  static Words pair(Register<Inputs>... inputs) {
    if constexpr (std::is_same_v<Format, F16>) {
      // The host converts neighbouring halves at once, and it does not matter in which lanes they are worked on.
      constexpr ScalableTag<u16> kAllBits;
      return to_bits(Combine(kAllBits, of_neighbours(UpperHalf(F16::kBits, BitCast(kAllBits, inputs))...),
                             of_neighbours(LowerHalf(F16::kBits, BitCast(kAllBits, inputs))...)));
    } else {
      return single(inputs...) | ShiftLeft<16>(single(ShiftRight<16>(inputs)...));
    }
  }

 private:
  template <class... Halves>
  static HWY_INLINE auto of_neighbours(Halves... bits) {
    const Floats result = kFunction(PromoteTo(kFloats, BitCast(F16::kHalves, bits))...);
    return BitCast(F16::kBits, DemoteTo(F16::kHalves, canonical(result)));
  }
};

template <class Format, auto kFunction>
constexpr auto single = &InFormat<Format, kFunction>::single;
template <class Format, auto kFunction>
constexpr auto pair = &InFormat<Format, kFunction>::pair;

template <auto kFunction>
void run_directed(const Op& op, Frame& frame, LaneMask active) {
  const Rounding rounding = std::bit_cast<FloatMode>(op.flags).rounding;
#if HWY_ARCH_X86
  // Quicker than fesetround, which sets the x87's mode too.
  const volatile Handler opaque = Signature<kFunction>::run;
  const u32 usual = _mm_getcsr();
  _mm_setcsr(usual | (rounding == Rounding::down ? _MM_ROUND_DOWN
                      : rounding == Rounding::up ? _MM_ROUND_UP
                                                 : _MM_ROUND_TOWARD_ZERO));
  opaque(op, frame, active);
  _mm_setcsr(usual);
#else
  run_with_rounding(rounding, Signature<kFunction>::run, op, frame, active);
#endif
}

// Forms with .rz, .rm or .rp, which the host's own rounding gives.
template <auto kFunction>
constexpr HotForm directed(std::string_view mnemonics) {
  HotForm result = form<kFunction>(mnemonics);
  result.run = run_directed<kFunction>;
  return result;
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
