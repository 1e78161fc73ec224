// The sums of products that one tile of D needs.
#pragma once

#include <hwy/aligned_allocator.h>

#include "frontend/cuda/cublas/values/multiplication.h"
#include "frontend/cuda/cublas/values/vector_code.h"

namespace warpsim::cublas {

struct Tile {
  // A piece of A of this height stays in the host's L2, and converting it costs little beside so many columns.
  static constexpr u32 kRows = 256;
  static constexpr u32 kColumns = kLongestLine;

  u64 row = 0;
  u64 column = 0;
  u32 rows = 0;
  u32 columns = 0;
};

// A or B, with the matrix of its InputScales, if any.
struct Factor {
  View values;
  View scales;
};

// One worker's. Its memory is that of one tile, whatever the product's size.
template <class T>
class TileSums {
 public:
  explicit TileSums(const Multiplication& product);

  // With no factors, the sums are zeros.
  void compute(const Tile& tile, const Factor& a, const Factor& b);
  T* column(u32 index, u32 part = 0) { return &sums_[(size_t{part} * tile_.columns + index) * height_]; }

 private:
  void read(const View& view, const Line& line, u32 part, T* to) const;
  void pack_a(const Factor& a, u32 part, u64 k, u32 depth);
  Block<T> pack_b(const Factor& b, u32 part, u64 k, u32 depth);

  const Multiplication& product_;
  const PanelCode<T>& code_;
  Tile tile_;
  u32 height_ = 0;  // the tile's, in whole panels
  hwy::AlignedFreeUniquePtr<T[]> memory_;
  T* lines_;
  T* a_;
  T* b_;
  T* sums_;
};

}  // namespace warpsim::cublas
