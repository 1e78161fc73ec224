// A memory operation's values in two shapes: as its operands hold them, and as the words that lie in memory.
#pragma once

#include <array>

#include "isa/simd/row_kernels.h"

namespace warpsim {

constexpr u32 kMostAccessWords = 8;

// For each lane, the bytes that it moves, in words. An access of under four bytes is the low part of one word.
struct LaneWords {
  std::array<Row, kMostAccessWords> rows;

  void read_lane(u32 lane, u32 words, void* to) const;
  void write_lane(u32 lane, u32 words, const void* from);
};

inline u32 access_bytes(const Access& access) { return access.elements * ptx::bytes_of(access.type); }
inline u32 words_in(u32 bytes) { return (bytes + 3) / 4; }

// Whether the operands' planes are those words already.
inline bool planes_are_words(const Access& access) { return ptx::bytes_of(access.type) == 4U * access.element_planes; }

// From the op's inputs, starting at `first`.
void pack_inputs(const Op& op, const Frame& frame, size_t first, LaneWords& words);
// To its results, each element extended as its type says.
void unpack_results(const Op& op, const Frame& frame, const LaneWords& words, LaneMask active);

}  // namespace warpsim
