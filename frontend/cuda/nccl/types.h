// The types of NCCL's calls, with the numbers and layouts that its manual and its header of version 2.28 give them.
#pragma once

#include <array>
#include <string>

#include "support/types.h"

namespace warpsim::nccl {

constexpr int kVersion = 22809;

enum Result : int {
  kSuccess,
  kUnhandledCudaError,
  kSystemError,
  kInternalError,
  kInvalidArgument,
  kInvalidUsage,
  kRemoteError,
  kInProgress,
};

// How a call fails.
struct Refusal {
  Result result;
  std::string cause;
};

inline void expect(bool holds, const std::string& otherwise, Result result = kInvalidArgument) {
  if (!holds) throw Refusal{result, otherwise};
}

enum class Type : u32 { s8, u8, s32, u32, s64, u64, f16, f32, f64, bf16, e4m3, e5m2 };
constexpr auto kTypeNames = std::to_array<const char*>({"int8", "uint8", "int32", "uint32", "int64", "uint64",
                                                        "float16", "float32", "float64", "bfloat16", "e4m3", "e5m2"});

constexpr u32 bytes_of(Type type) {
  return std::to_array<u32>({1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1})[static_cast<size_t>(type)];
}
constexpr bool is_float(Type type) { return type >= Type::f16; }

// Numbers from the last on are the program's own, each a sum of scaled inputs.
enum class Operator : u32 { sum, product, max, min, average, scaled_sum };

struct UniqueId {
  char bytes[128];
};

// The start of ncclConfig_t. A field that is not set holds the least int.
struct Options {
  size_t size;
  u32 magic;
  u32 version;
  int blocking;
  int cluster_size;
  int fewest_blocks;
  int most_blocks;
};

}  // namespace warpsim::nccl
