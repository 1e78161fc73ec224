// Shapes the kernels of kernels/matrix_vector.cu, for a product of which one side is a vector, or a few.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "frontend/stand_ins/product_parts.h"

namespace warpsim::product {

constexpr u64 kLongRow = 2048;  // elements

std::optional<Choice> choose_vector_kernel(const Problem& problem) {
  const u32 element_bytes = problem.element_bytes;
  const bool is_tall = problem.n <= problem.m;
  const Matrix &matrix = is_tall ? problem.a : problem.b, &x = is_tall ? problem.b : problem.a;
  const auto vectors = static_cast<u32>(std::min(problem.m, problem.n));
  const bool along_k = matrix.lines_run_along_k != 0;
  const bool takes_several = problem.math == ProductMath::f32 && element_bytes == 4 && along_k && !problem.is_complex;
  if (vectors > (takes_several ? kMostVectors : 1) || element_bytes == 1 || problem.d_element_bytes < element_bytes ||
      problem.k == 0)
    return std::nullopt;
  const u64 line_elements = matrix.line_bytes / element_bytes;
  const u64 rows = along_k ? matrix.lines : line_elements, k = along_k ? line_elements : matrix.lines;

  // More threads share a row while the GPU has room for them, and neighbours still read whole sectors.
  const u64 room = u64{problem.config.layout.sm_count()} * problem.config.sm.max_threads / 2;
  const u32 loads = vector_loads_in_step(vectors);
  const u32 most_sharers = vectors > 1 ? 16 : along_k ? kVectorThreads : kVectorThreads * element_bytes / kSectorBytes;
  const bool row_takes_a_warp = vectors == 1 && k >= kLongRow;
  u32 sharers = !along_k ? 4 : row_takes_a_warp ? kWarpSize : 16;
  while (sharers < most_sharers && 2 * sharers * rows * problem.batch <= room && u64{sharers} * loads < k) sharers *= 2;
  const u64 blocks = ceil_div(rows, kVectorThreads / sharers);
  const double latency = 2.0 * problem.config.near_l2_round_trip();

  MatrixVector p;
  std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
  p.steps = static_cast<u32>(ceil_div(k, u64{sharers} * loads));
  p.threads_along_k_log2 = std::countr_zero(sharers);
  p.vectors = vectors;
  p.blocks_in_matrix = divisor_of(blocks);
  p.epilogue = problem.whole_epilogue;
  p.matrix = matrix;
  p.x = x.address;
  p.x_batch_pitch = x.batch_pitch;
  p.y = problem.d.address;
  p.y_batch_pitch = problem.d.batch_pitch;
  return Choice{.plan = {.module = "matrix_vector",
                         .kernel = fmt::format("gemv_f{}_x{}", 8 * element_bytes, std::bit_ceil(vectors)),
                         .grid = {static_cast<u32>(blocks * problem.batch)},
                         .block = {kVectorThreads},
                         .parameters = bytes_of(p),
                         .loops = loops_of(problem, {std::nullopt, blocks * problem.batch, 2 * room / kVectorThreads,
                                                     offsetof(MatrixVector, steps), p.steps, 1, latency, latency})}};
}

}  // namespace warpsim::product
