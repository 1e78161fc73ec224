// Shapes the kernels of kernels/matrix_vector.cu, for a product of which one side is a single row or column.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "frontend/stand_ins/product_parts.h"

namespace warpsim::product {

std::optional<Choice> choose_vector_kernel(const Problem& problem) {
  const u32 element_bytes = problem.element_bytes;
  if (std::min(problem.m, problem.n) != 1 || element_bytes == 1 || problem.d_element_bytes < element_bytes)
    return std::nullopt;
  const Matrix &matrix = problem.n == 1 ? problem.a : problem.b, &x = problem.n == 1 ? problem.b : problem.a;
  const bool along_k = matrix.lines_run_along_k != 0;
  const u32 packet_bytes = alignment_of(matrix) == 16 ? 16 : element_bytes;
  const u64 packets = matrix.line_bytes / packet_bytes;
  const u64 rows = along_k ? matrix.lines : packets, k = along_k ? packets : matrix.lines;
  if (rows == 0) return std::nullopt;

  // More threads share a row while the GPU has room for them, and neighbours still read pairs of sectors.
  const u32 side_by_side = 2 * kSectorBytes / packet_bytes;
  const u64 room = u64{problem.config.layout.sm_count()} * problem.config.sm.max_threads / 2;
  u32 sharers = along_k ? std::max(side_by_side, 8U) : 4;
  while (sharers < (along_k ? kVectorThreads : kVectorThreads / side_by_side) &&
         2 * sharers * rows * problem.batch <= room && sharers * kVectorLoadsInStep < k)
    sharers *= 2;
  const u64 blocks = ceil_div(rows, kVectorThreads / sharers);

  MatrixVector p;
  std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
  p.steps = static_cast<u32>(ceil_div(k, sharers * kVectorLoadsInStep));
  p.threads_along_k_log2 = std::countr_zero(sharers);
  p.blocks_in_matrix = divisor_of(blocks);
  p.epilogue = problem.whole_epilogue;
  p.matrix = matrix;
  p.x = x.address;
  p.x_batch_pitch = x.batch_pitch;
  p.y = problem.d.address;
  p.y_batch_pitch = problem.d.batch_pitch;
  return Choice{
      .plan = {.module = "matrix_vector",
               .kernel = fmt::format("gemv_f{}{}", 8 * element_bytes, packet_bytes == 16 ? "_align16" : ""),
               .grid = {static_cast<u32>(blocks * problem.batch)},
               .block = {kVectorThreads},
               .parameters = bytes_of(p),
               .loops = {loop_of(offsetof(MatrixVector, steps), 1, 4.0 * problem.config.near_l2_round_trip(), 2)}}};
}

}  // namespace warpsim::product
