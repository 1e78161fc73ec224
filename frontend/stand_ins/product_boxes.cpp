#include "frontend/stand_ins/product_boxes.h"

#include <algorithm>

#include "isa/ops/tensor_map.h"

namespace warpsim::product {

bool suits_boxes(const Problem& problem) {
  return std::min({alignment_of(problem.a), alignment_of(problem.b), alignment_of(problem.d)}) == 16 &&
         problem.k != 0 && problem.math != ProductMath::f32 && problem.math != ProductMath::f64;
}

bool fits_boxes(const Problem& problem, const Matrix& matrix, u32 extent, u32 sharers) {
  if (matrix.lines_run_along_k != 0) return extent % (sharers * ceil_div(extent / sharers, 256)) == 0;
  return extent * problem.element_bytes <= 4 * 256;
}

SharedOperand share(const Problem& problem, const Matrix& matrix, u32 extent, u32 sharers, unsigned char* map) {
  const bool along_k = matrix.lines_run_along_k != 0;
  const u32 lines = (along_k ? extent : kWarpgroupStepBytes / problem.element_bytes) / sharers;
  const u32 line_bytes = along_k ? kWarpgroupStepBytes : extent * problem.element_bytes;
  const auto boxes = static_cast<u32>(ceil_div(lines, 256));
  // Words, as a line may have more elements than a box can.
  encode(matrix, 4, line_bytes / 4, lines / boxes, problem.batch, map);
  return {extent,        matrix.lines_run_along_k,   boxes,
          lines / boxes, lines / boxes * line_bytes, along_k ? kWarpgroupStepBytes / 4 : line_bytes / 4};
}

void encode(const Matrix& matrix, u32 element_bytes, u32 box_width, u32 box_lines, u64 batch, unsigned char* to) {
  const TensorMap map{.address = matrix.address,
                      .strides = {matrix.pitch, matrix.batch_pitch},
                      .dims = {matrix.line_bytes / element_bytes, matrix.lines, batch},
                      .box = {static_cast<u16>(box_width), static_cast<u16>(box_lines), 1},
                      .rank = 3,
                      .type = element_bytes == 4 ? ptx::Type::f32 : ptx::Type::f16};
  std::memcpy(to, &map, sizeof map);
}

u64 clusters_that_fit(const Config& config, u32 cluster_blocks) {
  u64 clusters = 0;
  for (u32 gpc = 0; gpc < config.layout.gpcs; ++gpc)
    clusters += config.layout.tpcs_in(gpc) * config.layout.sms_per_tpc / cluster_blocks;
  return clusters;
}

u32 stages_that_fit(const Config& config, u32 stage_bytes, u32 other_bytes) {
  const u64 room = config.shared.max_per_block.count;
  return std::min<u64>((room - std::min<u64>(room, other_bytes)) / stage_bytes, kMostStages);
}

double cycles_of_step(const Config& config, double working_cycles, double lines, u64 busy_sms, u32 stages) {
  const double rate =
      std::min(config.crossbar.sm_read_bytes_per_cycle,
               config.crossbar.gpc_read_bytes_per_cycle * config.layout.gpcs / static_cast<double>(busy_sms));
  const double latency = config.l1.bulk_copy_latency + 2 * config.far_l2_round_trip();
  const double fetching = std::max(lines * kWarpgroupStepBytes / rate, latency / (stages - 1));
  // Two limits that are close hinder each other.
  return std::max(working_cycles, fetching) + std::min(working_cycles, fetching) / 8;
}

}  // namespace warpsim::product
