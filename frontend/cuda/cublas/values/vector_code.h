// The inner loops of a product, in the host's widest vectors. Each sum is one chain of fused multiply-adds, so every
// host gives the same bits.
#pragma once

#include "support/types.h"

namespace warpsim::cublas {

// Element (i, j) lies at first[i * row_step + j * column_step].
template <class T>
struct Block {
  T* first = nullptr;
  size_t row_step = 0;
  size_t column_step = 0;

  T& operator()(size_t row, size_t column) const { return first[row * row_step + column * column_step]; }
};

// A is held as panels, one after another: each is `panel_rows` rows, column-major.
template <class T>
struct PanelCode {
  u32 panel_rows;
  // Makes a panel of rows that lie `row_step` apart.
  void (*transpose)(const T* rows, size_t row_step, u32 depth, T* panel);
  // sums += A B, where `sums` is column-major and as high as the panels together.
  void (*multiply)(const T* a, u32 panels, u32 depth, Block<T> b, u32 columns, T* sums);
};

struct VectorCode {
  PanelCode<float> floats;
  PanelCode<double> doubles;
  void (*widen_f16)(const u8* from, u32 count, float* to);
  void (*widen_bf16)(const u8* from, u32 count, float* to);
  void (*narrow_f16)(const float* from, u32 count, u8* to);
  void (*narrow_bf16)(const float* from, u32 count, u8* to);
  void (*round_to_tf32)(float* values, u32 count);
};

const VectorCode& vector_code();

}  // namespace warpsim::cublas
