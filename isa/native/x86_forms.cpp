#include "isa/native/x86_forms.h"

#include <map>
#include <type_traits>

namespace warpsim::native {
namespace {

template <class T>
Vector extended(Vector a) {
  constexpr u32 kSpare = 32 - 8 * sizeof(T);
  if (kSpare == 0) return a;
  return std::is_signed_v<T> ? shift_signed(std::move(a) << kSpare, kSpare) : std::move(a) & (~0U >> kSpare);
}

template <class T>
Results extend(In in) {
  return extended<T>(in[0]);
}

template <class T>
Results to_float(In in) {
  return float_of_integer(extended<T>(in[0]));
}

template <class T>
Results widen(In in) {
  const Vector low = extended<T>(in[0]);
  return Wide{low, std::is_signed_v<T> ? shift_signed(low, 31) : low >> 32};
}

template <class T>
Vector shifted_right(Vector a, Vector amount) {
  a = extended<T>(std::move(a));
  return std::is_signed_v<T> ? shift_signed(std::move(a), std::move(amount)) : std::move(a) >> std::move(amount);
}

template <class T>
Results shift_right(In in) {
  return shifted_right<T>(in[0], in[1]);
}

// An amount that has gone below zero is past the width.
Results shift_left_64(In in) {
  const u32 amount = *in[2].known;
  return Wide{in[0] << amount, in[1] << amount | (amount <= 32 ? in[0] >> (32 - amount) : in[0] << (amount - 32))};
}

template <class T>
Results shift_right_64(In in) {
  const u32 amount = *in[2].known;
  const Vector high = shifted_right<T>(in[1], in[2]);
  if (amount < 32) return Wide{in[0] >> amount | in[1] << (32 - amount), high};
  return Wide{shifted_right<T>(in[1], in[2].code->splat(amount - 32)), high};
}

template <bool kLeft>
Results funnel_shift(In in) {
  const u32 amount = *in[2].known % 32, up = kLeft ? amount : 32 - amount;
  return in[1] << up | in[0] >> (32 - up);
}

template <class T>
Results extract_field(In in) {
  Assembler& code = *in[0].code;
  const u32 spare = 32 - std::min(*in[2].known & 0xffU, 32U);
  return shifted_right<T>(shifted_right<T>(in[0], code.splat(*in[1].known & 0xffU)) << spare, code.splat(spare));
}

Results permute(In in) {
  std::array<u32, 2> selectors{0x8080'8080, 0x8080'8080};
  u32 signs = 0;  // the top bit of each byte that is to spread over it
  for (u32 byte = 0; byte < 4; ++byte) {
    const u32 nibble = *in[2].known >> 4 * byte;
    selectors[nibble >> 2U & 1U] ^= (0x80U | (nibble & 3U)) << 8 * byte;
    signs |= (nibble & 8U) << (8 * byte + 4);
  }
  const Vector bytes = pick_bytes(in[0], selectors[0]) | pick_bytes(in[1], selectors[1]);
  if (signs == 0) return bytes;
  const Vector ones = (bytes & signs) >> 7;
  return (bytes & ~(signs / 0x80 * 0xff)) | ((ones << 8) - ones);
}

// True is all ones, so subtracting it adds one.
Wide add_64(Wide a, Wide b) {
  const Vector low = a.low + std::move(b.low);
  const Vector carry = ones_where(compare_integers(low, std::move(a.low), kLess, false));
  return {low, std::move(a.high) + std::move(b.high) - carry};
}

Results subtract_64(In in) {
  return Wide{in[0] - in[2], in[1] - in[3] + ones_where(compare_integers(in[0], in[2], kLess, false))};
}

Wide multiply_64(In in) {
  Wide product = multiply_wide(in[0], in[2], false);
  product.high = std::move(product.high) + in[0] * in[3];
  product.high = std::move(product.high) + in[1] * in[2];
  return product;
}

template <class T>
Results multiply_16(In in) {
  return extended<T>(in[0]) * extended<T>(in[1]);
}

template <bool kSigned, bool kGreatest>
Results extreme_integer(In in) {
  return extreme(in[0], in[1], kSigned, kGreatest);
}

template <class T>
Results compare(In in) {
  return compare_integers(extended<T>(in[0]), extended<T>(in[1]), in.relations(), !std::is_same_v<T, u32>);
}

template <bool kSigned>
Results compare_64(In in) {
  const u32 relations = in.relations();
  if (((relations & kLess) != 0) == ((relations & kGreater) != 0))
    return compare_integers((in[0] ^ in[2]) | (in[1] ^ in[3]), in[0].code->splat(0), relations, true);
  const Mask by_low = compare_integers(in[1], in[3], kEqual, true) & compare_integers(in[0], in[2], relations, false);
  return by_low | compare_integers(in[1], in[3], relations & ~u32{kEqual}, kSigned);
}

std::vector<InlineForm> integer_forms() {
  using enum InlineForm::Nans;
  using R = Results;
  // clang-format off
  return {
      {{"mov.b32", 1, 1}, extend<u32>},
      {{"mov.b64", 2, 2}, [](In in) -> R { return in.wide(0); }},
      {{"mov.b32", 1, 2}, [](In in) -> R { return extended<u16>(in[0]) | in[1] << 16; }},
      {{"mov.b32", 2, 1}, [](In in) -> R { return Wide{extended<u16>(in[0]), in[0] >> 16}; }},
      {{"selp.b32", 1, 3}, [](In in) -> R { return select(in.predicate(2), in[0], in[1]); }},
      {{"selp.b64", 2, 5}, [](In in) -> R {
         const Mask mask = in.predicate(4);
         return Wide{select(mask, in[0], in[2]), select(mask, in[1], in[3])};
       }},

      {{"cvt.u32.u8", 1, 1}, extend<u8>},    {{"cvt.s32.s8", 1, 1}, extend<s8>},
      {{"cvt.u32.u16", 1, 1}, extend<u16>},  {{"cvt.s32.s16", 1, 1}, extend<s16>},
      {{"cvt.u64.u8", 2, 1}, widen<u8>},     {{"cvt.s64.s8", 2, 1}, widen<s8>},
      {{"cvt.u64.u16", 2, 1}, widen<u16>},   {{"cvt.s64.s16", 2, 1}, widen<s16>},
      {{"cvt.u64.u32", 2, 1}, widen<u32>},   {{"cvt.s64.s32", 2, 1}, widen<s32>},
      {{"cvt.u16.u64", 1, 2}, extend<u16>},  {{"cvt.u32.u64", 1, 2}, extend<u32>},
      {{"cvt.rn.f32.u8", 1, 1}, to_float<u8>},   {{"cvt.rn.f32.s8", 1, 1}, to_float<s8>},
      {{"cvt.rn.f32.u16", 1, 1}, to_float<u16>}, {{"cvt.rn.f32.s16", 1, 1}, to_float<s16>},
      {{"cvt.rn.f32.s32", 1, 1}, to_float<s32>},

      {{"add.s32", 1, 2}, [](In in) -> R { return in[0] + in[1]; }},
      {{"sub.s32", 1, 2}, [](In in) -> R { return in[0] - in[1]; }},
      {{"neg.s32", 1, 1}, [](In in) -> R { return in[0].code->splat(0) - in[0]; }},
      {{"abs.s32", 1, 1}, [](In in) -> R { return absolute(in[0]); }},
      {{"add.s64", 2, 4}, [](In in) -> R { return add_64(in.wide(0), in.wide(2)); }},
      {{"sub.s64", 2, 4}, subtract_64},
      {{"mul.lo.s32", 1, 2}, [](In in) -> R { return in[0] * in[1]; }},
      {{"mad.lo.s32", 1, 3}, [](In in) -> R { return in[0] * in[1] + in[2]; }},
      {{"mul.hi.u32", 1, 2}, [](In in) -> R { return multiply_wide(in[0], in[1], false).high; }},
      {{"mul.hi.s32", 1, 2}, [](In in) -> R { return multiply_wide(in[0], in[1], true).high; }},
      {{"mul.wide.u32", 2, 2}, [](In in) -> R { return multiply_wide(in[0], in[1], false); }},
      {{"mul.wide.s32", 2, 2}, [](In in) -> R { return multiply_wide(in[0], in[1], true); }},
      {{"mad.wide.u32", 2, 4}, [](In in) -> R { return add_64(in.wide(2), multiply_wide(in[0], in[1], false)); }},
      {{"mad.wide.s32", 2, 4}, [](In in) -> R { return add_64(in.wide(2), multiply_wide(in[0], in[1], true)); }},
      {{"mul.wide.u16", 1, 2}, multiply_16<u16>},
      {{"mul.wide.s16", 1, 2}, multiply_16<s16>},
      {{"mul.lo.s64", 2, 4}, [](In in) -> R { return multiply_64(in); }},
      {{"mad.lo.s64", 2, 6}, [](In in) -> R { return add_64(in.wide(4), multiply_64(in)); }},
      {{"min.u32", 1, 2}, extreme_integer<false, false>}, {{"max.u32", 1, 2}, extreme_integer<false, true>},
      {{"min.s32", 1, 2}, extreme_integer<true, false>},  {{"max.s32", 1, 2}, extreme_integer<true, true>},

      {{"and.b32", 1, 2}, [](In in) -> R { return in[0] & in[1]; }},
      {{"or.b32", 1, 2}, [](In in) -> R { return in[0] | in[1]; }},
      {{"xor.b32", 1, 2}, [](In in) -> R { return in[0] ^ in[1]; }},
      {{"not.b32", 1, 1}, [](In in) -> R { return in[0] ^ ~0U; }},
      {{"and.b64", 2, 4}, [](In in) -> R { return Wide{in[0] & in[2], in[1] & in[3]}; }},
      {{"or.b64", 2, 4}, [](In in) -> R { return Wide{in[0] | in[2], in[1] | in[3]}; }},
      {{"xor.b64", 2, 4}, [](In in) -> R { return Wide{in[0] ^ in[2], in[1] ^ in[3]}; }},
      {{"lop3.b32", 1, 3}, [](In in) -> R { return look_up(in[0], in[1], in[2], static_cast<u8>(in.flags())); }},
      {{"shl.b32", 1, 2}, [](In in) -> R { return in[0] << in[1]; }},
      {{"shr.u16", 1, 2}, shift_right<u16>}, {{"shr.s16", 1, 2}, shift_right<s16>},
      {{"shr.u32", 1, 2}, shift_right<u32>}, {{"shr.s32", 1, 2}, shift_right<s32>},
      {{"shl.b64", 2, 3}, shift_left_64, exact, 0b100},
      {{"shr.u64", 2, 3}, shift_right_64<u32>, exact, 0b100},
      {{"shr.s64", 2, 3}, shift_right_64<s32>, exact, 0b100},
      {{"shf.l.wrap.b32", 1, 3}, funnel_shift<true>, exact, 0b100},
      {{"shf.r.wrap.b32", 1, 3}, funnel_shift<false>, exact, 0b100},
      {{"bfe.u32", 1, 3}, extract_field<u32>, exact, 0b110},
      {{"bfe.s32", 1, 3}, extract_field<s32>, exact, 0b110},
      {{"prmt.b32", 1, 3}, permute, exact, 0b100},

      {{"setp.eq.u32", 1, 2}, compare<u32>}, {{"setp.ne.u32", 1, 2}, compare<u32>},
      {{"setp.lt.u32", 1, 2}, compare<u32>}, {{"setp.le.u32", 1, 2}, compare<u32>},
      {{"setp.gt.u32", 1, 2}, compare<u32>}, {{"setp.ge.u32", 1, 2}, compare<u32>},
      {{"setp.lt.s32", 1, 2}, compare<s32>}, {{"setp.le.s32", 1, 2}, compare<s32>},
      {{"setp.gt.s32", 1, 2}, compare<s32>}, {{"setp.ge.s32", 1, 2}, compare<s32>},
      {{"setp.eq.u16", 1, 2}, compare<u16>}, {{"setp.eq.s16", 1, 2}, compare<s16>},
      {{"setp.eq.u64", 1, 4}, compare_64<false>}, {{"setp.eq.s64", 1, 4}, compare_64<true>},
  };
  // clang-format on
}

}  // namespace

const InlineForm* inline_form_of(Handler handler) {
  static const std::map<Handler, InlineForm> forms = [] {
    std::map<Handler, InlineForm> by_handler;
    for (const auto& family : {integer_forms(), float_forms()}) {
      for (const InlineForm& form : family) by_handler.emplace(simd::fastest_handler_for(form.shape), form);
    }
    return by_handler;
  }();
  const auto found = forms.find(handler);
  return handler != nullptr && found != forms.end() ? &found->second : nullptr;
}

}  // namespace warpsim::native
