#include "frontend/cuda/nccl/reduction.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/ops/float_formats.h"

namespace warpsim::nccl {
namespace {

constexpr u64 kBatch = 1024;  // elements, so that the sums stay in the host's cache

// How elements are stored, and what they are computed in.
template <class T>
struct Plain {
  using Stored = T;
  using Value = T;
  static T widen(T stored) { return stored; }
  static T narrow(T value) { return value; }
};

template <class Bits, const FloatFormat& kFormat>
struct Narrow {
  using Stored = Bits;
  using Value = float;
  static float widen(Bits stored) { return widen_float(kFormat, stored); }
  static Bits narrow(float value) {
    return static_cast<Bits>(narrow_float(kFormat, value, Rounding::nearest_even, sizeof(Bits) == 1));
  }
};

// Integers wrap.
template <class T, class Operation>
T wrapping(T a, T b, Operation operation) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(operation(static_cast<u64>(a), static_cast<u64>(b)));
  } else {
    return operation(a, b);
  }
}

template <class Format, class Combine>
void fold(Operator op, std::span<const Contribution> ranks, u64 count, u8* to, Combine combine) {
  using Stored = Format::Stored;
  using Value = Format::Value;
  constexpr bool kIsFloat = std::is_floating_point_v<Value>;
  std::array<Stored, kBatch> sums, next;
  for (u64 first = 0; first < count; first += kBatch) {
    const u64 batch = std::min(kBatch, count - first);
    for (const Contribution& rank : ranks) {
      auto& own = &rank == ranks.data() ? sums : next;
      std::memcpy(own.data(), rank.elements + first * sizeof(Stored), batch * sizeof(Stored));
      // Floats are averaged by scaling each first, which keeps the sum in range.
      if (op == Operator::scaled_sum || (op == Operator::average && kIsFloat)) {
        Stored scale = Format::narrow(Value{1} / static_cast<Value>(ranks.size()));
        if (op == Operator::scaled_sum) std::memcpy(&scale, &rank.scale, sizeof scale);
        for (u64 i = 0; i < batch; ++i)
          own[i] = Format::narrow(wrapping(Format::widen(own[i]), Format::widen(scale), std::multiplies{}));
      }
      if (&own == &sums) continue;
      for (u64 i = 0; i < batch; ++i) sums[i] = Format::narrow(combine(Format::widen(sums[i]), Format::widen(next[i])));
    }
    if (op == Operator::average && !kIsFloat) {
      for (u64 i = 0; i < batch; ++i) sums[i] = static_cast<Stored>(sums[i] / static_cast<Stored>(ranks.size()));
    }
    std::memcpy(to + first * sizeof(Stored), sums.data(), batch * sizeof(Stored));
  }
}

template <class Format>
void reduce_as(Operator op, std::span<const Contribution> ranks, u64 count, u8* to) {
  using T = Format::Value;
  const auto with = [&](auto combine) { fold<Format>(op, ranks, count, to, combine); };
  // As fmax and fmin do, these prefer a number to a NaN.
  switch (op) {
    case Operator::max: return with([](T a, T b) { return a < b || std::isnan(a) ? b : a; });
    case Operator::min: return with([](T a, T b) { return b < a || std::isnan(a) ? b : a; });
    case Operator::product: return with([](T a, T b) { return wrapping(a, b, std::multiplies{}); });
    default: return with([](T a, T b) { return wrapping(a, b, std::plus{}); });
  }
}

}  // namespace

void reduce(Type type, Operator op, std::span<const Contribution> ranks, u64 count, u8* to) {
  constexpr std::array kByType{
      reduce_as<Plain<s8>>,          reduce_as<Plain<u8>>,         reduce_as<Plain<s32>>,
      reduce_as<Plain<u32>>,         reduce_as<Plain<s64>>,        reduce_as<Plain<u64>>,
      reduce_as<Narrow<u16, kF16>>,  reduce_as<Plain<float>>,      reduce_as<Plain<double>>,
      reduce_as<Narrow<u16, kBf16>>, reduce_as<Narrow<u8, kE4m3>>, reduce_as<Narrow<u8, kE5m2>>};
  static_assert(kByType.size() == kTypeNames.size());
  kByType[static_cast<size_t>(type)](op, ranks, count, to);
}

}  // namespace warpsim::nccl
