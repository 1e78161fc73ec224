// How many passes through the 32 four-byte banks an access takes.
#pragma once

#include <algorithm>
#include <array>

#include "isa/simd/row_kernels.h"
#include "sim/lines.h"

namespace warpsim {

// With no conflicts.
constexpr u32 least_passes(LaneMask lanes, u32 bytes) {
  return static_cast<u32>(ceil_div(std::popcount(lanes) * std::max(bytes, 4U), kLineBytes));
}

// `pairs_share` is true of loads from shared memory, where a wide access takes half the passes if its lanes pair up.
u32 count_bank_passes(const AddressPattern& pattern, u32 bytes, bool pairs_share);

// The most lanes on one bank, where even those on one word go singly: shared atomics.
u32 count_bank_turns(const AddressPattern& pattern);

// The most lanes on one address.
u32 count_repeats(const AddressPattern& pattern);
// The active lanes at that offset.
LaneMask lanes_at(const AddressPattern& pattern, u32 offset);

// count_bank_passes, with its recent answers kept. Moving a pattern by whole words only renames the banks, so few
// patterns occur.
class BankModel {
 public:
  u32 passes(const AddressPattern& pattern, u32 bytes, bool pairs_share);

  // For a caller that has the RowKernels::hash of the offsets, and makes the pattern only if it must.
  template <class MakePattern>
  u32 passes(u32 hash, LaneMask lanes, u64 lowest, u32 bytes, bool pairs_share, MakePattern make_pattern) {
    const auto shape = static_cast<u8>(std::countr_zero(bytes) | (pairs_share ? 8U : 0U) | lowest % 4 << 4U);
    Known& known = known_[(hash + lanes + shape) * 0x9e3779b1 >> 26U];
    if (known.hash != hash || known.lanes != lanes || known.shape != shape) [[unlikely]]
      known = {hash, lanes, shape, static_cast<u8>(count_bank_passes(make_pattern(), bytes, pairs_share))};
    return known.passes;
  }

 private:
  struct Known {
    u32 hash = 0;
    LaneMask lanes = 0;
    u8 shape = 0;
    u8 passes = 0;
  };
  const RowKernels& kernels_ = row_kernels();
  std::array<Known, 64> known_{};
};

}  // namespace warpsim
