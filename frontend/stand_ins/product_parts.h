// What the planners of each family of product kernels share.
#pragma once

#include <cstring>
#include <optional>

#include "frontend/stand_ins/kernels/product_shape.h"
#include "frontend/stand_ins/product.h"

namespace warpsim::product {

// The operands of every kernel of a product.
enum OperandIndex : u8 { kA, kB, kD, kBias };

// One way to do a product.
struct Choice {
  double cycles = 0;  // a rough guess, which serves only to choose
  u32 slices = 1;     // of k. With more than one, the kernel writes sums to a workspace in place of D
  KernelPlan plan;    // without its operands
};

// A product as its kernels see it. A complex one is the real one with as many multiplies, on the same bytes.
struct Problem {
  Problem(const Product& product, const Config& config);

  // D, or the workspace.
  Matrix results(u32 slices) const;
  u32 result_bytes(u32 slices) const { return slices == 1 ? d_element_bytes : sum_bytes; }
  Epilogue epilogue(u32 slices) const { return slices == 1 ? whole_epilogue : Epilogue{}; }
  u32 slices_at_once() const;  // that a thread of add_slices reads
  // The numbers of slices that are worth a guess, when D has so many tiles and k so many steps.
  std::vector<u32> slice_counts(u64 tiles, u64 steps) const;
  double dram_cycles() const;  // to move each matrix once, if they do not fit in L2
  // Adds to the guess for a kernel what memory asks of it, and what adding its slices costs.
  double with_memory(double kernel_cycles, u32 slices) const;

  const Config& config;
  ProductMath math;
  bool is_complex;
  u64 m, n, k, batch;
  u32 element_bytes;
  u32 d_element_bytes;
  u32 sum_bytes;
  Matrix a, b, d;
  Epilogue whole_epilogue;
};

std::optional<Choice> choose_warpgroup_kernel(const Problem& problem);
std::optional<Choice> choose_tensor_memory_kernel(const Problem& problem);
std::optional<Choice> choose_vector_kernel(const Problem& problem);
Choice choose_tiled_kernel(const Problem& problem);

// The largest power of two, up to 16, that every line of the matrix starts and ends at a multiple of.
u32 alignment_of(const Matrix& matrix);
Divisor divisor_of(u64 value);
TileOrder order_of(u64 rows, u64 columns, u32 slices, u64 at_once);
u64 tiles_in(const TileOrder& order, u64 batch);

// A kernel's two loops: over waves of tiles, and along k within each.
struct Pace {
  std::optional<u32> tiles_offset;  // of their count among the parameters, if it is not the grid
  u64 tiles;
  u64 wave;
  u32 steps_offset;
  u64 steps;
  u32 stages;
  double step_cycles;   // a guess, were DRAM no limit
  double other_cycles;  // of a wave
};
std::vector<StandIn::Loop> loops_of(const Problem& problem, const Pace& pace);

template <class Parameters>
std::vector<u8> bytes_of(const Parameters& parameters) {
  std::vector<u8> bytes(sizeof parameters);
  std::memcpy(bytes.data(), &parameters, sizeof parameters);
  return bytes;
}

}  // namespace warpsim::product
