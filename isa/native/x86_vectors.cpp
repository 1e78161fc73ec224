#include "isa/native/x86_vectors.h"

#include <algorithm>
#include <utility>

#include "isa/ops/comparison.h"
#include "isa/ops/float_formats.h"

namespace warpsim::native {
namespace {

constexpr u8 kInterleaved = 0xd8;  // for vpshufd, after kEvenWords or kOddWords
// The immediates of vpcmpd and of vcmpps, by the set of Relation.
constexpr std::array<u8, 8> kIntegerTests{3, 1, 0, 2, 6, 4, 5, 7};
constexpr std::array<u8, 16> kFloatTests{0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07,
                                         0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f};

// Only the second operand of an instruction can be in memory.
void put_register_first(Vector& a, Vector& b) {
  if (a.known || (!a.lease && b.lease)) std::swap(a, b);
}

}  // namespace

// The body is a call of the assembler, with `d` for the result and `x` and `y` for the operands.
#define WARPSIM_EMIT(a, ...) \
  [&, &code = *(a).code](const Xbyak::Xmm& d, const Xbyak::Xmm& x, [[maybe_unused]] const auto&... y) { __VA_ARGS__; }
#define WARPSIM_UNARY(a, ...) unary(a, WARPSIM_EMIT(a, __VA_ARGS__))
#define WARPSIM_BINARY(a, b, ...) binary(a, b, WARPSIM_EMIT(a, __VA_ARGS__))

namespace {

// These give up their operands.
template <class Emit>
Vector unary(Vector& a, Emit emit) {
  Assembler& code = *a.code;
  return code.unary(std::move(a), emit);
}
template <class Emit>
Vector binary(Vector& a, Vector& b, Emit emit) {
  Assembler& code = *a.code;
  return code.binary(std::move(a), std::move(b), emit);
}

template <class Emit>
Mask compare_into_mask(Vector& a, Vector& b, Emit emit) {
  Assembler& code = *a.code;
  Mask mask = code.fresh_mask();
  const Xbyak::Xmm first = code.register_of(a);
  emit(Assembler::register_of(mask), first, code.operand_of(b));
  return mask;
}

Vector multiply_even(Vector a, Vector b, bool is_signed) {
  return WARPSIM_BINARY(a, b, is_signed ? code.vpmuldq(d, x, y...) : code.vpmuludq(d, x, y...));
}
Vector odd_made_even(Vector a) { return a.known ? a : WARPSIM_UNARY(a, code.vpsrlq(d, x, 32)); }
Vector interleave(Vector even, Vector odd, u8 words) {
  Vector both = even.code->binary(
      even, odd, [&](const auto& d, const auto& x, const auto& y) { even.code->vshufps(d, x, y, words); });
  return WARPSIM_UNARY(both, code.vpshufd(d, x, kInterleaved));
}

}  // namespace

Vector operator+(Vector a, Vector b) {
  put_register_first(a, b);
  return b.known == 0U ? a : WARPSIM_BINARY(a, b, code.vpaddd(d, x, y...));
}
Vector operator-(Vector a, Vector b) { return b.known == 0U ? a : WARPSIM_BINARY(a, b, code.vpsubd(d, x, y...)); }

Vector operator*(Vector a, Vector b) {
  put_register_first(a, b);
  if (b.known && std::popcount(*b.known) <= 1) return std::move(a) << std::countr_zero(*b.known);
  return WARPSIM_BINARY(a, b, code.vpmulld(d, x, y...));
}

Vector operator&(Vector a, Vector b) {
  put_register_first(a, b);
  if (b.known == 0U) return b;
  return WARPSIM_BINARY(a, b, code.has_avx512 ? code.vpandd(d, x, y...) : code.vpand(d, x, y...));
}
Vector operator|(Vector a, Vector b) {
  put_register_first(a, b);
  return b.known == 0U ? a : WARPSIM_BINARY(a, b, code.has_avx512 ? code.vpord(d, x, y...) : code.vpor(d, x, y...));
}
Vector operator^(Vector a, Vector b) {
  put_register_first(a, b);
  if (a.known && b.known) return a.code->splat(*a.known ^ *b.known);
  return b.known == 0U ? a : WARPSIM_BINARY(a, b, code.has_avx512 ? code.vpxord(d, x, y...) : code.vpxor(d, x, y...));
}
Vector operator&(Vector a, u32 b) {
  const Vector word = a.code->splat(b);
  return std::move(a) & word;
}
Vector operator^(Vector a, u32 b) {
  const Vector word = a.code->splat(b);
  return std::move(a) ^ word;
}

Vector operator<<(Vector a, Vector amount) {
  return amount.known ? std::move(a) << *amount.known : WARPSIM_BINARY(a, amount, code.vpsllvd(d, x, y...));
}
Vector operator>>(Vector a, Vector amount) {
  return amount.known ? std::move(a) >> *amount.known : WARPSIM_BINARY(a, amount, code.vpsrlvd(d, x, y...));
}
Vector shift_signed(Vector a, Vector amount) {
  return amount.known ? shift_signed(std::move(a), *amount.known) : WARPSIM_BINARY(a, amount, code.vpsravd(d, x, y...));
}
Vector operator<<(Vector a, u32 amount) {
  if (amount >= 32) return a.code->splat(0);
  return amount == 0 ? a : WARPSIM_UNARY(a, code.vpslld(d, x, amount));
}
Vector operator>>(Vector a, u32 amount) {
  if (amount >= 32) return a.code->splat(0);
  return amount == 0 ? a : WARPSIM_UNARY(a, code.vpsrld(d, x, amount));
}
Vector shift_signed(Vector a, u32 amount) {
  return amount == 0 ? a : WARPSIM_UNARY(a, code.vpsrad(d, x, std::min(amount, 31U)));
}

Wide multiply_wide(Vector a, Vector b, bool is_signed) {
  put_register_first(a, b);
  if (b.known && std::has_single_bit(*b.known) && (!is_signed || *b.known < 1U << 31U)) {
    const u32 shift = std::countr_zero(*b.known);
    return {a << shift, is_signed ? shift_signed(a, 32 - shift) : a >> (32 - shift)};
  }
  const Vector even = multiply_even(a, b, is_signed);
  const Vector odd = multiply_even(odd_made_even(std::move(a)), odd_made_even(std::move(b)), is_signed);
  return {interleave(even, odd, kEvenWords), interleave(even, odd, kOddWords)};
}

Vector absolute(Vector a) { return WARPSIM_UNARY(a, code.vpabsd(d, x)); }

Vector extreme(Vector a, Vector b, bool is_signed, bool greatest) {
  put_register_first(a, b);
  if (is_signed) return WARPSIM_BINARY(a, b, greatest ? code.vpmaxsd(d, x, y...) : code.vpminsd(d, x, y...));
  return WARPSIM_BINARY(a, b, greatest ? code.vpmaxud(d, x, y...) : code.vpminud(d, x, y...));
}

Vector look_up(Vector a, Vector b, Vector c, u8 table) {
  Assembler& code = *a.code;
  if (code.has_avx512) {
    Vector result = code.own(std::move(a));
    const Xbyak::Xmm second = code.register_of(b);
    code.vpternlogd(code.register_of(result), second, code.operand_of(c), table);
    return result;
  }
  // Any function of bits is an exclusive or of products. These steps find which products.
  u32 terms = table;
  terms ^= (terms & 0x55U) << 1U;
  terms ^= (terms & 0x33U) << 2U;
  terms ^= (terms & 0x0fU) << 4U;
  const std::array factors{c, b, a};
  Vector sum = code.splat(0);
  for (const u32 term : Bits{terms}) {
    std::optional<Vector> product;
    for (const u32 factor : Bits{term}) product = product ? std::move(*product) & factors[factor] : factors[factor];
    sum = std::move(sum) ^ product.value_or(code.splat(~0U));
  }
  return sum;
}

Vector pick_bytes(Vector a, u32 selector) {
  if ((selector & 0x8080'8080) == 0x8080'8080) return a.code->splat(0);
  Assembler::Words places;
  for (u32 lane = 0; lane < places.size(); ++lane) places[lane] = selector + lane % 4 * 0x0404'0404;
  Vector control = a.code->constant(places);
  return WARPSIM_BINARY(a, control, code.vpshufb(d, x, y...));
}

Vector pick_from_vector(Vector places, Vector words) {
  const auto whole = [](const Xbyak::Xmm& some) { return Xbyak::Ymm(some.getIdx(), some.getKind(), some.getBit()); };
  return WARPSIM_BINARY(places, words, code.vpermd(whole(d), whole(x), y...));
}

Vector pick_words(Vector places, Vector low, Vector high) {
  Assembler& code = *places.code;
  if (!code.has_avx512) return pick_from_vector(std::move(places), std::move(low));
  Vector result = code.own(std::move(places));
  const Xbyak::Xmm first = code.register_of(low);
  code.vpermi2d(code.register_of(result), first, code.operand_of(high));
  return result;
}

Mask compare_integers(Vector a, Vector b, u32 relations, bool is_signed) {
  constexpr u32 kAny = kLess | kEqual | kGreater;
  relations &= kAny;
  if (Assembler& code = *a.code; code.has_avx512) {
    return compare_into_mask(a, b, [&](const auto& k, const auto& x, const auto& y) {
      is_signed ? code.vpcmpd(k, x, y, kIntegerTests[relations]) : code.vpcmpud(k, x, y, kIntegerTests[relations]);
    });
  }
  // AVX2 has only "equal" and a signed "greater".
  if (relations == 0) return {a.code->splat(0)};
  if (!std::has_single_bit(relations))
    return {compare_integers(std::move(a), std::move(b), relations ^ kAny, is_signed).bits ^ ~0U};
  if (relations == kEqual) return {WARPSIM_BINARY(a, b, code.vpcmpeqd(d, x, y...))};
  if (relations == kLess) std::swap(a, b);
  if (!is_signed) {
    a = std::move(a) ^ 0x8000'0000;
    b = std::move(b) ^ 0x8000'0000;
  }
  return {WARPSIM_BINARY(a, b, code.vpcmpgtd(d, x, y...))};
}

Mask compare_floats(Vector a, Vector b, u32 relations) {
  const u8 test = kFloatTests[relations];
  if (Assembler& code = *a.code; code.has_avx512)
    return compare_into_mask(a, b, [&](const auto& k, const auto& x, const auto& y) { code.vcmpps(k, x, y, test); });
  return {WARPSIM_BINARY(a, b, code.vcmpps(d, x, y..., test))};
}

Mask operator&(Mask a, Mask b) {
  Assembler& code = *a.bits.code;
  if (!code.has_avx512) return {std::move(a.bits) & std::move(b.bits)};
  Mask both = code.fresh_mask();
  code.kandw(Assembler::register_of(both), Assembler::register_of(a), Assembler::register_of(b));
  return both;
}

Mask operator|(Mask a, Mask b) {
  Assembler& code = *a.bits.code;
  if (!code.has_avx512) return {std::move(a.bits) | std::move(b.bits)};
  Mask either = code.fresh_mask();
  code.korw(Assembler::register_of(either), Assembler::register_of(a), Assembler::register_of(b));
  return either;
}

Mask operator~(Mask mask) {
  Assembler& code = *mask.bits.code;
  Mask others = code.fresh_mask();
  code.knotw(Assembler::register_of(others), Assembler::register_of(mask));
  return others;
}

Vector select(Mask mask, Vector if_true, Vector if_false) {
  if (if_true.code->has_avx512)
    return WARPSIM_BINARY(if_false, if_true, code.vpblendmd(d | Assembler::register_of(mask), x, y...));
  const Xbyak::Xmm chooser = if_true.code->register_of(mask.bits);
  return WARPSIM_BINARY(if_false, if_true, code.vblendvps(d, x, y..., chooser));
}

Vector ones_where(Mask mask) {
  Assembler& code = *mask.bits.code;
  if (!code.has_avx512) return mask.bits;
  Vector ones = code.fresh();
  code.vpmovm2d(code.register_of(ones), Assembler::register_of(mask));
  return ones;
}

Mask part_of_mask(Assembler& code, const Xbyak::RegExp& word, u32 part, bool negated) {
  Mask mask = code.fresh_mask();
  if (code.has_avx512) {
    code.kmovw(Assembler::register_of(mask), code.word[word + 2 * part]);
    if (negated) code.knotw(Assembler::register_of(mask), Assembler::register_of(mask));
    return mask;
  }
  Assembler::Words bits{};
  for (u32 lane = 0; lane < code.lanes; ++lane) bits[lane] = 1U << (part * code.lanes + lane);
  code.vpbroadcastd(code.register_of(mask.bits), code.dword[word]);
  return compare_integers(std::move(mask.bits) & code.constant(bits), negated ? code.splat(0) : code.constant(bits),
                          kEqual, true);
}

void test_for_zero(Vector a) {
  Assembler& code = *a.code;
  const Xbyak::Xmm bits = code.register_of(a);
  if (!code.has_avx512) return code.vptest(bits, bits);
  const Xbyak::Opmask some = Assembler::register_of(code.fresh_mask());
  code.vptestmd(some, bits, bits);
  code.kortestw(some, some);
}

void gather_bits(std::span<Mask> parts) {
  Assembler& code = *parts[0].bits.code;
  if (code.has_avx512) {
    const Mask whole = code.fresh_mask();
    code.kunpckwd(Assembler::register_of(whole), Assembler::register_of(parts[1]), Assembler::register_of(parts[0]));
    return code.kmovd(code.eax, Assembler::register_of(whole));
  }
  code.vmovmskps(code.eax, code.register_of(parts[0].bits));
  for (u32 part = 1; part < parts.size(); ++part) {
    code.vmovmskps(code.ecx, code.register_of(parts[part].bits));
    code.shl(code.ecx, static_cast<int>(part * code.lanes));
    code.or_(code.eax, code.ecx);
  }
}

Vector add_floats(Vector a, Vector b) {
  put_register_first(a, b);
  return WARPSIM_BINARY(a, b, code.vaddps(d, x, y...));
}
Vector subtract_floats(Vector a, Vector b) { return WARPSIM_BINARY(a, b, code.vsubps(d, x, y...)); }
Vector multiply_floats(Vector a, Vector b) {
  put_register_first(a, b);
  return WARPSIM_BINARY(a, b, code.vmulps(d, x, y...));
}
Vector divide_floats(Vector a, Vector b) { return WARPSIM_BINARY(a, b, code.vdivps(d, x, y...)); }

Vector multiply_add_floats(Vector a, Vector b, Vector c) {
  Assembler& code = *a.code;
  put_register_first(a, b);
  Vector sum = code.own(std::move(c));
  const Xbyak::Xmm factor = code.register_of(a);
  code.vfmadd231ps(code.register_of(sum), factor, code.operand_of(b));
  return sum;
}

Vector square_root(Vector a) { return WARPSIM_UNARY(a, code.vsqrtps(d, x)); }
Vector extreme_floats(Vector a, Vector b, bool greatest) {
  return WARPSIM_BINARY(a, b, greatest ? code.vmaxps(d, x, y...) : code.vminps(d, x, y...));
}
Vector float_of_integer(Vector a) { return WARPSIM_UNARY(a, code.vcvtdq2ps(d, x)); }

Vector float_of_half(Vector a) {
  if (a.code->has_avx512)
    return WARPSIM_UNARY(a, code.vpmovdw(Xbyak::Ymm(d.getIdx()), x); code.vcvtph2ps(d, Xbyak::Ymm(d.getIdx())));
  a = std::move(a) & 0xffff;
  return WARPSIM_UNARY(a, const Xbyak::Ymm whole(d.getIdx()); code.vpackusdw(d, x, x);
                       code.vpermq(whole, whole, kInterleaved); code.vcvtph2ps(d, Xbyak::Xmm(d.getIdx())));
}

Vector half_of_float(Vector a) {
  constexpr u8 kToNearest = 0;
  return WARPSIM_UNARY(
      a, const Xbyak::Xmm halves = code.has_avx512 ? Xbyak::Xmm(Xbyak::Ymm(d.getIdx())) : Xbyak::Xmm(d.getIdx());
      code.vcvtps2ph(halves, x, kToNearest); code.vpmovzxwd(d, halves));
}

Vector flushed(Vector a) {
  constexpr u32 kExponent = 0x7f80'0000;
  Assembler& code = *a.code;
  if (a.known) return code.splat((*a.known & kExponent) != 0 ? *a.known : *a.known & kF32.sign());
  if (!code.has_avx512) {
    const Mask is_tiny = compare_integers(a & kExponent, code.splat(0), kEqual, true);
    return std::move(a) & ((is_tiny.bits >> 1) ^ ~0U);
  }
  Vector result = code.own(std::move(a)), exponent = code.splat(kExponent), sign = code.splat(kF32.sign());
  const Mask is_tiny = code.fresh_mask();
  const Xbyak::Xmm value = code.register_of(result);
  code.vptestnmd(Assembler::register_of(is_tiny), value, code.operand_of(exponent));
  code.vpandd(value | Assembler::register_of(is_tiny), value, code.operand_of(sign));
  return result;
}

Vector canonical(Vector a) {
  const Vector nan = a.code->splat(kF32.nan());
  const Mask is_nan = compare_floats(a, a, kUnordered);
  return select(is_nan, nan, std::move(a));
}

#undef WARPSIM_BINARY
#undef WARPSIM_UNARY
#undef WARPSIM_EMIT

}  // namespace warpsim::native
