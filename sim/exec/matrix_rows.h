// The 16-byte rows of shared memory that tensor-core instructions and tensor copies move.
#pragma once

#include <span>

#include "sim/exec/addressing.h"

namespace warpsim {

constexpr u32 kMatrixRowBytes = 16;
constexpr u32 kMatrixRows = 8;

// Where a shared address goes under a swizzle of 32, 64 or 128 bytes, or of 0 or 16 for none. The pattern starts
// `phase` lines of 128 bytes past a multiple of 1024.
constexpr u32 swizzled(u32 address, u32 swizzle_bytes, u32 phase = 0) {
  return address ^ (((address >> 3U) - (phase << 4U)) & (swizzle_bytes - 1) & (swizzle_bytes != 0 ? 0x70U : 0U));
}

// Likewise under a swizzle of 128 bytes that keeps 32 or 64 bytes together.
constexpr u32 swizzled_in_atoms(u32 address, u32 atom_bytes) { return address ^ (address / 128 * atom_bytes & 127U); }

// Of sixteen elements of 4 or 6 bits that lie packed from `bytes`.
inline u8 packed_element(const u8* bytes, u32 bits, u32 index) {
  const u8* const first = bytes + index * bits / 8;
  const u32 shift = index * bits % 8, pair = first[0] | (shift + bits > 8 ? u32{first[1]} << 8U : 0);
  return static_cast<u8>(pair >> shift & ((1U << bits) - 1));
}

// Whether each offset is that of a whole, aligned row among the block's own variables or dynamic memory.
inline bool holds_rows(const Executor& executor, std::span<const u32> offsets) {
  const u32 rows = (executor.grid().shared_end - address_map::kSharedBegin) / kMatrixRowBytes;
  u32 strays = 0;
  for (size_t first = 0; first < offsets.size(); first += kMatrixRows) {
    for (u32 i = 0; i < kMatrixRows; ++i)
      strays |= std::rotr(offsets[first + i] - address_map::kSharedBegin, 4) >= rows ? 1 : 0;
  }
  return strays == 0;
}

// A matrix takes as many passes as it has different rows on the same banks.
u32 count_matrix_passes(std::span<const u32> offsets);

void record_matrices(Executor& executor, const Op& op, AccessKind kind, u32 passes, u32 matrices);

}  // namespace warpsim
