// The tile arithmetic on vectors. Sums stay in the registers' own layout: every four lanes share a row of A, which is a
// shuffle within 128 bits, and all rows share four columns of B, which is a repeating load.
#include <array>

#include "isa/ops/float_formats.h"
#include "isa/simd/hot_forms.h"
#include "isa/simd/targets.h"
#include "isa/simd/tile_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/tile_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpsim::HWY_NAMESPACE {
namespace {

#if WARPSIM_VECTOR_TARGET

namespace hn = hwy::HWY_NAMESPACE;
using ptx::Type;

constexpr hn::ScalableTag<s32> kInts;
constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<s16> kShorts;
using Ints = hn::Vec<decltype(kInts)>;
using Floats = hn::Vec<decltype(kFloats)>;
using Shorts = hn::Vec<decltype(kShorts)>;
constexpr u32 kStep = hn::MaxLanes(kInts);

// Exponents that stand for zero, and for infinity or NaN. Any sum with either lies far from those of other values.
constexpr s16 kZeroExponent = -2000, kSpecialExponent = 8000;

HWY_INLINE Ints splat(u32 bits) { return Set(kInts, static_cast<s32>(bits)); }
HWY_INLINE Ints load(const Row& row, u32 lane) { return Load(kInts, reinterpret_cast<const s32*>(&row[lane])); }
HWY_INLINE Ints repeat(const Row& row, u32 lane) { return LoadDup128(kInts, reinterpret_cast<const s32*>(&row[lane])); }
template <class Vector>
HWY_INLINE void store(Vector vector, Row& row, u32 lane) {
  Store(BitCast(kInts, vector), kInts, reinterpret_cast<s32*>(&row[lane]));
}

// Toward zero. ConvertTo would spend three more instructions on values out of range, which nothing here keeps.
HWY_INLINE Ints truncate(Floats value) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_maskz_cvttps_epi32(0xffff, value.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(value.raw)};
#else
  return ConvertTo(kInts, value);
#endif
}

// Eight rows of A, or the columns of B: a row of values for each field of each register.
struct Operand {
  std::array<Row, kMaxTileDepth * 8> values;
  std::array<Row, kMaxTileDepth * 2> exponents;  // two to a lane
  u32 value_count = 0;
  u32 exponent_count = 0;
};

// The same, wherever it is kept.
struct OperandView {
  const Row* values;
  const Row* exponents;
  u32 value_count;
  u32 exponent_count;
};

// A finite value in the top bits, with nothing below its own.
template <FloatFormat kFormat>
HWY_INLINE Floats widen(Ints bits) {
  if constexpr (kFormat.exponent_bits == kF32.exponent_bits) {
    return BitCast(kFloats, bits);
  } else {
    const Ints magnitude = hn::ShiftRight<kF32.exponent_bits - kFormat.exponent_bits>(And(bits, splat(0x7fff'ffff)));
    const Floats normal = BitCast(kFloats, Add(magnitude, splat((kF32.bias() - kFormat.bias()) << 23U)));
    const Floats subnormal = MulSub(normal, Set(kFloats, 2), BitCast(kFloats, splat((128 - kFormat.bias()) << 23U)));
    return BitCast(kFloats, OrAnd(BitCast(kInts, Min(normal, subnormal)), bits, splat(0x8000'0000)));
  }
}

HWY_INLINE Floats widen_low_half(Ints bits) {
  const auto halves = TruncateTo(hn::Rebind<u16, decltype(kInts)>(), BitCast(hn::ScalableTag<u32>(), bits));
  return PromoteTo(kFloats, BitCast(hn::Rebind<hwy::float16_t, decltype(kInts)>(), halves));
}

// Of the values at the top of each half of a lane.
template <FloatFormat kFormat>
HWY_INLINE Shorts exponents_of(Ints pair) {
  constexpr u32 kPadding = 15 - kFormat.exponent_bits - kFormat.mantissa_bits;
  const Shorts magnitude = And(BitCast(kShorts, pair), Set(kShorts, 0x7fff));
  const Shorts field = Max(hn::ShiftRight<15 - kFormat.exponent_bits>(magnitude), Set(kShorts, 1));
  const Shorts exponent =
      IfThenElse(Eq(magnitude, Zero(kShorts)), Set(kShorts, kZeroExponent), Sub(field, Set(kShorts, kFormat.bias())));
  return IfThenElse(Gt(magnitude, Set(kShorts, kFormat.largest() << kPadding)), Set(kShorts, kSpecialExponent),
                    exponent);
}

template <FloatFormat kFormat>
HWY_INLINE void decode_pair(Ints pair, Operand& operand, u32 index, u32 lane) {
  store(exponents_of<kFormat>(pair), operand.exponents[index], lane);
  if constexpr (kFormat.exponent_bits == kF16.exponent_bits) {
    store(widen_low_half(pair), operand.values[2 * index], lane);
    return store(widen_low_half(hn::ShiftRight<16>(pair)), operand.values[2 * index + 1], lane);
  }
  store(widen<kFormat>(hn::ShiftLeft<16>(pair)), operand.values[2 * index], lane);
  store(widen<kFormat>(And(pair, splat(0xffff'0000))), operand.values[2 * index + 1], lane);
}

template <FloatFormat kFormat>
void append_floats(const Row& words, bool negate, Operand& operand) {
  constexpr u32 kFields = 32 / std::bit_ceil(kFormat.exponent_bits + kFormat.mantissa_bits + 1);
  const Ints signs = splat(!negate ? 0 : kFields == 1 ? 0x8000'0000 : kFields == 2 ? 0x8000'8000 : 0x8080'8080);
  const u32 index = operand.exponent_count;
  for (u32 lane = 0; lane < kWarpSize; lane += kStep) {
    const Ints word = Xor(load(words, lane), signs);
    if constexpr (kFields == 1) {
      // As a bf16 that is zero, finite or special when the tf32 is.
      const Ints sticky = hn::ShiftLeft<16>(Min(And(word, splat(0xe000)), splat(1)));
      store(exponents_of<kBf16>(OrAnd(sticky, word, splat(0xffff'0000))), operand.exponents[index], lane);
      store(And(word, splat(0xffff'e000)), operand.values[index], lane);
    } else if constexpr (kFields == 2) {
      decode_pair<kFormat>(word, operand, index, lane);
    } else {
      decode_pair<kFormat>(And(hn::ShiftLeft<8>(word), splat(0xff00'ff00)), operand, index, lane);
      decode_pair<kFormat>(And(word, splat(0xff00'ff00)), operand, index + 1, lane);
    }
  }
  operand.value_count += kFields;
  operand.exponent_count += (kFields + 1) / 2;
}

// As floats, which hold every sum of a tile's products exactly.
void append_integers(const Row& words, Type type, Operand& operand) {
  const int bits = type == Type::s8 || type == Type::u8 ? 8 : 4;
  const Ints mask = splat(type == Type::s8 || type == Type::s4 ? ~0U : (1U << bits) - 1);
  for (int above = 0; above < 32; above += bits, ++operand.value_count) {
    for (u32 lane = 0; lane < kWarpSize; lane += kStep) {
      const Ints field = And(ShiftRightSame(ShiftLeftSame(load(words, lane), above), 32 - bits), mask);
      store(ConvertTo(kFloats, field), operand.values[operand.value_count], lane);
    }
  }
}

HWY_INLINE void append(const Row& words, Type type, bool negate, Operand& operand) {
  switch (type) {
    case Type::f16: return append_floats<kF16>(words, negate, operand);
    case Type::bf16: return append_floats<kBf16>(words, negate, operand);
    case Type::tf32: return append_floats<kTf32>(words, negate, operand);
    case Type::e4m3: return append_floats<kE4m3>(words, negate, operand);
    case Type::e5m2: return append_floats<kE5m2>(words, negate, operand);
    default: return append_integers(words, type, operand);
  }
}

void decode_a(const TileProduct& product, const Row* const* registers, std::array<Operand, 2>& a) {
  for (u32 i = 0; i < 2U * product.depth; ++i) append(*registers[i], product.a, product.negate, a[i % 2]);
}

// Afterwards lane 8w + 4j + t holds word w of column 2t + j.
void decode_b(const TileProduct& product, const Row* const* registers, Operand& b) {
  constexpr hn::CappedTag<u32, 8> kWords;
  constexpr hn::Repartition<u64, decltype(kWords)> kPairs;
  std::array<Row, kMaxTileDepth> turned;
  for (u32 i = 0; i < product.depth; ++i) {
    for (u32 lane = 0; lane < 8; lane += Lanes(kWords)) {
      const u32* const from = &(*registers[i])[lane];
      const auto t0 = Load(kWords, from), t1 = Load(kWords, from + 8), t2 = Load(kWords, from + 16),
                 t3 = Load(kWords, from + 24);
      const auto low01 = BitCast(kPairs, InterleaveLower(kWords, t0, t1)),
                 low23 = BitCast(kPairs, InterleaveLower(kWords, t2, t3));
      const auto high01 = BitCast(kPairs, InterleaveUpper(kWords, t0, t1)),
                 high23 = BitCast(kPairs, InterleaveUpper(kWords, t2, t3));
      u32* const to = &turned[i][lane];
      Store(BitCast(kWords, InterleaveLower(kPairs, low01, low23)), kWords, to);
      Store(BitCast(kWords, InterleaveUpper(kPairs, low01, low23)), kWords, to + 8);
      Store(BitCast(kWords, InterleaveLower(kPairs, high01, high23)), kWords, to + 16);
      Store(BitCast(kWords, InterleaveUpper(kPairs, high01, high23)), kWords, to + 24);
    }
  }
  for (u32 i = 0; i < product.depth; ++i) append(turned[i], product.b, false, b);
}

// One vector for each register of D.
template <class Vector>
using Four = std::array<Vector, 4>;

template <int kWord, class Sums>
HWY_INLINE void visit_word(Ints upper, Ints lower, const Row& b, Sums& sums) {
  const Ints a0 = hn::Broadcast<kWord>(upper), a1 = hn::Broadcast<kWord>(lower);
  const Ints b0 = repeat(b, 8 * kWord), b1 = repeat(b, 8 * kWord + 4);
  sums.take(0, a0, b0);
  sums.take(1, a0, b1);
  sums.take(2, a1, b0);
  sums.take(3, a1, b1);
}

// Gives `sums` each pair of factors, with the register of D that it belongs to.
template <class Sums>
HWY_INLINE void visit_factors(const Row* upper, const Row* lower, const Row* b, u32 count, u32 lane, Sums& sums) {
  for (u32 i = 0; i < count; ++i) {
    const Ints a0 = load(upper[i], lane), a1 = load(lower[i], lane);
    visit_word<0>(a0, a1, b[i], sums);
    visit_word<1>(a0, a1, b[i], sums);
    visit_word<2>(a0, a1, b[i], sums);
    visit_word<3>(a0, a1, b[i], sums);
  }
}

struct LargestExponents {
  Four<Shorts> largest;
  HWY_INLINE void take(u32 i, Ints a, Ints b) {
    largest[i] = Max(largest[i], Add(BitCast(kShorts, a), BitCast(kShorts, b)));
  }
};

struct AlignedSums {
  Four<Floats> scale;
  Four<Ints> units;
  HWY_INLINE void take(u32 i, Ints a, Ints b) {
    units[i] = Add(units[i], truncate(Mul(Mul(BitCast(kFloats, a), BitCast(kFloats, b)), scale[i])));
  }
};

struct PlainSums {
  Four<Floats> sum;
  HWY_INLINE void take(u32 i, Ints a, Ints b) { sum[i] = MulAdd(BitCast(kFloats, a), BitCast(kFloats, b), sum[i]); }
};

struct Addend {
  Floats value;
  Ints exponent;
};

template <bool kHalves>
HWY_INLINE Addend read_c(const Row* const* c, u32 i, u32 lane) {
  if constexpr (kHalves) {
    const Ints pair = load(*c[i / 2], lane),
               bits = i % 2 == 0 ? hn::ShiftLeft<16>(pair) : And(pair, splat(0xffff'0000));
    return {widen<kF16>(bits), hn::ShiftRight<16>(BitCast(kInts, exponents_of<kF16>(bits)))};
  }
  const Ints bits = load(*c[i], lane), magnitude = And(bits, splat(0x7fff'ffff));
  const Ints exponent = Sub(hn::ShiftRight<23>(magnitude), splat(kF32.bias()));
  return {BitCast(kFloats, bits), IfThenElse(Eq(magnitude, Zero(kInts)), Set(kInts, kZeroExponent), exponent)};
}

HWY_INLINE Floats power_of_two(Ints exponent) {
  return BitCast(kFloats, hn::ShiftLeft<23>(Add(exponent, splat(kF32.bias()))));
}

// Toward zero; with `to_odd`, an inexact result has its last bit set, so that it can be rounded again.
HWY_INLINE Floats float_of_units(Ints units, Ints kept_bits, bool to_odd) {
#if HWY_TARGET == HWY_AVX3
  if (!to_odd) {
    const Floats cut{_mm512_maskz_cvt_roundepi32_ps(0xffff, units.raw, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC)};
    return And(cut, BitCast(kFloats, kept_bits));
  }
#endif
  const Ints magnitude = Abs(units);
  const Floats nearest = ConvertTo(kFloats, magnitude);
  const Ints back = truncate(nearest);
  Ints bits = And(Add(BitCast(kInts, nearest), BroadcastSignBit(Sub(magnitude, back))), kept_bits);
  if (to_odd) bits = Or(bits, IfThenZeroElse(Eq(magnitude, back), splat(1)));
  return BitCast(kFloats, OrAnd(bits, units, splat(0x8000'0000)));
}

HWY_INLINE Ints narrow_to_f16(Floats value) {
  constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalfFloats;
  const Ints bits = PromoteTo(kInts, BitCast(hn::Rebind<u16, decltype(kFloats)>(), DemoteTo(kHalfFloats, value)));
  return IfThenZeroElse(Eq(bits, splat(kF16.sign())), bits);
}

// False if some sum is special, or too large or small for floats to scale it exactly.
template <bool kHalves>
HWY_INLINE bool sum_floats(const TileProduct& product, const std::array<Operand, 2>& a, const OperandView& b,
                           const Row* const* c, Four<Row>& d) {
  constexpr s32 kExponentLimit = 100;
  constexpr u32 kMostUnits = (1U << 31U) - (1U << 27U);  // leaves room for C
  const Ints fraction_bits = splat(product.fraction_bits());
  const Ints kept_bits = splat(kHalves ? ~0U : ~0U << (kF32.mantissa_bits - product.sum_bits()));
  Ints trouble = Zero(kInts);  // in its sign
  for (u32 lane = 0; lane < kWarpSize; lane += kStep) {
    const Shorts none = Set(kShorts, kZeroExponent);
    LargestExponents exponents{{none, none, none, none}};
    visit_factors(a[0].exponents.data(), a[1].exponents.data(), b.exponents, b.exponent_count, lane, exponents);

    AlignedSums sums;
    Four<Ints> c_units;
    Four<Floats> unit;
#pragma GCC unroll 4
    for (u32 i = 0; i < 4; ++i) {
      const Shorts both =
          Max(exponents.largest[i], BitCast(kShorts, hn::ShiftLeft<16>(BitCast(kInts, exponents.largest[i]))));
      const Addend addend = read_c<kHalves>(c, i, lane);
      const Ints largest = Max(hn::ShiftRight<16>(BitCast(kInts, both)), addend.exponent);
      const Ints exponent = IfThenElseZero(Gt(largest, Set(kInts, kZeroExponent / 2)), largest);
      trouble = Or(trouble, Sub(splat(kExponentLimit), Abs(exponent)));
      sums.scale[i] = power_of_two(Sub(fraction_bits, exponent));
      unit[i] = power_of_two(Sub(exponent, fraction_bits));
      sums.units[i] = Zero(kInts);
      c_units[i] = truncate(Mul(addend.value, sums.scale[i]));
    }
    visit_factors(a[0].values.data(), a[1].values.data(), b.values, b.value_count, lane, sums);

    Four<Floats> results;
#pragma GCC unroll 4
    for (u32 i = 0; i < 4; ++i) {
      trouble = Or(trouble, Sub(splat(kMostUnits), Abs(sums.units[i])));
      results[i] = Mul(float_of_units(Add(sums.units[i], c_units[i]), kept_bits, kHalves), unit[i]);
      store(results[i], d[i], lane);
    }
    if constexpr (kHalves) {
      store(Or(narrow_to_f16(results[0]), hn::ShiftLeft<16>(narrow_to_f16(results[1]))), d[0], lane);
      store(Or(narrow_to_f16(results[2]), hn::ShiftLeft<16>(narrow_to_f16(results[3]))), d[1], lane);
    }
  }
  return AllFalse(kInts, Lt(trouble, Zero(kInts)));
}

void multiply_floats(const TileProduct& product, const Tiles& tiles) {
  std::array<Operand, 2> a;
  decode_a(product, tiles.a, a);
  std::vector<Row>* const kept = tiles.decoded_b;
  const bool is_decoded = kept != nullptr && !kept->empty();
  for (u32 i = 0; i < tiles.count; ++i) {
    const Tiles tile = tiles.only(product, i);
    Operand fresh;
    OperandView b{fresh.values.data(), fresh.exponents.data(), a[0].value_count, a[0].exponent_count};
    if (is_decoded) {
      b.values = kept->data() + i * (b.value_count + b.exponent_count);
      b.exponents = b.values + b.value_count;
    } else {
      decode_b(product, tile.b, fresh);
    }
    if (kept != nullptr && !is_decoded) {
      kept->insert(kept->end(), b.values, b.values + b.value_count);
      kept->insert(kept->end(), b.exponents, b.exponents + b.exponent_count);
    }
    Four<Row> d;
    if (!(product.half_d ? sum_floats<true>(product, a, b, tile.c, d) : sum_floats<false>(product, a, b, tile.c, d))) {
      scalar_tile_kernels().multiply_floats(product, tile);
      continue;
    }
    for (u32 r = 0; r < product.d_registers(); ++r) {
      for (u32 lane = 0; lane < kWarpSize; lane += kStep) store(load(d[r], lane), *tile.d[r], lane);
    }
  }
}

void multiply_integers(const TileProduct& product, const Tiles& tiles) {
  std::array<Operand, 2> a;
  decode_a(product, tiles.a, a);
  for (u32 i = 0; i < tiles.count; ++i) {
    const Tiles tile = tiles.only(product, i);
    Operand b;
    decode_b(product, tile.b, b);
    for (u32 lane = 0; lane < kWarpSize; lane += kStep) {
      PlainSums sums{{Zero(kFloats), Zero(kFloats), Zero(kFloats), Zero(kFloats)}};
      visit_factors(a[0].values.data(), a[1].values.data(), b.values.data(), b.value_count, lane, sums);
#pragma GCC unroll 4
      for (u32 r = 0; r < 4; ++r) {
        const Ints c = load(*tile.c[r], lane), products = truncate(sums.sum[r]), sum = Add(c, products);
        const auto overflows = Lt(And(Xor(sum, c), Xor(sum, products)), Zero(kInts));
        const Ints limit = Xor(BroadcastSignBit(c), splat(0x7fff'ffff));
        store(product.saturate ? IfThenElse(overflows, limit, sum) : sum, *tile.d[r], lane);
      }
    }
  }
}

void multiply_doubles(const double* a, const double* b, double* sums, u32 rows, u32 depth) {
  constexpr hn::CappedTag<double, 8> kDoubles;
  for (u32 i = 0; i < rows * 8; i += Lanes(kDoubles)) {
    auto sum = LoadU(kDoubles, sums + i);
    for (u32 k = 0; k < depth; ++k)
      sum = MulAdd(Set(kDoubles, a[i / 8 * depth + k]), LoadU(kDoubles, b + 8 * k + i % 8), sum);
    StoreU(sum, kDoubles, sums + i);
  }
}

void gather(const u8* base, const u32* offsets, u32 count, bool transposed, Row* const* registers) {
  constexpr hn::Full128<u16> kLine;
  using Lines = std::array<hn::Vec<decltype(kLine)>, 8>;
  for (u32 i = 0; i < count; ++i) {
    Lines lines;
#pragma GCC unroll 8
    for (u32 r = 0; r < 8; ++r) lines[r] = LoadU(kLine, reinterpret_cast<const u16*>(base + offsets[8 * i + r]));
    // Three perfect shuffles transpose eight lines.
    if (transposed) {
#pragma GCC unroll 3
      for (u32 round = 0; round < 3; ++round) {
        const Lines before = lines;
#pragma GCC unroll 4
        for (u32 r = 0; r < 4; ++r) {
          lines[2 * r] = InterleaveLower(kLine, before[r], before[r + 4]);
          lines[2 * r + 1] = InterleaveUpper(kLine, before[r], before[r + 4]);
        }
      }
    }
    constexpr hn::Full128<u32> kWords;
    Row& to = *registers[i];
#pragma GCC unroll 8
    for (u32 r = 0; r < 8; ++r) Store(BitCast(kWords, lines[r]), kWords, &to[4 * r]);
  }
}

const TileKernels* target_kernels() {
  static constexpr TileKernels kKernels{multiply_floats, multiply_integers, multiply_doubles, gather};
  return &kKernels;
}

#endif

}  // namespace
}  // namespace warpsim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim {

const TileKernels& tile_kernels() {
  static const TileKernels& fastest = []() -> const TileKernels& {
    const std::vector<const TileKernels*> supported = supported_tile_kernels();
    return supported.empty() ? scalar_tile_kernels() : *supported.front();
  }();
  return fastest;
}

std::vector<const TileKernels*> supported_tile_kernels() {
  std::vector<const TileKernels*> supported;
  for (const simd::InstructionSet set : simd::instruction_sets()) {
    const TileKernels* (*const kernels)() = set == HWY_AVX3   ? HWY_CHOOSE_AVX3(target_kernels)
                                            : set == HWY_AVX2 ? HWY_CHOOSE_AVX2(target_kernels)
                                                              : HWY_CHOOSE_NEON(target_kernels);
    supported.push_back(kernels());
  }
  return supported;
}

}  // namespace warpsim
#endif
