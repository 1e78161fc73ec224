// What the planners of products tell their kernels. Both nvcc and the host's compiler read this.
#pragma once

#include <cstdint>

namespace warpsim::product {

// Divides by a multiply and a shift, as a division would hold up a block's first load. Dividends are below 2^31.
struct Divisor {
  uint32_t value;
  uint32_t multiplier;
  uint32_t shift;
};

// The work is a list of tiles of D, each over a slice of k. They go down a band of rows, then across, then through the
// bands, the slices and the batch, so that those that run together share their operands in L2.
struct TileOrder {
  Divisor rows_in_band;
  Divisor columns;
  Divisor bands;
  Divisor slices;
};

// What is done to the sums besides storing them.
struct Epilogue {
  uint32_t reads_c;
  uint32_t adds_bias;
  uint32_t has_gelu;
  uint32_t has_auxiliary;
};

// A matrix as it lies in memory: `lines` of `line_bytes` each.
struct Matrix {
  uint64_t address;
  uint64_t pitch;  // bytes
  uint64_t batch_pitch;
  uint32_t line_bytes;
  uint32_t lines;
  uint32_t lines_run_along_k;
};

// For the kernels of tiled_product.cuh, whose grid's x is the list of tiles.
struct Tiled {
  uint32_t steps;  // along k, in a slice
  uint32_t steps_between_slices;
  uint32_t d_is_transposed;
  uint32_t d_element_bytes;
  uint32_t d_access_bytes;
  TileOrder order;
  Epilogue epilogue;
  Matrix left;  // gives the rows of a tile; it may be A or B
  Matrix right;
  Matrix d;  // each slice has its own, as if it were of the batch
  uint64_t bias;
};

// One of the two operands of the warpgroup kernels. The blocks of a cluster that need a tile each fetch a share of it.
struct SharedOperand {
  uint32_t extent;  // of a tile, across k
  uint32_t lines_run_along_k;
  uint32_t boxes;  // that a block fetches in a step: 1 or 2
  uint32_t box_lines;
  uint32_t box_bytes;
  uint32_t line_words;  // of a box; its tensor map counts in words
};

enum class WarpgroupMath : uint32_t { f16, bf16, tf32, f8, i8 };

// For the kernels of warpgroup_product.cu, whose blocks stay and take tile after tile. The left operand gives the 64
// rows of a wgmma and the right one its columns; either may be A.
struct Warpgroup {
  alignas(64) unsigned char left_map[128];
  alignas(64) unsigned char right_map[128];
  alignas(64) unsigned char d_map[128];
  uint32_t steps;
  uint32_t tiles;  // of a whole cluster each
  uint32_t steps_between_slices;
  uint32_t step_elements;
  uint32_t stages;
  WarpgroupMath math;
  // The two warpgroups that multiply have parts of one tile, side by side or one above the other, or else take turns.
  uint32_t group_row_offset;
  uint32_t group_column_offset;
  uint32_t cluster_rows;
  uint32_t cluster_columns;
  uint32_t d_is_transposed;
  uint32_t d_is_wide;  // four bytes an element
  TileOrder order;
  Epilogue epilogue;
  SharedOperand left;
  SharedOperand right;
  uint64_t bias;
};

constexpr uint32_t kWarpgroupStepBytes = 128;  // of a row, along k
constexpr uint32_t kWarpgroupThreads = 384;
constexpr uint32_t kMostStages = 16;

// tensor_memory_product.cu takes the same parameters. Its blocks have 128 rows, and store a piece at a time.
constexpr uint32_t kTensorMemoryThreads = 192;
constexpr uint32_t kTensorMemoryRows = 128;
constexpr uint32_t kTensorMemoryPieceColumns = 32;
constexpr uint32_t kTensorMemoryPieceBytes = kTensorMemoryRows * kTensorMemoryPieceColumns * 4;

// A warpgroup stores 64 rows at a time, in pieces of so many columns.
constexpr uint32_t piece_columns(uint32_t columns) {
  const uint32_t pieces = (columns + 63) / 64;
  return columns <= 64 ? columns : (columns / pieces + 15) / 16 * 16;
}

// For the kernels of matrix_vector.cu. Each block has some rows of one matrix.
constexpr uint32_t kVectorThreads = 128;
constexpr uint32_t vector_loads_in_step(uint32_t vectors) { return vectors == 1 ? 16 : 8; }  // of a thread
constexpr uint32_t kMostVectors = 8;
struct MatrixVector {
  uint32_t steps;
  uint32_t threads_along_k_log2;
  uint32_t vectors;
  Divisor blocks_in_matrix;
  Epilogue epilogue;
  Matrix matrix;
  uint64_t x;
  uint64_t x_batch_pitch;
  uint64_t y;
  uint64_t y_batch_pitch;
};

// For add_slices, which sums what the slices of k have left in the workspace.
constexpr uint32_t kMostSlicesAtOnce = 8;

struct SliceSum {
  uint64_t workspace;
  uint64_t d;
  uint64_t quads;  // of words, in one slice
  uint32_t slices;
  uint32_t slices_at_once;
  uint32_t d_is_narrow;  // half as wide as the sums
  Epilogue epilogue;
};

}  // namespace warpsim::product
