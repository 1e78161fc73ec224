// Integer arithmetic, moves and conversions.
// clang-format off
#include "isa/simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/integer.cpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "isa/simd/vectors-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

template <class T>
T copy(T a) {
  return a;
}

Words select(Words a, Words b, Lanes c) { return IfThenElse(c, a, b); }
Wide select_64(Wide a, Wide b, Lanes c) { return {select(a.low, b.low, c), select(a.high, b.high, c)}; }
Words pack(Words low, Words high) { return extended<u16>(low) | ShiftLeft<16>(high); }
Wide unpack(Words a) { return {extended<u16>(a), ShiftRight<16>(a)}; }

template <class T>
Wide widened(Words a) {
  const Words low = extended<T>(a);
  return {low, std::is_signed_v<T> ? to_bits(BroadcastSignBit(as_signed(low))) : Zero(kWords)};
}

template <class T>
Words narrowed(Wide a) {
  return extended<T>(a.low);
}

// True is all ones, so subtracting it adds one.
Words ones_where(Lanes lanes) { return VecFromMask(kWords, lanes); }

Words add(Words a, Words b) { return a + b; }
Words subtract(Words a, Words b) { return a - b; }
Words negate(Words a) { return Zero(kWords) - a; }
Ints absolute(Ints a) { return Abs(a); }
Words multiply(Words a, Words b) { return a * b; }
Words multiply_add(Words a, Words b, Words c) { return a * b + c; }

Wide add_64(Wide a, Wide b) {
  const Words low = a.low + b.low;
  return {low, a.high + b.high - ones_where(low < a.low)};
}
Wide subtract_64(Wide a, Wide b) { return {a.low - b.low, a.high - b.high + ones_where(a.low < b.low)}; }
Wide negate_64(Wide a) { return subtract_64({Zero(kWords), Zero(kWords)}, a); }

template <class T>
Wide multiply_wide(Words a, Words b) {
  const ScalableTag<T> tag;
  const auto a_odd = ShiftRight<32>(BitCast(kLongs, a)), b_odd = ShiftRight<32>(BitCast(kLongs, b));
  return join(MulEven(BitCast(tag, a), BitCast(tag, b)), MulEven(BitCast(tag, a_odd), BitCast(tag, b_odd)));
}
template <class T>
Wide multiply_add_wide(Words a, Words b, Wide c) {
  return add_64(multiply_wide<T>(a, b), c);
}
template <class T>
Words multiply_high(Words a, Words b) {
  return multiply_wide<T>(a, b).high;
}
template <class T>
Words multiply_wide_16(Words a, Words b) {
  return extended<T>(a) * extended<T>(b);
}
template <class T>
Words multiply_high_16(Words a, Words b) {
  return ShiftRight<16>(multiply_wide_16<T>(a, b));
}

Wide multiply_64(Wide a, Wide b) {
  const Wide product = multiply_wide<u32>(a.low, b.low);
  return {product.low, product.high + a.low * b.high + a.high * b.low};
}
Wide multiply_add_64(Wide a, Wide b, Wide c) { return add_64(multiply_64(a, b), c); }

Wide multiply_high_64(Wide a, Wide b) {
  const Wide first = multiply_add_wide<u32>(a.high, b.low, widened<u32>(multiply_high<u32>(a.low, b.low)));
  const Wide second = multiply_add_wide<u32>(a.low, b.high, widened<u32>(first.low));
  return add_64(multiply_add_wide<u32>(a.high, b.high, widened<u32>(first.high)), widened<u32>(second.high));
}

Carried add_with_carry(Words a, Words b, Lanes carry) {
  const Words partial = a + b;
  const Words sum = partial - ones_where(carry);
  return {sum, Or(partial < a, sum < partial)};
}
Carried subtract_with_carry(Words a, Words b, Lanes carry) { return add_with_carry(a, Not(b), carry); }
template <auto kMultiply>
Carried multiply_with_carry(Words a, Words b, Words c, Lanes carry) {
  return add_with_carry(kMultiply(a, b), c, carry);
}

// A double has bits enough that no quotient rounds up to an integer.
template <class T>
Words divide(Words a, Words b) {
  const Wide x = integer_to_f64<T>(a), y = integer_to_f64<T>(b);
  const Words quotient =
      integral_to_words(Trunc(even_doubles(x) / even_doubles(y)), Trunc(odd_doubles(x) / odd_doubles(y)));
  return quotient | ones_where(b == Zero(kWords));
}
template <class T>
Words remainder(Words a, Words b) {
  return (a - divide<T>(a, b) * b) | ones_where(b == Zero(kWords));
}

template <class T, bool kGreatest>
Words extreme(Words a, Words b) {
  const ScalableTag<std::conditional_t<std::is_signed_v<T>, s32, u32>> tag;
  const auto x = BitCast(tag, extended<T>(a)), y = BitCast(tag, extended<T>(b));
  return to_bits(kGreatest ? Max(x, y) : Min(x, y));
}

template <class T, bool kGreatest>
Wide extreme_64(Wide a, Wide b) {
  const Words bias = splat_bits(std::is_signed_v<T> ? 0x8000'0000 : 0);
  const Lanes less = Or((a.high ^ bias) < (b.high ^ bias), And(a.high == b.high, a.low < b.low));
  return kGreatest ? select_64(b, a, less) : select_64(a, b, less);
}

template <class A, class B>
Words dot_product(Words a, Words b, Words c) {
  for (int shift = 0; shift < 32; shift += 8) {
    c = c + extended<A>(ShiftRightSame(a, shift)) * extended<B>(ShiftRightSame(b, shift));
  }
  return c;
}

constexpr HotForm kForms[] = {
    form<copy<Words>>("mov.{b,u,s}{16,32} mov.f32 cvt.{u,s}32.{u,s}32"),
    form<copy<Wide>>("mov.{b,u,s,f}64 cvt.{u,s}64.{u,s}64 cvta{,.to}.{global,shared,shared::cta,local,const,param}.u64 "
                     "createpolicy.fractional.L2::evict_{first,last}.b64"),
    form<pack>("mov.b32"),
    form<unpack>("mov.b32"),
    form<select>("selp.{b,u,s}{16,32} selp.f32"),
    form<select_64>("selp.{b,u,s,f}64"),

    form<extended<u8>>("cvt.{u,s}{16,32}.u8 cvt.u8.{u,s}{16,32}"),
    form<extended<s8>>("cvt.{s16,u32,s32}.s8 cvt.s8.{u,s}{16,32}"),
    form<extended<u16>>("cvt.{u,s}32.u16 cvt.u16.{u,s}32"),
    form<extended<s16>>("cvt.{u,s}32.s16 cvt.s16.{u,s}32"),
    form<widened<u8>>("cvt.{u,s}64.u8"),
    form<widened<s8>>("cvt.{u,s}64.s8"),
    form<widened<u16>>("cvt.{u,s}64.u16"),
    form<widened<s16>>("cvt.{u,s}64.s16"),
    form<widened<u32>>("cvt.{u,s}64.u32"),
    form<widened<s32>>("cvt.{u,s}64.s32"),
    form<narrowed<u16>>("cvt.u16.{u,s}64"),
    form<narrowed<u32>>("cvt.{u,s}32.{u,s}64"),

    form<add>("add.{u,s}{16,32}"),
    form<subtract>("sub.{u,s}{16,32}"),
    form<negate>("neg.s{16,32}"),
    form<absolute>("abs.s32"),
    form<add_64>("add.{u,s}64"),
    form<subtract_64>("sub.{u,s}64"),
    form<negate_64>("neg.s64"),
    form<add_with_carry>("{add.cc,addc,addc.cc}.{u,s}32"),
    form<subtract_with_carry>("{sub.cc,subc,subc.cc}.{u,s}32"),

    form<multiply>("mul.lo.{u,s}{16,32}"),
    form<multiply_add>("mad.lo.{u,s}{16,32}"),
    form<multiply_high<u32>>("mul.hi.u32"),
    form<multiply_high<s32>>("mul.hi.s32"),
    form<multiply_wide<u32>>("mul.wide.u32"),
    form<multiply_wide<s32>>("mul.wide.s32"),
    form<multiply_add_wide<u32>>("mad.wide.u32"),
    form<multiply_add_wide<s32>>("mad.wide.s32"),
    form<multiply_wide_16<u16>>("mul.wide.u16"),
    form<multiply_wide_16<s16>>("mul.wide.s16"),
    form<multiply_high_16<u16>>("mul.hi.u16"),
    form<multiply_high_16<s16>>("mul.hi.s16"),
    form<multiply_64>("mul.lo.{u,s}64"),
    form<multiply_add_64>("mad.lo.{u,s}64"),
    form<multiply_high_64>("mul.hi.u64"),
    form<multiply_with_carry<multiply>>("{mad.lo.cc,madc.lo,madc.lo.cc}.{u,s}32"),
    form<multiply_with_carry<multiply_high<u32>>>("{mad.hi.cc,madc.hi,madc.hi.cc}.u32"),
    form<dot_product<s8, s8>>("dp4a.s32.s32"),
    form<dot_product<u8, u8>>("dp4a.u32.u32"),

    form<divide<u32>>("div.u32"),
    form<divide<s32>>("div.s32"),
    form<remainder<u32>>("rem.u32"),
    form<remainder<s32>>("rem.s32"),

    form<extreme<u16, false>>("min.u16"),
    form<extreme<s16, false>>("min.s16"),
    form<extreme<u32, false>>("min.u32"),
    form<extreme<s32, false>>("min.s32"),
    form<extreme_64<u64, false>>("min.u64"),
    form<extreme_64<s64, false>>("min.s64"),
    form<extreme<u16, true>>("max.u16"),
    form<extreme<s16, true>>("max.s16"),
    form<extreme<u32, true>>("max.u32"),
    form<extreme<s32, true>>("max.s32"),
    form<extreme_64<u64, true>>("max.u64"),
    form<extreme_64<s64, true>>("max.s64"),
};

}  // namespace
}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

WARPSIM_DECLARE_HOT_FORMS
#endif
