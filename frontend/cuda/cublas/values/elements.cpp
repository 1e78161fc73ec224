#include "frontend/cuda/cublas/values/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "frontend/cuda/cublas/values/vector_code.h"
#include "isa/ops/float_formats.h"

namespace warpsim::cublas {
namespace {

template <class Stored, class T, class Convert>
void load_each(const u8* from, u32 count, T* to, Convert convert) {
  for (size_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, from + i * sizeof stored, sizeof stored);
    to[i] = static_cast<T>(convert(stored));
  }
}

template <class Stored, class T, class Convert>
void store_each(const T* from, u32 count, u8* to, Convert convert) {
  for (size_t i = 0; i < count; ++i) {
    const auto stored = static_cast<Stored>(convert(from[i]));
    std::memcpy(to + i * sizeof stored, &stored, sizeof stored);
  }
}

constexpr auto kSame = [](auto value) { return value; };

template <FloatFormat kFormat>
constexpr auto kBytesAsFloats = [] {
  std::array<float, 256> values{};
  for (u32 bits = 0; bits < values.size(); ++bits) values[bits] = widen_float(kFormat, bits);
  return values;
}();

double nearest_within(double value, double limit) {
  return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), -limit, limit - 1);
}

}  // namespace

template <class T>
void widen(Format format, const u8* from, u32 count, T* to) {
  switch (format) {
    case Format::f64: return load_each<double>(from, count, to, kSame);
    case Format::f32: return load_each<float>(from, count, to, kSame);
    case Format::s32: return load_each<s32>(from, count, to, kSame);
    case Format::s8: return load_each<s8>(from, count, to, kSame);
    case Format::e4m3: return load_each<u8>(from, count, to, [](u8 bits) { return kBytesAsFloats<kE4m3>[bits]; });
    case Format::e5m2: return load_each<u8>(from, count, to, [](u8 bits) { return kBytesAsFloats<kE5m2>[bits]; });
    case Format::f16:
    case Format::bf16: break;
  }
  const auto convert = format == Format::f16 ? vector_code().widen_f16 : vector_code().widen_bf16;
  if constexpr (std::is_same_v<T, float>) {
    convert(from, count, to);
  } else {
    std::array<float, kLongestLine> floats;
    convert(from, count, floats.data());
    std::copy_n(floats.begin(), count, to);
  }
}

template <class T>
void narrow(Format format, const T* from, u32 count, u8* to) {
  const auto to_fp8 = [&](const FloatFormat& fp8) {
    store_each<u8>(from, count, to, [&](T value) { return narrow_float(fp8, value, Rounding::nearest_even, true); });
  };
  switch (format) {
    case Format::f64: return store_each<double>(from, count, to, kSame);
    case Format::f32: return store_each<float>(from, count, to, kSame);
    case Format::s32:
      return store_each<s32>(from, count, to, [](T value) { return static_cast<s64>(nearest_within(value, 0x1p62)); });
    case Format::s8: return store_each<s8>(from, count, to, [](T value) { return nearest_within(value, 128); });
    case Format::e4m3: return to_fp8(kE4m3);
    case Format::e5m2: return to_fp8(kE5m2);
    case Format::f16:
    case Format::bf16: break;
  }
  const auto convert = format == Format::f16 ? vector_code().narrow_f16 : vector_code().narrow_bf16;
  if constexpr (std::is_same_v<T, float>) {
    convert(from, count, to);
  } else {
    std::array<float, kLongestLine> floats;
    std::copy_n(from, count, floats.begin());
    convert(floats.data(), count, to);
  }
}

template void widen(Format, const u8*, u32, float*);
template void widen(Format, const u8*, u32, double*);
template void narrow(Format, const float*, u32, u8*);
template void narrow(Format, const double*, u32, u8*);

}  // namespace warpsim::cublas
