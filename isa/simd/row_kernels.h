// Moving whole rows between registers and memory, with the host's vector instructions where it has them.
#pragma once

#include "isa/ops/op.h"

namespace warpsim {

// The addresses of some lanes, which all have the same high plane.
struct AddressPattern {
  Row offsets;  // from `lowest`; 0 in the other lanes
  u64 lowest = 0;
  u32 span = 0;  // the largest offset
  LaneMask lanes = 0;
  u32 low_bits = 0;         // not 0 if some offset is no multiple of `bytes`
  bool contiguous = false;  // a run of lanes, each `bytes` after the one before
};

constexpr bool is_one_run(LaneMask lanes) { return ((lanes + (lanes & -lanes)) & lanes) == 0; }

inline constexpr Row kLaneNumbers = [] {
  Row numbers{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) numbers.lanes[lane] = lane;
  return numbers;
}();

// Odd, and unrelated to one another.
inline constexpr Row kHashFactors = [] {
  Row factors{};
  u64 state = 1;
  for (u32& factor : factors.lanes) {
    state = state * 6364136223846793005 + 1442695040888963407;
    factor = static_cast<u32>(state >> 32U) | 1U;
  }
  return factors;
}();

struct RowKernels {
  // Takes the first of `active`, and those that share its high plane. `bias` is added to the low plane, and wraps.
  void (*analyse)(const Row& low, const Row& high, LaneMask active, u32 bias, u32 bytes, AddressPattern& pattern);
  // The same for equal offsets, and almost never for others.
  u32 (*hash)(const Row& offsets);

  void (*fill)(Row& to, u32 value, LaneMask active);
  void (*copy)(Row& to, const Row& from, LaneMask active);

  // Each lane moves `words` 32-bit words at `base` plus its offset, to or from rows[0..words).
  void (*gather)(const u8* base, const AddressPattern& pattern, u32 words, Row* const* rows);
  void (*scatter)(u8* base, const AddressPattern& pattern, u32 words, const Row* const* rows);
  // The same for one or two bytes a lane; a load extends them with zeros.
  void (*gather_narrow)(const u8* base, const AddressPattern& pattern, u32 bytes, Row& row);
  void (*scatter_narrow)(u8* base, const AddressPattern& pattern, u32 bytes, const Row& row);
};

// The fastest that the host can run.
const RowKernels& row_kernels();
// For one of simd::instruction_sets().
RowKernels row_kernels_for(s64 instruction_set);
const RowKernels& scalar_row_kernels();

}  // namespace warpsim
