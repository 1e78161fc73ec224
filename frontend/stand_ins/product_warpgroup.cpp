// Chooses among the kernels of kernels/warpgroup_product.cu.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "frontend/stand_ins/kernels/product_tiles.h"
#include "frontend/stand_ins/product_boxes.h"

namespace warpsim::product {
namespace {

struct GroupTile {
  u32 strips;
  u32 columns;
};
#define WARPSIM_ROW(strips, columns) GroupTile{strips, columns},
constexpr std::array kGroupTiles{WARPSIM_WARPGROUP_TILES(WARPSIM_ROW)};
#undef WARPSIM_ROW

constexpr u64 kMostFixedRounds = 2;  // of tiles; cuBLAS hands out more by a counter

enum class Teamwork : u8 { taking_turns, one_above_the_other, side_by_side };

struct WarpgroupLayout {
  GroupTile group{};
  Teamwork teamwork = Teamwork::taking_turns;
  bool is_swapped = false;  // B gives the rows
  u32 cluster_rows = 1;
  u32 cluster_columns = 1;
  u32 slices = 1;

  u32 rows() const { return 64 * group.strips * (teamwork == Teamwork::one_above_the_other ? 2 : 1); }
  u32 columns() const { return group.columns * (teamwork == Teamwork::side_by_side ? 2 : 1); }
  u32 cluster_blocks() const { return cluster_rows * cluster_columns; }
};

class WarpgroupPlanner {
 public:
  WarpgroupPlanner(const Problem& problem, const WarpgroupLayout& layout) : problem_(problem), layout_(layout) {}

  bool is_possible() const {
    return stages() >= 3 && fits_boxes(problem_, left_, layout_.rows(), layout_.cluster_columns) &&
           fits_boxes(problem_, right_, layout_.columns(), layout_.cluster_rows) &&
           tile_rows_ % layout_.cluster_rows == 0 && tile_columns_ % layout_.cluster_columns == 0 &&
           clusters_at_once() != 0;
  }
  u64 tiles_of_d() const { return tile_rows_ * tile_columns_ * problem_.batch; }
  u64 rounds() const { return ceil_div(cluster_tiles(), clusters_at_once()); }
  u64 steps() const { return ceil_div(ceil_div(problem_.k, step_elements()), layout_.slices); }

  // A group's stores hide behind the other's products, if they take turns.
  double guess() const {
    const double multiplying = static_cast<double>(steps()) * step_cycles();
    const double each = layout_.teamwork == Teamwork::taking_turns ? std::max(multiplying, store_cycles())
                                                                   : multiplying + store_cycles();
    const double meeting = layout_.cluster_blocks() > 1 ? 2 * config_.sm.cluster_barrier_latency : 0;
    return problem_.with_memory(static_cast<double>(rounds() - 1) * each + multiplying + store_cycles() + meeting,
                                layout_.slices);
  }

  KernelPlan plan() const {
    Warpgroup p;
    std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
    p.steps = p.steps_between_slices = static_cast<u32>(steps());
    p.tiles = static_cast<u32>(cluster_tiles());
    p.step_elements = step_elements();
    p.stages = stages();
    p.math = math();
    p.group_row_offset = layout_.teamwork == Teamwork::one_above_the_other ? layout_.rows() / 2 : 0;
    p.group_column_offset = layout_.teamwork == Teamwork::side_by_side ? layout_.columns() / 2 : 0;
    p.cluster_rows = layout_.cluster_rows;
    p.cluster_columns = layout_.cluster_columns;
    p.d_is_transposed = layout_.is_swapped ? 1 : 0;
    p.d_is_wide = result_bytes_ == 4 ? 1 : 0;
    p.order = order_of(tile_rows_ / layout_.cluster_rows, tile_columns_ / layout_.cluster_columns, layout_.slices,
                       clusters_at_once());
    p.epilogue = problem_.epilogue(layout_.slices);
    p.left = share(problem_, left_, layout_.rows(), layout_.cluster_columns, p.left_map);
    p.right = share(problem_, right_, layout_.columns(), layout_.cluster_rows, p.right_map);
    p.bias = StandIn::address_of(kBias);
    const u32 piece = piece_columns(layout_.group.columns);
    encode(problem_.results(layout_.slices), result_bytes_, layout_.is_swapped ? piece : 64,
           layout_.is_swapped ? 64 : piece, problem_.batch * layout_.slices, p.d_map);

    const u64 clusters = std::min(cluster_tiles(), clusters_at_once());
    return {.module = "warpgroup_product",
            .kernel = fmt::format("gemm_wgmma_{}x64x{}", layout_.group.strips, layout_.group.columns),
            .grid = {static_cast<u32>(clusters * layout_.cluster_blocks())},
            .block = {kWarpgroupThreads},
            .cluster = {layout_.cluster_blocks()},
            .shared_bytes = stages() * stage_bytes() + other_shared_bytes(),
            .parameters = bytes_of(p),
            .loops = loops_of(problem_, {offsetof(Warpgroup, tiles), cluster_tiles(), clusters,
                                         offsetof(Warpgroup, steps), steps(), stages(), step_cycles(), store_cycles()}),
            .clears_counter = rounds() > kMostFixedRounds};
  }

 private:
  u32 step_elements() const { return kWarpgroupStepBytes / problem_.element_bytes; }
  u32 stage_bytes() const { return (layout_.rows() + layout_.columns()) * kWarpgroupStepBytes; }
  // The mbarriers, and the buffers that results pass through.
  u32 other_shared_bytes() const { return 16 * kMostStages + 2 * 64 * piece_columns(layout_.group.columns) * 4; }
  u32 stages() const { return stages_that_fit(config_, stage_bytes(), other_shared_bytes()); }
  u64 cluster_tiles() const { return tiles_of_d() * layout_.slices / layout_.cluster_blocks(); }

  u64 clusters_at_once() const { return clusters_that_fit(config_, layout_.cluster_blocks()); }

  double step_cycles() const {
    const double strips = layout_.rows() * layout_.columns() / (64.0 * layout_.group.columns);
    const double multiplying =
        64.0 * 64 * layout_.group.columns / config_.sm.schedulers / config_.sm.warpgroup_fmas_per_cycle;
    const double reading = (64 + layout_.group.columns) * config_.l1.cycles_per_pass;
    const u64 busy_sms = std::min(cluster_tiles(), clusters_at_once()) * layout_.cluster_blocks();
    const auto fetched = [](u64 tile, u64 whole, u32 sharers) {
      return static_cast<double>(std::min(tile, whole)) / sharers;
    };
    const double lines = fetched(layout_.rows(), rows_, layout_.cluster_columns) +
                         fetched(layout_.columns(), columns_, layout_.cluster_rows);
    // A warpgroup waits for an mbarrier, and then for the products of the step before.
    const double issuing = 2.0 * (config_.shared.latency + config_.timing_of(OpClass::warpgroup_mma).latency);
    const double working = std::max(strips * std::max(multiplying, reading), issuing);
    return cycles_of_step(config_, working, lines, busy_sms, stages());
  }

  double store_cycles() const {
    const u64 elements = std::min<u64>(layout_.rows(), rows_) * std::min<u64>(layout_.columns(), columns_);
    return static_cast<double>(elements * result_bytes_) / config_.crossbar.sm_write_bytes_per_cycle;
  }

  WarpgroupMath math() const {
    switch (problem_.math) {
      case ProductMath::f16: return WarpgroupMath::f16;
      case ProductMath::bf16: return WarpgroupMath::bf16;
      case ProductMath::tf32: return WarpgroupMath::tf32;
      case ProductMath::f8: return WarpgroupMath::f8;
      default: return WarpgroupMath::i8;
    }
  }

  const Problem& problem_;
  const WarpgroupLayout layout_;
  const Config& config_ = problem_.config;
  const Matrix& left_ = layout_.is_swapped ? problem_.b : problem_.a;
  const Matrix& right_ = layout_.is_swapped ? problem_.a : problem_.b;
  const u64 rows_ = layout_.is_swapped ? problem_.n : problem_.m;
  const u64 columns_ = layout_.is_swapped ? problem_.m : problem_.n;
  const u64 tile_rows_ = ceil_div(rows_, layout_.rows());
  const u64 tile_columns_ = ceil_div(columns_, layout_.columns());
  const u32 result_bytes_ = std::max(problem_.result_bytes(layout_.slices), 2U);
};

bool suits_warpgroups(const Problem& problem) {
  // wgmma can transpose only 16-bit elements.
  const bool runs_along_k = problem.a.lines_run_along_k != 0 && problem.b.lines_run_along_k != 0;
  if (problem.config.compute_capability != 90 || !suits_boxes(problem) || (problem.element_bytes != 2 && !runs_along_k))
    return false;
  if (problem.math != ProductMath::tf32) return true;
  // cuBLAS's warpgroup kernels for tf32 have only large tiles and no slices, so it keeps them for large products.
  const u64 tiles = ceil_div(problem.m, 64) * ceil_div(problem.n, 64) * problem.batch;
  return std::min(problem.m, problem.n) > 1 && 5 * tiles >= 2 * u64{problem.config.layout.sm_count()} &&
         problem.k * problem.element_bytes >= u64{kMostStages} * kWarpgroupStepBytes;
}

}  // namespace

std::optional<Choice> choose_warpgroup_kernel(const Problem& problem) {
  if (!suits_warpgroups(problem)) return std::nullopt;
  std::optional<WarpgroupLayout> best;
  double least_cycles = 0;
  const bool is_tf32 = problem.math == ProductMath::tf32;
  // In a batch of matrices by vectors, cuBLAS cuts each matrix in four or more, however many rounds that makes.
  const bool has_vectors = problem.batch > 1 && std::min(problem.m, problem.n) == 1;
  const u64 most_rows = has_vectors ? std::max<u64>(64, problem.m * problem.n / 4) : ~u64{0};
  const auto consider = [&](WarpgroupLayout layout) {
    const WarpgroupPlanner whole(problem, layout);
    const bool is_plain = layout.group.columns >= 64 &&
                          std::has_single_bit(layout.group.columns * layout.group.strips) &&
                          layout.cluster_blocks() == 1;
    if (!whole.is_possible() || (is_tf32 && !is_plain) || std::max(layout.rows(), layout.columns()) > most_rows) return;
    for (const u32 slices : problem.slice_counts(whole.tiles_of_d(), is_tf32 ? 1 : whole.steps())) {
      layout.slices = slices;
      const double cycles = WarpgroupPlanner(problem, layout).guess();
      if (!best || cycles < least_cycles) std::tie(best, least_cycles) = std::pair(layout, cycles);
    }
  };
  for (const GroupTile& group : kGroupTiles) {
    for (const Teamwork teamwork : {Teamwork::taking_turns, Teamwork::one_above_the_other, Teamwork::side_by_side}) {
      for (const bool is_swapped : {false, true}) {
        for (const auto& [rows, columns] : {std::pair(1U, 1U), {2, 1}, {1, 2}})
          consider({group, teamwork, is_swapped, rows, columns});
      }
    }
  }
  if (!best) return std::nullopt;
  return Choice{least_cycles, best->slices, WarpgroupPlanner(problem, *best).plan()};
}

}  // namespace warpsim::product
