// The handlers of mma and wmma.mma. Each takes the registers of A, then B, then C, and has a MatrixFlags for its flags.
#pragma once

#include <array>

#include "isa/simd/tile_kernels.h"

namespace warpsim {

struct MatrixFlags {
  TileProduct product;
  bool sparse : 1 = false;
  u8 selector : 2 = 0;  // which lanes of each four hold the metadata
  u8 rounding : 2 = 0;  // f64: a Rounding
  // wgmma and the m8n8k4 shape of f16: the operand is not K-major.
  bool a_transposed : 1 = false;
  bool b_transposed : 1 = false;
  bool a_in_registers : 1 = false;  // wgmma

  static MatrixFlags of(const Op& op) { return std::bit_cast<MatrixFlags>(op.flags); }
  u32 bits() const { return std::bit_cast<u32>(*this); }
};

// The flags of ldmatrix and stmatrix.
struct MatrixRows {
  bool transposed = false;
  u8 bits = 16;  // of an element in memory; those of 4 and 6 take a byte in a register
  u16 unused = 0;
};

// D is one tile, or the top half of one; two side by side; or one above another.
void multiply_one_tile(const Op& op, Frame& frame, LaneMask active);
void multiply_wide_tiles(const Op& op, Frame& frame, LaneMask active);
void multiply_tall_tiles(const Op& op, Frame& frame, LaneMask active);
// wmma's tf32, which the card multiplies half of K at a time.
void multiply_wide_tiles_in_steps(const Op& op, Frame& frame, LaneMask active);
// A has half its registers, and the metadata come last.
void multiply_sparse_tile(const Op& op, Frame& frame, LaneMask active);
void multiply_f64_tile(const Op& op, Frame& frame, LaneMask active);
// mma.m8n8k4 of f16: four products, each by two groups of four lanes.
void multiply_quad_pairs(const Op& op, Frame& frame, LaneMask active);

// How many lanes of each four hold a sparse A's metadata.
u32 metadata_lanes(const TileProduct& product);

// A sparse A with its zeros put back.
class DenseOperand {
 public:
  DenseOperand(const MatrixFlags& flags, const Row* const* sparse, const Row& metadata);
  DenseOperand(const DenseOperand&) = delete;

  Tiles times(const Row* const* b, const Row* const* c, Row* const* d, u32 count) const {
    return {registers_.data(), b, c, d, count, &registers_[kRegisters]};
  }

 private:
  static constexpr u32 kRegisters = 2 * kMaxTileDepth;

  // The values, and then which of them are present.
  std::array<Row, 2 * kRegisters> rows_{};
  std::array<const Row*, 2 * kRegisters> registers_{};
};

// Writes the active lanes of all the op's results.
void write_results(const Op& op, Frame& frame, const Row* values, LaneMask active);

// Pointers to rows that lie side by side.
template <size_t kCount>
std::array<Row*, kCount> pointers_to(std::array<Row, kCount>& rows) {
  std::array<Row*, kCount> pointers;
  for (size_t i = 0; i < kCount; ++i) pointers[i] = &rows[i];
  return pointers;
}

}  // namespace warpsim
