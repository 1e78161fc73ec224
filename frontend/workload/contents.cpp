#include "frontend/workload/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "frontend/workload/element.h"
#include "sim/workers.h"

namespace warpsim {
namespace {

using ptx::Type;

constexpr size_t kPieceBytes = 2 << 20U;  // for a thread: a huge page of the host
static_assert(kPieceBytes % (kElementBlock * sizeof(u64)) == 0);

// The top 53 bits over 2^53, exactly. AVX2 cannot convert 64-bit integers, so 52 of them become a mantissa.
double unit_fraction(u64 random) {
  const double upper = std::bit_cast<double>(std::bit_cast<u64>(1.0) | random >> 12U) - 1;
  return upper + std::bit_cast<double>(-(random >> 11U & 1U) & std::bit_cast<u64>(0x1p-53));
}

// Apart from what is made of them, as one long chain of steps for each element would keep the host waiting.
[[gnu::always_inline]] inline void random_block(u64 seed, u64 first, u64* randoms) {
  u64 state = seed + first * kSplitMixStep;
  for (size_t i = 0; i < kElementBlock; ++i, state += kSplitMixStep) randoms[i] = splitmix64(state, 0);
}

WARPSIM_WIDEST_VECTORS void uniform_floats(u64 seed, u64 first, double low, double width, double* values) {
  alignas(64) u64 randoms[kElementBlock];
  random_block(seed, first, randoms);
  for (size_t i = 0; i < kElementBlock; ++i) values[i] = low + width * unit_fraction(randoms[i]);
}

// The host has no vectors that divide integers. A rough quotient leaves a rest, of either sign, that doubles hold
// exactly.
[[gnu::always_inline]] inline u64 rough_remainder(u64 number, s64 divisor, double reciprocal) {
  const double about = static_cast<double>(static_cast<s64>(number >> 1U)) * 2;
  return number - static_cast<u64>(static_cast<s64>(about * reciprocal)) * divisor;
}

[[gnu::always_inline]] inline u64 remainder(s64 rough, s64 divisor, double reciprocal) {
  const s64 rest = rough - static_cast<s64>(static_cast<double>(rough) * reciprocal) * divisor;
  return rest + (rest < 0 ? divisor : 0) - (rest >= divisor ? divisor : 0);
}

// A `width` of 0 stands for 2^64.
WARPSIM_WIDEST_VECTORS void uniform_integers(u64 seed, u64 first, u64 low, u64 width, u64* values) {
  random_block(seed, first, values);
  if ((width & (width - 1)) == 0) {
    for (size_t i = 0; i < kElementBlock; ++i) values[i] = low + (values[i] & (width - 1));
  } else if (width <= u64{1} << 32U) {
    const auto divisor = static_cast<s64>(width);
    const double reciprocal = 1 / static_cast<double>(width);
    for (size_t i = 0; i < kElementBlock; ++i) values[i] = rough_remainder(values[i], divisor, reciprocal);
    for (size_t i = 0; i < kElementBlock; ++i)
      values[i] = low + remainder(static_cast<s64>(values[i]), divisor, reciprocal);
  } else {
    for (size_t i = 0; i < kElementBlock; ++i) values[i] = low + values[i] % width;
  }
}

WARPSIM_WIDEST_VECTORS void floats_in_steps(double start, double step, u64 first, double* values) {
  const auto base = static_cast<double>(first);
  for (int i = 0; i < static_cast<int>(kElementBlock); ++i) values[i] = start + step * (base + i);
}

WARPSIM_WIDEST_VECTORS void integers_in_steps(u64 start, u64 step, u64 first, u64* values) {
  for (size_t i = 0; i < kElementBlock; ++i) values[i] = start + step * (first + i);
}

// Box and Muller's method: two random numbers make two elements.
void normal_floats(const Normal& normal, u64 first, double* values) {
  for (size_t i = 0; i < kElementBlock; i += 2) {
    const double radius = std::sqrt(-2 * std::log(1 - unit_fraction(splitmix64(normal.seed, first + i))));
    const double angle = 2 * std::numbers::pi * unit_fraction(splitmix64(normal.seed, first + i + 1));
    values[i] = normal.mean + normal.deviation * (radius * std::cos(angle));
    values[i + 1] = normal.mean + normal.deviation * (radius * std::sin(angle));
  }
}

class Generator {
 public:
  Generator(Type type, std::span<u8> elements, u32 jobs)
      : type_(type), width_(bytes_of(type)), elements_(elements), workers_(jobs) {}

  void operator()(const Fill& fill) {
    u64 values[kElementBlock];
    std::ranges::fill(values, fill.bits);
    by_blocks([&](u64 /*first*/, u8* block) { store_integers(type_, values, block); });
  }

  void operator()(const Iota& iota) {
    if (is_float(type_))
      return floats(
          [&](u64 first, double* values) { floats_in_steps(iota.start.real, iota.step.real, first, values); });
    const auto start = static_cast<u64>(*iota.start.whole), step = static_cast<u64>(*iota.step.whole);
    integers([&](u64 first, u64* values) { integers_in_steps(start, step, first, values); });
  }

  void operator()(const Uniform& range) {
    if (is_float(type_)) {
      return floats([&](u64 first, double* values) {
        uniform_floats(range.seed, first, range.low.real, range.high.real - range.low.real, values);
      });
    }
    const auto low = static_cast<u64>(*range.low.whole), width = static_cast<u64>(*range.high.whole) - low;
    integers([&](u64 first, u64* values) { uniform_integers(range.seed, first, low, width, values); });
  }

  void operator()(const Normal& normal) {
    floats([&](u64 first, double* values) { normal_floats(normal, first, values); });
  }

  void operator()(const Values& values) { std::ranges::copy(values.bytes, elements_.begin()); }

  void operator()(const FileContents& contents) {
    const ArrayFile& file = contents.file;
    if (!contents.convert) return read_array(file, elements_);
    std::vector<u8> stored(file.bytes());
    read_array(file, stored);
    u64 index = 0;
    try {
      for (; index < file.count; ++index) {
        const u64 bits = element_bits(type_, element_value(file.type, stored, index));
        std::memcpy(&elements_[index * width_], &bits, width_);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("element {} of '{}': {}", index, file.path, error.cause()));
    }
  }

 private:
  // `write` always fills a whole block, so the last one is made aside.
  template <class Write>
  void by_blocks(Write write) {
    const size_t block_bytes = kElementBlock * width_;
    const size_t at = elements_.size() / block_bytes * block_bytes;
    workers_.for_each(ceil_div(at, kPieceBytes), true, [&](size_t piece, u32 /*worker*/) {
      for (size_t byte = piece * kPieceBytes; byte < std::min(at, (piece + 1) * kPieceBytes); byte += block_bytes)
        write(byte / width_, &elements_[byte]);
    });
    u8 last[kElementBlock * sizeof(u64)];
    write(at / width_, last);
    std::copy_n(last, elements_.size() - at, elements_.data() + at);
  }

  template <class Make>
  void floats(Make make) {
    by_blocks([&](u64 first, u8* block) {
      alignas(64) double values[kElementBlock];
      make(first, values);
      store_floats(type_, values, block);
    });
  }

  template <class Make>
  void integers(Make make) {
    by_blocks([&](u64 first, u8* block) {
      alignas(64) u64 values[kElementBlock];
      make(first, values);
      store_integers(type_, values, block);
    });
  }

  Type type_;
  size_t width_;
  std::span<u8> elements_;
  Workers workers_;
};

}  // namespace

std::optional<u8> repeated_byte(const Contents& contents, Type type) {
  const auto* fill = std::get_if<Fill>(&contents);
  if (fill == nullptr) return std::nullopt;
  const auto byte = static_cast<u8>(fill->bits);
  const u64 repeated = byte * 0x0101010101010101U >> (64 - bits_of(type));
  return repeated == fill->bits ? std::optional(byte) : std::nullopt;
}

void generate(const Contents& contents, Type type, std::span<u8> elements, u32 jobs) {
  std::visit(Generator(type, elements, jobs), contents);
}

}  // namespace warpsim
