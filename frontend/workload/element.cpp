#include "frontend/workload/element.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "isa/ops/float_formats.h"

namespace warpsim {
namespace {

using ptx::Type;

static_assert(std::endian::native == std::endian::little, "buffers are copied to the GPU as they lie in host memory");

// narrow_float for one rounding, by masks instead of branches, so that a loop over it vectorises.
template <FloatFormat kFormat>
[[gnu::always_inline]] inline u32 narrow(double value) {
  constexpr u32 kDropped = 23 - kFormat.mantissa_bits, kRebias = static_cast<u32>(127 - kFormat.bias()) << 23U;
  constexpr u32 kInfinity = 0x7f800000, kOverflow = kFormat.largest() + (kFormat.sign() > 0x80 ? 1 : 0);
  // Adding a float whose last place is the least subnormal makes the host's adder do the rounding.
  constexpr u32 kAligner = kRebias + ((kDropped + 1) << 23U);
  const auto choose = [](bool condition, u32 yes, u32 no) { return no ^ ((yes ^ no) & (0U - u32{condition})); };

  const u32 bits = std::bit_cast<u32>(static_cast<float>(value)), magnitude = bits & 0x7fffffffU;
  const u32 subnormal = std::bit_cast<u32>(std::bit_cast<float>(magnitude) + std::bit_cast<float>(kAligner)) - kAligner;
  const u32 normal = (magnitude - kRebias + (1U << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1U)) >> kDropped;
  const u32 finite = choose(magnitude < kRebias + (1U << 23U), subnormal, std::min(normal, kOverflow));
  return choose(magnitude > kInfinity, kFormat.nan(), finite) | (bits >> 31U) * kFormat.sign();
}

template <class Stored, size_t kCount, class Value, class Convert>
[[gnu::always_inline]] inline void store(const Value* __restrict values, u8* __restrict elements, Convert convert) {
  for (size_t i = 0; i < kCount; ++i) {
    const auto stored = static_cast<Stored>(convert(values[i]));
    std::memcpy(elements + i * sizeof stored, &stored, sizeof stored);
  }
}

template <size_t kCount>
[[gnu::always_inline]] inline void store_as(Type type, const double* values, u8* elements) {
  switch (type) {
    case Type::f16: return store<u16, kCount>(values, elements, narrow<kF16>);
    case Type::bf16: return store<u16, kCount>(values, elements, narrow<kBf16>);
    case Type::e4m3: return store<u8, kCount>(values, elements, narrow<kE4m3>);
    case Type::e5m2: return store<u8, kCount>(values, elements, narrow<kE5m2>);
    case Type::f32: return store<float, kCount>(values, elements, std::identity{});
    default: return store<double, kCount>(values, elements, std::identity{});
  }
}

}  // namespace

const std::vector<std::string>& element_type_names() {
  static const std::vector<std::string> kNames{"u8",  "s8",  "u16",  "s16", "u32", "s32",  "u64",
                                               "s64", "f16", "bf16", "f32", "f64", "e4m3", "e5m2"};
  return kNames;
}

Type read_element_type(const Yaml& name) {
  return *ptx::type_named(element_type_names()[name.choice(element_type_names(), "type")]);
}

u64 element_bits(Type type, const Number& number) {
  u64 bits = 0;
  if (is_float(type)) {
    store_as<1>(type, &number.real, reinterpret_cast<u8*>(&bits));
    return bits;
  }
  const WideInt values = WideInt{1} << bits_of(type);
  if (!number.whole || *number.whole >= values || *number.whole < -values / 2) {
    throw InputError(fmt::format("{} does not fit the integer type {}", number.real, name_of(type)));
  }
  return static_cast<u64>(*number.whole & (values - 1));
}

Number element_value(Type type, std::span<const u8> elements, u64 index) {
  u64 bits = 0;
  std::memcpy(&bits, &elements[index * bytes_of(type)], bytes_of(type));
  const u32 unused = 64 - bits_of(type);
  switch (type) {
    case Type::f16: return Number::of_real(widen_float(kF16, static_cast<u32>(bits)));
    case Type::bf16: return Number::of_real(widen_float(kBf16, static_cast<u32>(bits)));
    case Type::e4m3: return Number::of_real(widen_float(kE4m3, static_cast<u32>(bits)));
    case Type::e5m2: return Number::of_real(widen_float(kE5m2, static_cast<u32>(bits)));
    case Type::f32: return Number::of_real(std::bit_cast<float>(static_cast<u32>(bits)));
    case Type::f64: return Number::of_real(std::bit_cast<double>(bits));
    default: return Number::of_integer(is_signed(type) ? WideInt{static_cast<s64>(bits << unused) >> unused} : bits);
  }
}

WARPSIM_WIDEST_VECTORS void store_floats(Type type, const double* values, u8* elements) {
  store_as<kElementBlock>(type, values, elements);
}

WARPSIM_WIDEST_VECTORS void store_integers(Type type, const u64* values, u8* elements) {
  switch (bytes_of(type)) {
    case 1: return store<u8, kElementBlock>(values, elements, std::identity{});
    case 2: return store<u16, kElementBlock>(values, elements, std::identity{});
    case 4: return store<u32, kElementBlock>(values, elements, std::identity{});
    default: return store<u64, kElementBlock>(values, elements, std::identity{});
  }
}

}  // namespace warpsim
