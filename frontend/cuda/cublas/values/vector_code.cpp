// Plain loops here are vectorised by the compiler, once for each of Highway's targets.
#include "frontend/cuda/cublas/values/vector_code.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "isa/ops/float_formats.h"
#include "isa/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frontend/cuda/cublas/values/vector_code.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpsim::cublas::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if WARPSIM_VECTOR_TARGET
template <class T>
using Tag = hn::ScalableTag<T>;
template <class Vector>
HWY_INLINE Vector fused(Vector a, Vector b, Vector c) {
  return MulAdd(a, b, c);
}
#else
template <class T>
using Tag = hn::CappedTag<T, 1>;
template <class Vector>
HWY_INLINE Vector fused(Vector a, Vector b, Vector c) {
  return Set(hn::DFromV<Vector>(), std::fma(GetLane(a), GetLane(b), GetLane(c)));
}
#endif

// Two vectors by six columns of sums, with their factors, fill sixteen registers.
template <class T>
constexpr u32 kPanelRows = 2 * hn::MaxLanes(Tag<T>());
constexpr u32 kWidestStrip = 6;

template <class T, u32 kColumns>
void multiply_strip(const T* a, u32 panels, u32 depth, Block<T> b, T* sums) {
  constexpr Tag<T> kTag;
  constexpr u32 kLanes = kPanelRows<T> / 2;
  for (u32 panel = 0; panel < panels; ++panel, sums += kPanelRows<T>) {
    std::array<hn::Vec<Tag<T>>, kColumns> upper, lower;
    for (u32 j = 0; j < kColumns; ++j) upper[j] = lower[j] = Zero(kTag);
    for (u32 k = 0; k < depth; ++k, a += kPanelRows<T>) {
      const auto a_upper = LoadU(kTag, a), a_lower = LoadU(kTag, a + kLanes);
#pragma GCC unroll 6
      for (u32 j = 0; j < kColumns; ++j) {
        const auto factor = Set(kTag, b(k, j));
        upper[j] = fused(a_upper, factor, upper[j]);
        lower[j] = fused(a_lower, factor, lower[j]);
      }
    }
#pragma GCC unroll 6
    for (u32 j = 0; j < kColumns; ++j) {
      T* const column = sums + size_t{j} * panels * kPanelRows<T>;
      StoreU(Add(LoadU(kTag, column), upper[j]), kTag, column);
      StoreU(Add(LoadU(kTag, column + kLanes), lower[j]), kTag, column + kLanes);
    }
  }
}

template <class T>
void multiply(const T* a, u32 panels, u32 depth, Block<T> b, u32 columns, T* sums) {
  for (u32 j = 0; j < columns;) {
    const u32 left = columns - j, width = left >= kWidestStrip ? kWidestStrip : std::bit_floor(left);
    const auto strip = width == 1   ? multiply_strip<T, 1>
                       : width == 2 ? multiply_strip<T, 2>
                       : width == 4 ? multiply_strip<T, 4>
                                    : multiply_strip<T, kWidestStrip>;
    strip(a, panels, depth, {&b(0, j), b.row_step, b.column_step}, sums + size_t{j} * panels * kPanelRows<T>);
    j += width;
  }
}

template <class T>
void transpose(const T* rows, size_t row_step, u32 depth, T* panel) {
  size_t k = 0;
#if WARPSIM_VECTOR_TARGET
  constexpr hn::Full128<T> kTag;
  constexpr size_t kSide = hn::MaxLanes(kTag);
  for (; k + kSide <= depth; k += kSide) {
    for (size_t row = 0; row < kPanelRows<T>; row += kSide) {
      std::array<hn::Vec<decltype(kTag)>, kSide> lines;
      for (size_t i = 0; i < kSide; ++i) lines[i] = LoadU(kTag, rows + (row + i) * row_step + k);
      // Perfect shuffles, as many as the side has bits, transpose a square.
      for (size_t round = 1; round < kSide; round *= 2) {
        const auto before = lines;
        for (size_t i = 0; i < kSide / 2; ++i) {
          lines[2 * i] = InterleaveLower(kTag, before[i], before[i + kSide / 2]);
          lines[2 * i + 1] = InterleaveUpper(kTag, before[i], before[i + kSide / 2]);
        }
      }
      for (size_t i = 0; i < kSide; ++i) StoreU(lines[i], kTag, panel + (k + i) * kPanelRows<T> + row);
    }
  }
#endif
  for (; k < depth; ++k) {
    for (size_t row = 0; row < kPanelRows<T>; ++row) panel[k * kPanelRows<T> + row] = rows[row * row_step + k];
  }
}

HWY_INLINE u32 half_at(const u8* halves, size_t index) {
  u16 bits;
  std::memcpy(&bits, halves + 2 * index, 2);
  return bits;
}

HWY_INLINE void set_half(u8* halves, size_t index, u32 bits) {
  const auto half = static_cast<u16>(bits);
  std::memcpy(halves + 2 * index, &half, 2);
}

void widen_f16(const u8* from, u32 count, float* to) {
  size_t i = 0;
#if WARPSIM_VECTOR_TARGET
  constexpr Tag<float> kFloats;
  constexpr hn::Rebind<hwy::float16_t, Tag<float>> kHalves;
  for (; i + Lanes(kFloats) <= count; i += Lanes(kFloats)) {
    StoreU(PromoteTo(kFloats, LoadU(kHalves, reinterpret_cast<const hwy::float16_t*>(from) + i)), kFloats, to + i);
  }
#endif
  for (; i < count; ++i) to[i] = f16_to_float(half_at(from, i));
}

void narrow_f16(const float* from, u32 count, u8* to) {
  size_t i = 0;
#if WARPSIM_VECTOR_TARGET
  constexpr Tag<float> kFloats;
  constexpr hn::Rebind<hwy::float16_t, Tag<float>> kHalves;
  const auto nan = Set(kFloats, std::bit_cast<float>(kF32.nan()));
  for (; i + Lanes(kFloats) <= count; i += Lanes(kFloats)) {
    const auto values = LoadU(kFloats, from + i);
    StoreU(DemoteTo(kHalves, IfThenElse(IsNaN(values), nan, values)), kHalves,
           reinterpret_cast<hwy::float16_t*>(to) + i);
  }
#endif
  for (; i < count; ++i) set_half(to, i, float_to_f16(from[i]));
}

void widen_bf16(const u8* from, u32 count, float* to) {
  for (size_t i = 0; i < count; ++i) to[i] = std::bit_cast<float>(half_at(from, i) << 16U);
}

// Keeps a float's top bits, to nearest with ties to even.
template <u32 kDropped>
HWY_INLINE u32 rounded_bits(float value) {
  const auto bits = std::bit_cast<u32>(value);
  const bool is_nan = (bits & kF32.nan()) > kF32.largest() + 1;
  return (is_nan ? kF32.nan() : bits + (1U << (kDropped - 1)) - 1 + (bits >> kDropped & 1U)) >> kDropped;
}

void narrow_bf16(const float* from, u32 count, u8* to) {
  for (size_t i = 0; i < count; ++i) set_half(to, i, rounded_bits<16>(from[i]));
}

void round_to_tf32(float* values, u32 count) {
  for (size_t i = 0; i < count; ++i) values[i] = std::bit_cast<float>(rounded_bits<13>(values[i]) << 13U);
}

const VectorCode* target_code() {
  static constexpr VectorCode kCode{{kPanelRows<float>, transpose<float>, multiply<float>},
                                    {kPanelRows<double>, transpose<double>, multiply<double>},
                                    widen_f16,
                                    widen_bf16,
                                    narrow_f16,
                                    narrow_bf16,
                                    round_to_tf32};
  return &kCode;
}

}  // namespace
}  // namespace warpsim::cublas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim::cublas {

HWY_EXPORT(target_code);

const VectorCode& vector_code() {
  static const VectorCode& code = *HWY_DYNAMIC_DISPATCH(target_code)();
  return code;
}

}  // namespace warpsim::cublas
#endif
