#include "frontend/trace/digest.h"

#include <fmt/core.h>
#include <nettle/sha2.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "frontend/workload/element.h"

namespace warpsim {
namespace {

constexpr u64 kSamples = 256, kSampleSeed = 7;

struct Magnitudes {
  double sum = 0;  // of the finite ones
  bool all_finite = true;
};

Magnitudes magnitudes(ptx::Type type, std::span<const u8> elements) {
  // The wider sum keeps rounding far below any tolerance.
  long double sum = 0;
  bool all_finite = true;
  for (u64 i = 0, count = elements.size() / bytes_of(type); i < count; ++i) {
    const double value = element_value(type, elements, i).real;
    if (std::isfinite(value)) {
      sum += std::abs(value);
    } else {
      all_finite = false;
    }
  }
  return {static_cast<double>(sum), all_finite};
}

bool agrees(const Number& got, const Number& real, const Tolerance& tolerance) {
  if (!std::isfinite(real.real)) return got.real == real.real || (std::isnan(got.real) && std::isnan(real.real));
  if (got.form == Number::Form::integer && real.whole) {
    return std::abs(static_cast<double>(*got.whole - *real.whole)) <=
           tolerance.absolute + tolerance.relative * std::abs(real.real);
  }
  return std::abs(got.real - real.real) <= tolerance.absolute + tolerance.relative * std::abs(real.real);
}

// Two 64-bit integers that differ may be the same as doubles.
std::string shown(const Number& value) {
  return value.form == Number::Form::integer ? fmt::format("{}", *value.whole) : fmt::format("{}", value.real);
}

// In the order of the values, with neighbours 1 apart.
WideInt rank_of(ptx::Type type, const u8* element) {
  u64 bits = 0;
  std::memcpy(&bits, element, bytes_of(type));
  const u64 sign = u64{1} << (bits_of(type) - 1);
  if ((bits & sign) == 0 || !(is_float(type) || is_signed(type))) return bits;
  return is_float(type) ? -WideInt{bits ^ sign} : WideInt{bits ^ sign} - sign;
}

}  // namespace

std::string sha256_text(std::span<const u8> bytes) {
  sha256_ctx context{};
  std::array<u8, SHA256_DIGEST_SIZE> hash{};
  sha256_init(&context);
  sha256_update(&context, bytes.size(), bytes.data());
  sha256_digest(&context, hash.size(), hash.data());
  std::string text;
  for (const u8 byte : hash) text += fmt::format("{:02x}", byte);
  return text;
}

OutputDigest digest_output(const Workload& workload, const Output& output, std::span<const u8> elements) {
  const Buffer& buffer = workload.buffers[output.buffer];
  OutputDigest digest{buffer.name,      buffer.type,           buffer.count,
                      output.tolerance, sha256_text(elements), magnitudes(buffer.type, elements).sum};
  std::set<u64> indices;
  if (buffer.count > kSamples) {
    indices = {0, buffer.count - 1};
    for (u64 i = 0; i + 2 < kSamples; ++i) indices.insert(splitmix64(kSampleSeed, i) % buffer.count);
  } else {
    for (u64 i = 0; i < buffer.count; ++i) indices.insert(i);
  }
  digest.index.assign(indices.begin(), indices.end());
  for (const u64 index : indices) digest.value.push_back(element_value(buffer.type, elements, index));
  return digest;
}

std::string find_mismatch(const OutputDigest& real, ptx::Type type, std::span<const u8> elements) {
  const u64 count = elements.size() / bytes_of(type);
  if (type != real.type || count != real.count) {
    return fmt::format("it is {}[{}], and the trace's is {}[{}]", name_of(type), count, name_of(real.type), real.count);
  }
  if (sha256_text(elements) == real.sha256) return {};
  const Tolerance tolerance = real.tolerance.value_or(Tolerance{});
  for (size_t i = 0; i < real.index.size(); ++i) {
    const Number got = element_value(type, elements, real.index[i]);
    if (!agrees(got, real.value[i], tolerance)) {
      return fmt::format("[{}] is {}, not {}", real.index[i], shown(got), shown(real.value[i]));
    }
  }
  if (!real.tolerance) return "its bits differ, outside the sampled elements";
  const Magnitudes found = magnitudes(type, elements);
  if (!found.all_finite && std::ranges::all_of(real.value, [](const Number& v) { return std::isfinite(v.real); })) {
    return "it holds NaN or infinity";
  }
  constexpr double kSummation = 1e-9;
  const double bound =
      tolerance.absolute * static_cast<double>(count) + (tolerance.relative + kSummation) * real.abs_sum;
  if (std::abs(found.sum - real.abs_sum) <= bound) return {};
  return fmt::format("the sum of its magnitudes is {}, not {}", found.sum, real.abs_sum);
}

u64 largest_ulps(ptx::Type type, std::span<const u8> first, std::span<const u8> second) {
  const u64 width = bytes_of(type);
  u64 largest = 0;
  for (u64 i = 0; i < first.size() / width; ++i) {
    if (std::memcmp(&first[i * width], &second[i * width], width) == 0) continue;
    if (std::isnan(element_value(type, first, i).real) || std::isnan(element_value(type, second, i).real)) continue;
    const WideInt distance = rank_of(type, &first[i * width]) - rank_of(type, &second[i * width]);
    largest = std::max(largest, static_cast<u64>(distance < 0 ? -distance : distance));
  }
  return largest;
}

}  // namespace warpsim
