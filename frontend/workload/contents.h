// What a buffer holds: before the first launch, or as expected after the last.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "frontend/workload/npy.h"
#include "support/number.h"

namespace warpsim {

struct Fill {
  u64 bits = 0;
};
struct Iota {
  Number start;
  Number step;
};
struct Uniform {
  Number low;
  Number high;
  u64 seed = 0;
};
struct Normal {
  double mean = 0;
  double deviation = 1;
  u64 seed = 0;
};
struct Values {
  std::vector<u8> bytes;
};
struct FileContents {
  ArrayFile file;
  bool convert = false;  // by value, to the buffer's type; or else the bits are taken as they are
};

using Contents = std::variant<Fill, Iota, Uniform, Normal, Values, FileContents>;

constexpr u64 kSplitMixStep = 0x9e3779b97f4a7c15;

// Output number `index`, from 0, of SplitMix64.
constexpr u64 splitmix64(u64 seed, u64 index) {
  u64 z = seed + (index + 1) * kSplitMixStep;
  z = (z ^ z >> 30U) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27U) * 0x94d049bb133111eb;
  return z ^ z >> 31U;
}

// The byte that the contents repeat, if they do: then a memset can make them.
std::optional<u8> repeated_byte(const Contents& contents, ptx::Type type);

// On `jobs` host threads; 0 means all cores.
void generate(const Contents& contents, ptx::Type type, std::span<u8> elements, u32 jobs = 1);

}  // namespace warpsim
