// Where both operands are NaNs, the host keeps the first and the card the last. So operands go in backwards.
#include "isa/native/x86_doubles.h"

namespace warpsim::native {
namespace {

using Xbyak::Operand;
using Xbyak::Xmm;

// Of every four lanes, the first two or the last two.
enum class Pair : u8 { first, last };

Vector doubles_of(const Wide& value, Pair pair) {
  Assembler& code = *value.low.code;
  return code.binary(value.low, value.high, [&](const Xmm& d, const Xmm& x, const Operand& y) {
    pair == Pair::first ? code.vpunpckldq(d, x, y) : code.vpunpckhdq(d, x, y);
  });
}

// Of the doubles that `compute(pair)` gives.
template <class Compute>
Wide planes_of(Compute compute) {
  Vector first = compute(Pair::first), last = compute(Pair::last);
  Assembler& code = *first.code;
  const auto words = [&code](u8 which) {
    return [&code, which](const Xmm& d, const Xmm& x, const Operand& y) { code.vshufps(d, x, y, which); };
  };
  Vector low = code.binary(first, last, words(kEvenWords));
  return {std::move(low), code.binary(std::move(first), std::move(last), words(kOddWords))};
}

Vector sum_of(Vector a, Vector b) {
  Assembler& code = *a.code;
  return code.binary(std::move(a), std::move(b),
                     [&](const Xmm& d, const Xmm& x, const Operand& y) { code.vaddpd(d, x, y); });
}

// The tested values must be in registers.
Vector choose_if_nan(Vector tested, Vector also_tested, Vector if_nan, Vector otherwise) {
  constexpr u8 kIsUnordered = 3;
  Assembler& code = *tested.code;
  Mask is_nan = code.fresh_mask();
  const Xmm x = code.register_of(tested), y = code.register_of(also_tested);
  if (code.has_avx512) {
    code.vcmppd(Assembler::register_of(is_nan), x, y, kIsUnordered);
  } else {
    code.vcmppd(code.register_of(is_nan.bits), x, y, kIsUnordered);
  }
  tested = also_tested = Vector{};
  return code.binary(std::move(otherwise), std::move(if_nan), [&](const Xmm& d, const Xmm& no, const Operand& yes) {
    code.has_avx512 ? code.vblendmpd(d | Assembler::register_of(is_nan), no, yes)
                    : code.vblendvpd(d, no, yes, code.register_of(is_nan.bits));
  });
}

Xmm lower_half(const Assembler& code, const Xmm& whole) {
  return code.has_avx512 ? Xmm(Xbyak::Ymm(whole.getIdx())) : Xmm(whole.getIdx());
}

// Between the lanes' own order, and that of all the first pairs followed by all the last.
Vector sort_pairs(Vector a, bool undoes) {
  Assembler& code = *a.code;
  Assembler::Words places{};
  for (u32 lane = 0; lane < code.lanes; ++lane) {
    const u32 sorted = lane / 2 % 2 * (code.lanes / 2) + lane / 4 * 2 + lane % 2;
    places[undoes ? lane : sorted] = undoes ? sorted : lane;
  }
  return pick_from_vector(code.constant(places), std::move(a));
}

}  // namespace

Wide add_doubles(const Wide& a, const Wide& b) {
  return planes_of([&](Pair pair) { return sum_of(doubles_of(b, pair), doubles_of(a, pair)); });
}

Wide subtract_doubles(const Wide& a, const Wide& b) {
  Assembler& code = *a.low.code;
  return planes_of([&](Pair pair) {
    Vector taken = doubles_of(b, pair);
    Vector from = choose_if_nan(taken, taken, taken, doubles_of(a, pair));
    return code.binary(std::move(from), std::move(taken),
                       [&](const Xmm& d, const Xmm& x, const Operand& y) { code.vsubpd(d, x, y); });
  });
}

Wide multiply_doubles(const Wide& a, const Wide& b) {
  Assembler& code = *a.low.code;
  return planes_of([&](Pair pair) {
    return code.binary(doubles_of(b, pair), doubles_of(a, pair),
                       [&](const Xmm& d, const Xmm& x, const Operand& y) { code.vmulpd(d, x, y); });
  });
}

// The card prefers B's NaN, then C's, then A's.
Wide multiply_add_doubles(const Wide& a, const Wide& b, const Wide& c) {
  Assembler& code = *a.low.code;
  return planes_of([&](Pair pair) {
    Vector x = doubles_of(a, pair), y = doubles_of(b, pair), sum = doubles_of(c, pair);
    Vector other = choose_if_nan(sum, sum, sum, x);
    code.vfmadd231pd(code.register_of(sum), code.register_of(x), code.register_of(y));
    x = Vector{};
    Vector nan = sum_of(y, other);
    return choose_if_nan(std::move(y), std::move(other), std::move(nan), std::move(sum));
  });
}

Wide double_of_float(Vector a) {
  Assembler& code = *a.code;
  const Vector sorted = sort_pairs(std::move(a), false);
  return planes_of([&](Pair pair) {
    return code.unary(sorted, [&](const Xmm& d, const Xmm& x) {
      if (pair == Pair::first) return code.vcvtps2pd(d, lower_half(code, x));
      code.has_avx512 ? code.vextractf64x4(lower_half(code, d), Xbyak::Zmm(x.getIdx()), 1)
                      : code.vextractf128(lower_half(code, d), Xbyak::Ymm(x.getIdx()), 1);
      code.vcvtps2pd(d, lower_half(code, d));
    });
  });
}

Vector float_of_double(const Wide& a) {
  Assembler& code = *a.low.code;
  const auto narrowed = [&](Pair pair) {
    return code.unary(doubles_of(a, pair), [&](const Xmm& d, const Xmm& x) { code.vcvtpd2ps(lower_half(code, d), x); });
  };
  Vector first = narrowed(Pair::first), last = narrowed(Pair::last);
  const int whole = code.register_of(first).getIdx();
  const Xmm upper = lower_half(code, code.register_of(last));
  code.has_avx512 ? code.vinsertf64x4(Xbyak::Zmm(whole), Xbyak::Zmm(whole), upper, 1)
                  : code.vinsertf128(Xbyak::Ymm(whole), Xbyak::Ymm(whole), upper, 1);
  return sort_pairs(std::move(first), true);
}

}  // namespace warpsim::native
