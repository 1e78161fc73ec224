#include "frontend/cuda/cublas/values/tile_sums.h"

#include <algorithm>
#include <array>
#include <new>

namespace warpsim::cublas {
namespace {

// Products are summed in runs of this many, and then the runs. Changing it changes results' last bits.
constexpr u32 kDepth = 256;
// Between converted lines, so that they fall in different sets of the host's L1.
constexpr u32 kPadding = 16;
// Lines of a matrix are too short and far apart for the host to see what comes next.
constexpr u32 kLinesAhead = 4;

template <class T>
const PanelCode<T>& panel_code() {
  if constexpr (std::is_same_v<T, float>) {
    return vector_code().floats;
  } else {
    return vector_code().doubles;
  }
}

// `element(i, j)` is that of row `first + i` and column `k + j`, in A or in B's transpose.
template <class T, class Element>
void apply_scales(const InputScales& scales, const View& view, u64 first, u32 count, u64 k, u32 depth,
                  Element element) {
  for (u32 i = 0; i < count; ++i) {
    T scale = 1;
    for (u32 j = 0; j < depth; ++j) {
      if (j == 0 || (k + j) % scales.block_depth == 0) {
        view.read({(first + i) / scales.block_rows, (k + j) / scales.block_depth}, &scale);
      }
      element(i, j) *= scale;
    }
  }
}

}  // namespace

template <class T>
TileSums<T>::TileSums(const Multiplication& product) : product_(product), code_(panel_code<T>()) {
  const u64 height = round_up(std::min<u64>(product.d.rows, Tile::kRows), code_.panel_rows);
  const u64 width = std::min<u64>(product.d.columns, Tile::kColumns), depth = std::min<u64>(product.a.columns, kDepth);
  const u64 lines = u64{code_.panel_rows} * (kDepth + kPadding), a = height * depth;
  const u64 sums = height * width * product.d.type.parts(), b = (width + kPadding) * (depth + kPadding);
  memory_ = hwy::AllocateAligned<T>(lines + a + sums + b);
  if (memory_ == nullptr) throw std::bad_alloc();
  lines_ = memory_.get();
  a_ = lines_ + lines;
  sums_ = a_ + a;
  b_ = sums_ + sums;
  // Rows that only fill a panel are multiplied too, and then ignored.
  std::fill_n(lines_, lines, T{0});
}

template <class T>
void TileSums<T>::read(const View& view, const Line& line, u32 part, T* to) const {
  Line later = line;
  (line.is_across ? later.row : later.column) += kLinesAhead;
  view.prefetch(later);
  view.read(line, to, part);
  if constexpr (std::is_same_v<T, float>) {
    if (product_.math == ProductMath::tf32) vector_code().round_to_tf32(to, line.count);
  }
}

template <class T>
void TileSums<T>::pack_a(const Factor& a, u32 part, u64 k, u32 depth) {
  const u32 panel_rows = code_.panel_rows;
  if (a.values.matrix().is_transposed) {
    constexpr size_t kStep = kDepth + kPadding;
    for (u32 first = 0; first < tile_.rows; first += panel_rows) {
      for (u32 i = 0; i < std::min(panel_rows, tile_.rows - first); ++i) {
        read(a.values, {tile_.row + first + i, k, depth, true}, part, lines_ + i * kStep);
      }
      code_.transpose(lines_, kStep, depth, a_ + size_t{first} * depth);
    }
  } else {
    for (size_t j = 0; j < depth; ++j) {
      read(a.values, {tile_.row, k + j, tile_.rows}, part, lines_);
      for (size_t first = 0; first < height_; first += panel_rows) {
        std::copy_n(lines_ + first, panel_rows, a_ + first * depth + j * panel_rows);
      }
    }
  }
  if (!a.scales) return;
  apply_scales<T>(product_.a_scales, a.scales, tile_.row, tile_.rows, k, depth, [&](size_t i, size_t j) -> T& {
    return a_[(i / panel_rows * depth + j) * panel_rows + i % panel_rows];
  });
}

// It keeps the order that it has in memory.
template <class T>
Block<T> TileSums<T>::pack_b(const Factor& b, u32 part, u64 k, u32 depth) {
  const bool is_across = b.values.matrix().is_transposed;
  const Block<T> block = is_across ? Block<T>{b_, tile_.columns + kPadding, 1} : Block<T>{b_, 1, depth + kPadding};
  if (is_across) {
    for (u32 i = 0; i < depth; ++i) read(b.values, {k + i, tile_.column, tile_.columns, true}, part, &block(i, 0));
  } else {
    for (u32 j = 0; j < tile_.columns; ++j) read(b.values, {k, tile_.column + j, depth}, part, &block(0, j));
  }
  if (b.scales) {
    apply_scales<T>(product_.b_scales, b.scales, tile_.column, tile_.columns, k, depth,
                    [&](size_t j, size_t i) -> T& { return block(i, j); });
  }
  return block;
}

// A complex product is four real ones.
template <class T>
void TileSums<T>::compute(const Tile& tile, const Factor& a, const Factor& b) {
  tile_ = tile;
  height_ = round_up(tile.rows, code_.panel_rows);
  const u32 parts = product_.d.type.parts();
  std::fill_n(sums_, size_t{height_} * tile.columns * parts, T{0});
  if (!a.values) return;
  for (u64 k = 0; k < product_.a.columns; k += kDepth) {
    const auto depth = static_cast<u32>(std::min<u64>(product_.a.columns - k, kDepth));
    for (u32 a_part = 0; a_part < parts; ++a_part) {
      pack_a(a, a_part, k, depth);
      for (u32 b_part = 0; b_part < parts; ++b_part) {
        if (a_part == 1 && b_part == 1) std::transform(a_, a_ + size_t{height_} * depth, a_, std::negate());
        code_.multiply(a_, height_ / code_.panel_rows, depth, pack_b(b, b_part, k, depth), tile.columns,
                       column(0, a_part ^ b_part));
      }
    }
  }
}

template class TileSums<float>;
template class TileSums<double>;

}  // namespace warpsim::cublas
