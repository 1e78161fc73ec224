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
  // Wide packets leave fewer threads to hide the wait for memory, so they pay only in a large matrix.
  const bool is_large = u64{matrix.line_bytes} * matrix.lines >=
                        u64{problem.config.layout.sm_count()} * kVectorThreads * vector_loads_in_step(16) * 16;
  const u32 packet_bytes = is_large && alignment_of(matrix) == 16 ? 16 : element_bytes;
  const u64 packets = matrix.line_bytes / packet_bytes;
  const u64 rows = along_k ? matrix.lines : packets, k = along_k ? packets : matrix.lines;
  if (rows == 0) return std::nullopt;

  // More threads share a row while the GPU has room for them, and neighbours still read whole sectors.
  const u64 room = u64{problem.config.layout.sm_count()} * problem.config.sm.max_threads / 2;
  u32 sharers = along_k ? 16 : 4;
  while (sharers < (along_k ? kVectorThreads : kVectorThreads * packet_bytes / kSectorBytes) &&
         2 * sharers * rows * problem.batch <= room && sharers * vector_loads_in_step(packet_bytes) < k)
    sharers *= 2;
  const u64 blocks = ceil_div(rows, kVectorThreads / sharers);

  const double latency = 2.0 * problem.config.near_l2_round_trip();

  MatrixVector p;
  std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
  p.steps = static_cast<u32>(ceil_div(k, sharers * vector_loads_in_step(packet_bytes)));
  p.threads_along_k_log2 = std::countr_zero(sharers);
  p.blocks_in_matrix = divisor_of(blocks);
  p.epilogue = problem.whole_epilogue;
  p.matrix = matrix;
  p.x = x.address;
  p.x_batch_pitch = x.batch_pitch;
  p.y = problem.d.address;
  p.y_batch_pitch = problem.d.batch_pitch;
  return Choice{.plan = {.module = "matrix_vector",
                         .kernel = fmt::format("gemv_f{}{}", 8 * element_bytes, packet_bytes == 16 ? "_align16" : ""),
                         .grid = {static_cast<u32>(blocks * problem.batch)},
                         .block = {kVectorThreads},
                         .parameters = bytes_of(p),
                         .loops = loops_of(problem, {std::nullopt, blocks * problem.batch, 2 * room / kVectorThreads,
                                                     offsetof(MatrixVector, steps), p.steps, 1, latency, latency})}};
}

}  // namespace warpsim::product
