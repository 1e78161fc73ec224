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
  bool counts_tiles = false;  // so that its counter must be cleared first
};

// A product as its kernels see it. A complex one is the real one with as many multiplies, on the same bytes.
struct Problem {
  Problem(const Product& product, const Config& config);

  // D, or the workspace.
  Matrix results(u32 slices) const;
  u32 result_bytes(u32 slices) const { return slices == 1 ? d_element_bytes : sum_bytes; }
  Epilogue epilogue(u32 slices) const { return slices == 1 ? whole_epilogue : Epilogue{}; }
  // The numbers of slices that are worth a guess, when D has so many tiles and k so many steps.
  std::vector<u32> slice_counts(u64 tiles, u64 steps) const;
  // Adds to the guess for a kernel what memory asks of it, and what adding its slices costs.
  double with_memory(double kernel_cycles, u32 slices) const;

  const Config& config;
  ProductMath math;
  u64 m, n, k, batch;
  u32 element_bytes;
  u32 d_element_bytes;
  u32 sum_bytes;
  Matrix a, b, d;
  Epilogue whole_epilogue;
};

std::optional<Choice> choose_warpgroup_kernel(const Problem& problem);
std::optional<Choice> choose_vector_kernel(const Problem& problem);
Choice choose_tiled_kernel(const Problem& problem);

// The largest power of two, up to 16, that every line of the matrix starts and ends at a multiple of.
u32 alignment_of(const Matrix& matrix);
Divisor divisor_of(u64 value);
TileOrder order_of(u64 rows, u64 columns, u32 slices, u64 at_once);
u64 tiles_in(const TileOrder& order, u64 batch);
// For a count whose every `unit` takes about so many cycles, and that settles after `settling` of them.
StandIn::Loop loop_of(std::optional<u32> parameter_offset, u64 unit, double cycles, u64 settling);

template <class Parameters>
std::vector<u8> bytes_of(const Parameters& parameters) {
  std::vector<u8> bytes(sizeof parameters);
  std::memcpy(bytes.data(), &parameters, sizeof parameters);
  return bytes;
}

}  // namespace warpsim::product
