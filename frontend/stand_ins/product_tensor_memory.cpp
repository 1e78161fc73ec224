// Chooses the tiles of kernels/tensor_memory_product.cu.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "frontend/stand_ins/product_boxes.h"

namespace warpsim::product {
namespace {

constexpr u32 kOtherSharedBytes = 16 * kMostStages + 128 + 2 * kTensorMemoryPieceBytes;

struct TeamLayout {
  u32 blocks = 1;  // one above the other
  u32 columns = 0;
  bool is_swapped = false;  // B gives the rows
  u32 slices = 1;
};

class TeamPlanner {
 public:
  TeamPlanner(const Problem& problem, const TeamLayout& layout) : problem_(problem), layout_(layout) {}

  bool is_possible() const {
    return stages() >= 3 && teams_at_once_ != 0 && fits_boxes(problem_, left_, kTensorMemoryRows, 1) &&
           fits_boxes(problem_, right_, own_columns(), 1) && own_columns() * problem_.element_bytes % 16 == 0;
  }
  u64 tiles_of_d() const { return tile_rows_ * tile_columns_ * problem_.batch; }
  u64 steps() const {
    return ceil_div(ceil_div(problem_.k * problem_.element_bytes, kWarpgroupStepBytes), layout_.slices);
  }

  // A tile's stores hide behind the next one's products.
  double guess() const {
    const double multiplying = static_cast<double>(steps()) * step_cycles();
    const auto later_rounds = static_cast<double>(ceil_div(tiles(), teams_at_once_) - 1);
    const double meeting = layout_.blocks > 1 ? 4 * config_.sm.cluster_barrier_latency : 0;
    return problem_.with_memory(
        later_rounds * std::max(multiplying, store_cycles()) + multiplying + store_cycles() + meeting, layout_.slices);
  }

  KernelPlan plan() const {
    Warpgroup p;
    std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
    p.steps = p.steps_between_slices = static_cast<u32>(steps());
    p.tiles = static_cast<u32>(tiles());
    p.step_elements = kWarpgroupStepBytes / problem_.element_bytes;
    p.stages = stages();
    p.d_is_transposed = layout_.is_swapped ? 1 : 0;
    p.d_is_wide = result_bytes_ == 4 ? 1 : 0;
    p.order = order_of(tile_rows_, tile_columns_, layout_.slices, teams_at_once_);
    p.epilogue = problem_.epilogue(layout_.slices);
    p.left = share(problem_, left_, kTensorMemoryRows, 1, p.left_map);
    p.right = share(problem_, right_, own_columns(), 1, p.right_map);
    p.bias = StandIn::address_of(kBias);
    const u32 piece = std::min(layout_.columns, kTensorMemoryPieceColumns);
    encode(problem_.results(layout_.slices), result_bytes_, layout_.is_swapped ? piece : kTensorMemoryRows,
           layout_.is_swapped ? kTensorMemoryRows : piece, problem_.batch * layout_.slices, p.d_map);
    return {.module = "tensor_memory_product",
            .kernel = fmt::format("gemm_tcgen05_{}", layout_.blocks),
            .grid = {static_cast<u32>(teams() * layout_.blocks)},
            .block = {kTensorMemoryThreads},
            .cluster = {layout_.blocks},
            .shared_bytes = static_cast<u32>(config_.shared.max_per_block.count),
            .parameters = bytes_of(p),
            .loops = loops_of(problem_, {offsetof(Warpgroup, tiles), tiles(), teams(), offsetof(Warpgroup, steps),
                                         steps(), stages(), step_cycles(), store_cycles()})};
  }

 private:
  u32 own_columns() const { return layout_.columns / layout_.blocks; }
  u64 tiles() const { return tiles_of_d() * layout_.slices; }
  u64 teams() const { return std::min(tiles(), teams_at_once_); }
  u32 stages() const {
    return stages_that_fit(config_, (kTensorMemoryRows + own_columns()) * kWarpgroupStepBytes, kOtherSharedBytes);
  }

  double step_cycles() const {
    const double multiplying =
        64.0 * kTensorMemoryRows * layout_.columns / config_.sm.schedulers / config_.sm.warpgroup_fmas_per_cycle;
    const double working = std::max(multiplying, (kTensorMemoryRows + own_columns()) * config_.l1.cycles_per_pass);
    const auto lines =
        static_cast<double>(std::min<u64>(kTensorMemoryRows, rows_) + std::min<u64>(own_columns(), columns_));
    return cycles_of_step(config_, working, lines, teams() * layout_.blocks, stages());
  }

  double store_cycles() const {
    const u64 elements = std::min<u64>(kTensorMemoryRows, rows_) * std::min<u64>(layout_.columns, columns_);
    return static_cast<double>(elements * result_bytes_) / config_.crossbar.sm_write_bytes_per_cycle;
  }

  const Problem& problem_;
  const TeamLayout layout_;
  const Config& config_ = problem_.config;
  const Matrix& left_ = layout_.is_swapped ? problem_.b : problem_.a;
  const Matrix& right_ = layout_.is_swapped ? problem_.a : problem_.b;
  const u64 rows_ = layout_.is_swapped ? problem_.n : problem_.m;
  const u64 columns_ = layout_.is_swapped ? problem_.m : problem_.n;
  const u64 tile_rows_ = ceil_div(rows_, kTensorMemoryRows* layout_.blocks);
  const u64 tile_columns_ = ceil_div(columns_, layout_.columns);
  const u64 teams_at_once_ = clusters_that_fit(config_, layout_.blocks);
  const u32 result_bytes_ = std::max(problem_.result_bytes(layout_.slices), 2U);
};

}  // namespace

std::optional<Choice> choose_tensor_memory_kernel(const Problem& problem) {
  if (problem.config.compute_capability / 10 != 10 || !suits_boxes(problem)) return std::nullopt;
  std::optional<TeamLayout> best;
  double least_cycles = 0;
  const auto consider = [&](TeamLayout layout) {
    const TeamPlanner whole(problem, layout);
    if (!whole.is_possible()) return;
    for (const u32 slices : problem.slice_counts(whole.tiles_of_d() * layout.blocks, whole.steps())) {
      layout.slices = slices;
      const double cycles = TeamPlanner(problem, layout).guess();
      if (!best || cycles < least_cycles) std::tie(best, least_cycles) = std::pair(layout, cycles);
    }
  };
  for (u32 blocks = 1; blocks <= std::min(2U, problem.config.dispatch.max_cluster_blocks); ++blocks) {
    for (const u32 columns : {16, 32, 64, 96, 128, 160, 192, 224, 256}) {
      for (const bool is_swapped : {false, true}) consider({blocks, columns, is_swapped});
    }
  }
  if (!best) return std::nullopt;
  return Choice{least_cycles, best->slices, TeamPlanner(problem, *best).plan()};
}

}  // namespace warpsim::product
