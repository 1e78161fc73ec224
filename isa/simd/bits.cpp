// Logic, shifts and bit fields.
// clang-format off
#include "isa/simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/bits.cpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "isa/simd/vectors-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

Words bit_and(Words a, Words b) { return a & b; }
Words bit_or(Words a, Words b) { return a | b; }
Words bit_xor(Words a, Words b) { return a ^ b; }
Words bit_not(Words a) { return Not(a); }
Wide bit_not_64(Wide a) { return {Not(a.low), Not(a.high)}; }
template <auto kFunction>
Wide on_planes(Wide a, Wide b) {
  return {kFunction(a.low, b.low), kFunction(a.high, b.high)};
}

Words blend(Words mask, Words ones, Words zeros) { return zeros ^ (mask & (ones ^ zeros)); }

// Four entries of the truth table, from the lowest.
Words look_up_two(Words b, Words c, u32 table) {
  const Words entries[] = {splat_bits(0 - (table & 1U)), splat_bits(0 - (table >> 1U & 1U)),
                           splat_bits(0 - (table >> 2U & 1U)), splat_bits(0 - (table >> 3U & 1U))};
  return blend(b, blend(c, entries[3], entries[2]), blend(c, entries[1], entries[0]));
}
Words look_up(Words a, Words b, Words c, Flags table) {
  return blend(a, look_up_two(b, c, table.bits >> 4U), look_up_two(b, c, table.bits));
}

// Hosts differ on an amount past the width. Here it shifts every bit out, and a "negative" one is past the width.
Words shift_left(Words a, Words amount) { return IfThenElseZero(amount < splat_bits(32), a << amount); }

template <class T>
Words shift_right(Words a, Words amount) {
  if (std::is_signed_v<T>) return to_bits(as_signed(extended<T>(a)) >> as_signed(Min(amount, splat_bits(31))));
  return IfThenElseZero(amount < splat_bits(32), extended<T>(a) >> amount);
}

Wide shift_left_64(Wide a, Words amount) {
  const Words width = splat_bits(32);
  return {shift_left(a.low, amount),
          shift_left(a.high, amount) | shift_right<u32>(a.low, width - amount) | shift_left(a.low, amount - width)};
}

template <class T>
Wide shift_right_64(Wide a, Words amount) {
  const Words width = splat_bits(32);
  const Words low = IfThenElse(amount < width, shift_right<u32>(a.low, amount) | shift_left(a.high, width - amount),
                               shift_right<T>(a.high, amount - width));
  return {low, shift_right<T>(a.high, amount)};
}

template <bool kLeft, bool kClamp>
Words funnel_shift(Words low, Words high, Words amount) {
  const Words n = kClamp ? Min(amount, splat_bits(32)) : amount & splat_bits(31);
  const Words rest = splat_bits(32) - n;
  return shift_left(high, kLeft ? n : rest) | shift_right<u32>(low, kLeft ? rest : n);
}

template <class T>
Words extract_field(Words a, Words position, Words length) {
  const Words spare = splat_bits(32) - Min(extended<u8>(length), splat_bits(32));
  return shift_right<T>(shift_left(shift_right<T>(a, extended<u8>(position)), spare), spare);
}

Words insert_field(Words a, Words b, Words position, Words length) {
  const Words mask = shift_left(Not(shift_left(splat_bits(~0U), extended<u8>(length))), extended<u8>(position));
  return blend(mask, shift_left(a, extended<u8>(position)), b);
}

template <int kByte>
Words permuted_byte(Words a, Words b, Words selector) {
  const Words nibble = ShiftRight<4 * kByte>(selector);
  const Words byte = IfThenElse(TestBit(nibble, splat_bits(4)), b, a) >> ShiftLeft<3>(nibble & splat_bits(3));
  const Words sign = ShiftRight<8>(extended<s8>(byte));
  return ShiftLeft<8 * kByte>(extended<u8>(IfThenElse(TestBit(nibble, splat_bits(8)), sign, byte)));
}
Words permute(Words a, Words b, Words selector) {
  return permuted_byte<0>(a, b, selector) | permuted_byte<1>(a, b, selector) | permuted_byte<2>(a, b, selector) |
         permuted_byte<3>(a, b, selector);
}

Words population_count(Words a) { return PopulationCount(a); }
Words population_count_64(Wide a) { return PopulationCount(a.low) + PopulationCount(a.high); }

Words leading_zeros(Words a) {
  for (int shift = 1; shift < 32; shift *= 2) a = a | ShiftRightSame(a, shift);
  return PopulationCount(Not(a));
}
Words leading_as_shift(Words a) { return leading_zeros(a) | VecFromMask(kWords, a == Zero(kWords)); }

template <int kBits, u32 kMask>
Words swap_fields(Words a) {
  return blend(splat_bits(kMask), ShiftRight<kBits>(a), ShiftLeft<kBits>(a));
}
Words reverse(Words a) {
  a = swap_fields<1, 0x5555'5555>(swap_fields<2, 0x3333'3333>(swap_fields<4, 0x0f0f'0f0f>(a)));
  return swap_fields<8, 0x00ff'00ff>(RotateRight<16>(a));
}

constexpr HotForm kForms[] = {
    form<bit_and>("and.b{16,32}"),
    form<bit_or>("or.b{16,32}"),
    form<bit_xor>("xor.b{16,32}"),
    form<bit_not>("not.b{16,32}"),
    form<on_planes<bit_and>>("and.b64"),
    form<on_planes<bit_or>>("or.b64"),
    form<on_planes<bit_xor>>("xor.b64"),
    form<bit_not_64>("not.b64"),
    form<look_up>("lop3.b32"),

    form<shift_left>("shl.b{16,32}"),
    form<shift_right<u16>>("shr.{b,u}16"),
    form<shift_right<s16>>("shr.s16"),
    form<shift_right<u32>>("shr.{b,u}32"),
    form<shift_right<s32>>("shr.s32"),
    form<shift_left_64>("shl.b64"),
    form<shift_right_64<u32>>("shr.{b,u}64"),
    form<shift_right_64<s32>>("shr.s64"),
    form<funnel_shift<true, false>>("shf.l.wrap.b32"),
    form<funnel_shift<true, true>>("shf.l.clamp.b32"),
    form<funnel_shift<false, false>>("shf.r.wrap.b32"),
    form<funnel_shift<false, true>>("shf.r.clamp.b32"),

    form<extract_field<u32>>("bfe.u32"),
    form<extract_field<s32>>("bfe.s32"),
    form<insert_field>("bfi.b32"),
    form<permute>("prmt.b32"),
    form<population_count>("popc.b32"),
    form<population_count_64>("popc.b64"),
    form<leading_zeros>("clz.b32"),
    form<leading_as_shift>("bfind.shiftamt.u32"),
    form<reverse>("brev.b32"),
};

}  // namespace
}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

WARPSIM_DECLARE_HOT_FORMS
#endif
