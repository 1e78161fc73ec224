// The tile arithmetic one element at a time. It defines the results, and takes the cases that vector code leaves.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "isa/ops/float_formats.h"
#include "isa/simd/tile_kernels.h"

namespace warpsim {
namespace {

using ptx::Type;

constexpr u32 kRows = 16, kColumns = 8;
constexpr u32 kMaxTerms = kMaxTileDepth * 4 * 8;

// Calls `element(row, column, c)` for the bits of each element of D.
template <class Element>
void for_each_element(const TileProduct& product, const Tiles& tile, Element element) {
  std::array<Row, 4> d{};
  for (u32 row = 0; row < kRows; ++row) {
    for (u32 column = 0; column < kColumns; ++column) {
      const u32 lane = row % 8 * 4 + column / 2, h = row / 8, j = column % 2;
      const u32 bits = element(row, column, product.half_c ? (*tile.c[h])[lane] >> 16 * j : (*tile.c[2 * h + j])[lane]);
      d[product.half_d ? h : 2 * h + j][lane] |= product.half_d ? bits << 16 * j : bits;
    }
  }
  for (u32 i = 0; i < product.d_registers(); ++i) *tile.d[i] = d[i];
}

// The rows of A or the columns of B, each a list of decoded fields.
template <class Value, u32 kLines>
struct Lines {
  template <class Decode>
  Lines(const Row* const* registers, u32 depth, u32 bits, Decode decode) : length(depth * 128 / bits) {
    for (u32 line = 0; line < kLines; ++line) {
      for (u32 k = 0; k < length; ++k) {
        const u32 word = k * bits / 32;
        const Row& row = *registers[word / 4 * (kLines / 8) + line / 8];
        values[line][k] = decode(row[line % 8 * 4 + word % 4] >> (k * bits % 32) & ~0U >> (32 - bits));
      }
    }
  }
  u32 length;
  std::array<std::array<Value, kMaxTerms>, kLines> values;
};

// The hardware normalises neither a subnormal nor a product, so `exponent` may differ from the value's own.
struct Term {
  double value;
  s32 exponent;
};

Term term_of(FloatFormat format, u32 bits) {
  const auto field = static_cast<s32>((bits & format.nan()) >> format.mantissa_bits);
  return {widen_float(format, bits), std::max(field, 1) - format.bias()};
}

auto term_decoder(Type type) {
  return [type](u32 bits) {
    switch (type) {
      case Type::f16: return term_of(kF16, bits);
      case Type::bf16: return term_of(kBf16, bits);
      case Type::e4m3: return term_of(kE4m3, bits);
      case Type::e5m2: return term_of(kE5m2, bits);
      default: return term_of(kTf32, bits >> 13U);
    }
  };
}

double power_of_two(s32 exponent) { return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52U); }

u32 fused_sum(const TileProduct& product, const Term* terms, u32 count) {
  constexpr s32 kLeastAlignment = -133;
  const FloatFormat format = product.half_d ? kF16 : kF32;
  double plain = 0;
  s32 largest = kLeastAlignment;
  for (u32 i = 0; i < count; ++i) {
    plain += terms[i].value;
    if (terms[i].value != 0) largest = std::max(largest, terms[i].exponent);
  }
  if (!std::isfinite(plain)) return narrow_float(format, plain);

  const s32 unit = largest - static_cast<s32>(product.fraction_bits());
  s64 units = 0;
  for (u32 i = 0; i < count; ++i) units += static_cast<s64>(terms[i].value * power_of_two(-unit));
  const double sum = static_cast<double>(units) * power_of_two(unit);
  // Though it rounds toward zero, the sum overflows to infinity.
  const bool to_nearest = product.half_d || std::abs(sum) >= 0x1p128;
  const u32 bits = narrow_float(format, sum, to_nearest ? Rounding::nearest_even : Rounding::toward_zero);
  if (bits == format.sign()) return 0;
  return product.half_d ? bits : bits & ~0U << (kF32.mantissa_bits - product.sum_bits());
}

void multiply_floats(const TileProduct& product, const Tiles& tiles) {
  const u32 bits = ptx::bits_of(product.a);
  const Lines<Term, kRows> a(tiles.a, product.depth, bits, term_decoder(product.a));
  std::optional<Lines<bool, kRows>> present;
  if (tiles.present != nullptr)
    present.emplace(tiles.present, product.depth, bits, [](u32 field) { return field != 0; });
  for (u32 i = 0; i < tiles.count; ++i) {
    const Tiles tile = tiles.only(product, i);
    const Lines<Term, kColumns> b(tile.b, product.depth, bits, term_decoder(product.b));
    for_each_element(product, tile, [&](u32 row, u32 column, u32 c) {
      std::array<Term, kMaxTerms + 1> terms;
      for (u32 k = 0; k < a.length; ++k) {
        const Term &x = a.values[row][k], &y = b.values[column][k];
        terms[k] = {(product.negate ? -x.value : x.value) * y.value, x.exponent + y.exponent};
        if (present && !present->values[row][k]) terms[k].value = 0;
      }
      terms[a.length] = term_of(product.half_c ? kF16 : kF32, c);
      return fused_sum(product, terms.data(), a.length + 1);
    });
  }
}

auto integer_decoder(Type type) {
  const u32 sign = ptx::is_signed(type) ? 1U << (ptx::bits_of(type) - 1) : 0;
  return [sign](u32 bits) { return static_cast<s32>((bits ^ sign) - sign); };
}

void multiply_integers(const TileProduct& product, const Tiles& tiles) {
  using Limits = std::numeric_limits<s32>;
  const u32 bits = ptx::bits_of(product.a);
  const Lines<s32, kRows> a(tiles.a, product.depth, bits, integer_decoder(product.a));
  for (u32 i = 0; i < tiles.count; ++i) {
    const Tiles tile = tiles.only(product, i);
    const Lines<s32, kColumns> b(tile.b, product.depth, bits, integer_decoder(product.b));
    for_each_element(product, tile, [&](u32 row, u32 column, u32 c) {
      s64 sum = static_cast<s32>(c);
      for (u32 k = 0; k < a.length; ++k) sum += a.values[row][k] * b.values[column][k];
      return static_cast<u32>(product.saturate ? std::clamp<s64>(sum, Limits::min(), Limits::max()) : sum);
    });
  }
}

void multiply_bits(const TileProduct& product, const Tiles& tiles) {
  const auto whole = [](u32 word) { return word; };
  const Lines<u32, kRows> a(tiles.a, product.depth, 32, whole);
  for (u32 i = 0; i < tiles.count; ++i) {
    const Tiles tile = tiles.only(product, i);
    const Lines<u32, kColumns> b(tile.b, product.depth, 32, whole);
    for_each_element(product, tile, [&](u32 row, u32 column, u32 sum) {
      for (u32 k = 0; k < a.length; ++k) {
        const u32 x = a.values[row][k], y = b.values[column][k];
        sum += std::popcount(product.exclusive ? x ^ y : x & y);
      }
      return sum;
    });
  }
}

void multiply_doubles(const double* a, const double* b, double* sums, u32 rows, u32 depth) {
  for (u32 i = 0; i < rows * kColumns; ++i) {
    for (u32 k = 0; k < depth; ++k)
      sums[i] = std::fma(a[i / kColumns * depth + k], b[k * kColumns + i % kColumns], sums[i]);
  }
}

void gather(const u8* base, const u32* offsets, u32 count, bool transposed, Row* const* registers) {
  for (u32 i = 0; i < count; ++i) {
    std::array<u16, 64> matrix;
    for (u32 e = 0; e < matrix.size(); ++e) {
      const u32 row = transposed ? e % 8 : e / 8, column = transposed ? e / 8 : e % 8;
      std::memcpy(&matrix[e], base + offsets[8 * i + row] + 2 * column, 2);
    }
    *registers[i] = std::bit_cast<Row>(matrix);
  }
}

}  // namespace

const TileKernels& scalar_tile_kernels() {
  static constexpr TileKernels kKernels{multiply_floats, multiply_integers, multiply_doubles, gather};
  return kKernels;
}

void multiply_tiles(const TileProduct& product, const Tiles& tiles) {
  if (ptx::is_float(product.a)) return tile_kernels().multiply_floats(product, tiles);
  if (product.a == Type::b1) return multiply_bits(product, tiles);
  tile_kernels().multiply_integers(product, tiles);
}

Row transposed_matrix(const Row& matrix) {
  static constexpr std::array<u32, 8> kOffsets{0, 16, 32, 48, 64, 80, 96, 112};
  Row result;
  Row* const to = &result;
  tile_kernels().gather(reinterpret_cast<const u8*>(&matrix), kOffsets.data(), 1, true, &to);
  return result;
}

}  // namespace warpsim
