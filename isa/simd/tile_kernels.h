// The tensor cores' arithmetic on tiles that lie in registers, with the host's vector instructions where it has them.
//
// Lane 4g + t of a register holds part of row g of A, C or D, or of column g of B. Register 2r + h of A holds word
// 4r + t of row 8h + g, and register r of B holds that word of its column. Register 2h + j of C or D holds column
// 2t + j of row 8h + g; with f16 sums, register h holds both columns.
#pragma once

#include <vector>

#include "isa/ops/op.h"

namespace warpsim {

constexpr u32 kMaxTileDepth = 4;
inline constexpr Row kZeroRow{};

// D = A B + C, where D has 16 rows and 8 columns.
struct TileProduct {
  ptx::Type a = ptx::Type::f16;
  ptx::Type b = ptx::Type::f16;
  u8 depth : 3 = 1;  // B's registers. A has twice as many, of which at most 32 bytes a row are not zero
  bool half_c : 1 = false;
  bool half_d : 1 = false;     // the kernels need these two to be the same
  bool negate : 1 = false;     // floats: the products
  bool saturate : 1 = false;   // integers
  bool exclusive : 1 = false;  // bits: xor, not and

  u32 c_registers() const { return half_c ? 2 : 4; }
  u32 d_registers() const { return half_d ? 2 : 4; }
  bool of_bytes() const { return a == ptx::Type::e4m3 || a == ptx::Type::e5m2; }
  // An H100 aligns the products and C to their largest exponent, and cuts each to this many bits after the point.
  u32 fraction_bits() const { return of_bytes() ? 13 : 25; }
  // It then cuts their exact sum to this many, or rounds it to the nearest f16.
  u32 sum_bits() const { return of_bytes() ? 13 : 23; }
};

// One A against `count` tiles of B, C and D. A tile's D may be its own C, but no other input.
struct Tiles {
  const Row* const* a;
  const Row* const* b;
  const Row* const* c;
  Row* const* d;
  u32 count = 1;
  // Like A, and zero where a sparse A has no element: those multiply nothing, not even an infinity.
  const Row* const* present = nullptr;
  // For a B that is used again. If this is empty, a kernel may fill it with a form of its own, and read that next time.
  std::vector<Row>* decoded_b = nullptr;

  Tiles only(const TileProduct& product, u32 tile) const {
    return {a,      b + tile * product.depth, c + tile * product.c_registers(), d + tile * product.d_registers(), 1,
            present};
  }
};

struct TileKernels {
  void (*multiply_floats)(const TileProduct& product, const Tiles& tiles);
  void (*multiply_integers)(const TileProduct& product, const Tiles& tiles);
  // sums[rows][8] += a[rows][depth] b[depth][8], as a chain of fused multiply-adds. `rows` is a multiple of 8.
  void (*multiply_doubles)(const double* a, const double* b, double* sums, u32 rows, u32 depth);
  // Fills each of `count` registers with an 8 x 8 matrix of 16-bit elements, whose rows lie at eight of the offsets.
  void (*gather)(const u8* base, const u32* offsets, u32 count, bool transposed, Row* const* registers);
};

const TileKernels& tile_kernels();
const TileKernels& scalar_tile_kernels();
// One for each kind of vector that this host has.
std::vector<const TileKernels*> supported_tile_kernels();

// For any type but f64.
void multiply_tiles(const TileProduct& product, const Tiles& tiles);

// Of an 8 x 8 matrix of 16-bit elements.
Row transposed_matrix(const Row& matrix);

}  // namespace warpsim
