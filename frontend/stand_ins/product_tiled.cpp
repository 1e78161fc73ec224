// Chooses among the kernels of kernels/tiled_product.cuh.
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <span>

#include "frontend/stand_ins/kernels/product_tiles.h"
#include "frontend/stand_ins/product_parts.h"
#include "support/diagnostic.h"

namespace warpsim::product {
namespace {

constexpr u32 kOtherRegisters = 56;  // of a thread, beside its sums: fragments and addresses

struct TiledKernel {
  std::string_view math;
  u32 rows, columns, warp_rows, warp_columns, step_bytes, copy_bytes, stages;

  u32 warps() const { return rows / warp_rows * columns / warp_columns; }
  u32 shared_bytes() const { return std::max(stages * (rows + columns) * step_bytes, 2 * 16 * kWarpSize * warps()); }
};

struct TiledModule {
  std::string_view name;
  u32 capability;
  std::vector<TiledKernel> kernels;
};

// The newest first.
const std::vector<TiledModule>& tiled_modules() {
#define WARPSIM_ROW(math, ...) TiledKernel{#math, __VA_ARGS__},
  static const std::vector<TiledModule> modules{{"products_hopper", 90, {WARPSIM_TILES_FOR_HOPPER(WARPSIM_ROW)}},
                                                {"products_ampere", 80, {WARPSIM_TILES_FOR_AMPERE(WARPSIM_ROW)}},
                                                {"products_turing", 75, {WARPSIM_TILES_FOR_TURING(WARPSIM_ROW)}},
                                                {"products_volta", 70, {WARPSIM_TILES_FOR_VOLTA(WARPSIM_ROW)}},
                                                {"products_any_gpu", 0, {WARPSIM_TILES_FOR_ANY_GPU(WARPSIM_ROW)}}};
#undef WARPSIM_ROW
  return modules;
}

// Those that could do the product, the better first. They go by the width of its elements.
std::array<std::string_view, 2> maths_for(const Problem& problem) {
  const Config& config = problem.config;
  switch (problem.element_bytes) {
    case 1: return {"mma_i8", "fma_f16"};
    case 2: return {problem.math == ProductMath::f32 ? "" : "mma_f16", "fma_f16"};
    case 4: return {problem.math == ProductMath::f32 ? "" : "mma_tf32", "fma_f32"};
    default: {
      const double plain_fmas = static_cast<double>(kWarpSize) / config.timing_of(OpClass::fp64).interval;
      return {config.sm.tensor_fp64_fmas_per_cycle > plain_fmas ? "mma_f64" : "", "fma_f64"};
    }
  }
}

class TiledPlanner {
 public:
  TiledPlanner(const Problem& problem, const TiledKernel& kernel, bool is_swapped, u32 slices)
      : problem_(problem), kernel_(kernel), is_swapped_(is_swapped), slices_(slices) {}

  u64 tiles() const { return tile_rows_ * tile_columns_ * problem_.batch * slices_; }
  u64 steps() const { return ceil_div(ceil_div(problem_.k * problem_.element_bytes, kernel_.step_bytes), slices_); }

  bool is_far_too_wide() const { return kernel_.columns >= 4 * std::max<u64>(columns_, 16); }

  u64 blocks_in_sm() const {
    const u32 sums = kernel_.warp_rows * kernel_.warp_columns / kWarpSize * problem_.sum_bytes / 4;
    const u32 registers = std::min(sums * 3 / 2 + kOtherRegisters, config_.sm.max_registers_per_thread);
    if (kernel_.shared_bytes() > config_.shared.max_per_block.count) return 0;
    return std::min<u64>(config_.sm.registers / (registers * kWarpSize * kernel_.warps()),
                         config_.shared.max_per_block.count / kernel_.shared_bytes());
  }

  double guess() const {
    const u64 on_busiest_sm = ceil_div(tiles(), config_.layout.sm_count()), rest = on_busiest_sm % blocks_in_sm();
    const u64 whole_waves = on_busiest_sm / blocks_in_sm();
    double cycles = rest != 0 ? wave_cycles(rest) : 0;
    if (whole_waves != 0)
      cycles += wave_cycles(blocks_in_sm()) + static_cast<double>(whole_waves - 1) * later_wave_cycles(blocks_in_sm());
    return problem_.with_memory(cycles, slices_);
  }

  KernelPlan plan(std::string_view module) const {
    const Matrix d = problem_.results(slices_);
    const u64 wave = blocks_in_sm() * config_.layout.sm_count();
    Tiled p;
    std::memset(&p, 0, sizeof p);  // its padding too, since timings are kept by these bytes
    p.steps = p.steps_between_slices = static_cast<u32>(steps());
    p.d_is_transposed = is_swapped_ ? 1 : 0;
    p.d_element_bytes = problem_.result_bytes(slices_);
    p.d_access_bytes = access_bytes();
    p.order = order_of(tile_rows_, tile_columns_, slices_, wave);
    p.epilogue = problem_.epilogue(slices_);
    p.left = is_swapped_ ? problem_.b : problem_.a;
    p.right = is_swapped_ ? problem_.a : problem_.b;
    p.d = d;
    p.bias = StandIn::address_of(kBias);
    const u64 together = std::min(blocks_in_sm(), ceil_div(tiles(), config_.layout.sm_count()));
    return {
        .module = std::string(module),
        .kernel = fmt::format("gemm_{}_{}x{}_align{}", kernel_.math, kernel_.rows, kernel_.columns, kernel_.copy_bytes),
        .grid = {static_cast<u32>(tiles())},
        .block = {kWarpSize * kernel_.warps()},
        .shared_bytes = kernel_.shared_bytes(),
        .parameters = bytes_of(p),
        .loops = loops_of(problem_, {std::nullopt, tiles(), wave, offsetof(Tiled, steps), steps(), kernel_.stages,
                                     step_cycles(together), other_cycles(together)})};
  }

 private:
  // A kernel stores as many elements at once as it copies.
  u32 access_bytes() const {
    return std::min(alignment_of(problem_.results(slices_)),
                    problem_.result_bytes(slices_) * std::max(kernel_.copy_bytes / problem_.element_bytes, 1U));
  }

  // Of one scheduler, for a warp's step.
  double multiply_cycles() const {
    const double fmas =
        static_cast<double>(kernel_.warp_rows * kernel_.warp_columns * kernel_.step_bytes) / problem_.element_bytes;
    if (kernel_.math == "mma_f64") return fmas / config_.sm.tensor_fp64_fmas_per_cycle;
    const double rate =
        config_.sm.tensor_fmas_per_cycle * (kernel_.math == "mma_i8" ? config_.sm.tensor_narrow_sum_speedup : 1);
    if (kernel_.math.starts_with("mma")) return fmas * problem_.element_bytes / 2 / rate;
    return fmas / kWarpSize * config_.timing_of(kernel_.math == "fma_f64" ? OpClass::fp64 : OpClass::fp32).interval;
  }

  // For so many blocks on one SM: the slowest of its schedulers, its shared memory, the way from L2, and the wait for
  // it.
  double step_cycles(u64 blocks) const {
    constexpr double kInstructionsPerCopy = 4, kInstructionsPerStep = 30;
    const auto count = static_cast<double>(blocks);
    const double bytes = (kernel_.rows + kernel_.columns) * kernel_.step_bytes;
    const double copies = bytes / kernel_.copy_bytes / kWarpSize;
    const double fragment_passes = kernel_.warps() * (kernel_.warp_rows + kernel_.warp_columns) * kernel_.step_bytes /
                                   (kernel_.math.starts_with("mma") ? 128.0 : 64.0);
    const double others =
        (kInstructionsPerCopy * copies + fragment_passes / 2) / kernel_.warps() + kInstructionsPerStep;
    const double issuing =
        static_cast<double>(ceil_div(blocks * kernel_.warps(), config_.sm.schedulers)) * (multiply_cycles() + others);
    const double alone = multiply_cycles() + 2 * others + config_.shared.latency;
    // The lanes of a copy for the tensor cores lie 16 bytes apart, whatever its size.
    const double copy_passes = kernel_.math.starts_with("mma") && problem_.element_bytes != 8 ? 4 * copies : 2 * copies;
    const double sharing = count * (fragment_passes + copy_passes + bytes / kLineBytes) * config_.l1.cycles_per_pass;
    const double busy_sms = std::min(static_cast<double>(tiles()), static_cast<double>(config_.layout.sm_count()));
    const double rate = std::min(config_.crossbar.sm_read_bytes_per_cycle,
                                 config_.crossbar.gpc_read_bytes_per_cycle * config_.layout.gpcs / busy_sms);
    const auto lines =
        static_cast<double>(std::min<u64>(kernel_.rows, rows_) + std::min<u64>(kernel_.columns, columns_));
    const double waiting = static_cast<double>(config_.far_l2_round_trip()) / (kernel_.stages - 1);
    return std::max({issuing, alone, sharing, count * lines * kernel_.step_bytes / rate, waiting});
  }

  // The first copies, and the epilogue: the slowest of its stores, its schedulers, and one warp's chain of
  // instructions.
  double other_cycles(u64 blocks) const {
    constexpr double kInstructionsPerStore = 28, kCyclesPerDependent = 3;
    const double bytes = 1.0 * kernel_.rows * kernel_.columns * problem_.result_bytes(slices_);
    const double instructions = kInstructionsPerStore * bytes / access_bytes() / kWarpSize / kernel_.warps();
    const auto warps = static_cast<double>(ceil_div(blocks * kernel_.warps(), config_.sm.schedulers));
    return std::max(static_cast<double>(blocks) * bytes / config_.crossbar.sm_write_bytes_per_cycle,
                    instructions * std::max(warps, kCyclesPerDependent)) +
           4 * config_.near_l2_round_trip();
  }

  double wave_cycles(u64 blocks) const {
    return static_cast<double>(steps()) * step_cycles(blocks) + other_cycles(blocks);
  }

  // By then the blocks of an SM are out of step, so that one multiplies while another stores.
  double later_wave_cycles(u64 blocks) const {
    return std::max({wave_cycles(1), static_cast<double>(steps()) * step_cycles(blocks), other_cycles(blocks)});
  }

  const Problem& problem_;
  const TiledKernel& kernel_;
  const bool is_swapped_;  // B gives the rows
  const u32 slices_;
  const Config& config_ = problem_.config;
  const u64 rows_ = is_swapped_ ? problem_.n : problem_.m;
  const u64 columns_ = is_swapped_ ? problem_.m : problem_.n;
  const u64 tile_rows_ = ceil_div(rows_, kernel_.rows);
  const u64 tile_columns_ = ceil_div(columns_, kernel_.columns);
};

// As in a library, the least aligned of the matrices decides how all three are moved.
std::optional<Choice> choose_in(const TiledModule& module, std::string_view math, const Problem& problem) {
  const u32 in_elements = alignment_of(problem.d) / problem.d_element_bytes;
  const u32 alignment =
      std::min({alignment_of(problem.a), alignment_of(problem.b), std::max(in_elements * problem.element_bytes, 2U)});
  u32 widest = 0;
  for (const TiledKernel& kernel : module.kernels) {
    if (kernel.math == math && kernel.copy_bytes <= alignment) widest = std::max(widest, kernel.copy_bytes);
  }
  std::optional<TiledPlanner> best;
  Choice choice;
  for (const TiledKernel& kernel : module.kernels) {
    for (const bool is_swapped : {false, true}) {
      const TiledPlanner whole(problem, kernel, is_swapped, 1);
      if (kernel.math != math || kernel.copy_bytes != widest || whole.blocks_in_sm() == 0) continue;
      if (best && whole.is_far_too_wide()) continue;
      for (const u32 slices : problem.slice_counts(whole.tiles(), whole.steps())) {
        const TiledPlanner planner(problem, kernel, is_swapped, slices);
        if (best && planner.guess() >= choice.cycles) continue;
        best.emplace(planner);
        choice = {planner.guess(), slices};
      }
    }
  }
  if (!best) return std::nullopt;
  choice.plan = best->plan(module.name);
  return choice;
}

}  // namespace

Choice choose_tiled_kernel(const Problem& problem) {
  for (const std::string_view math : maths_for(problem)) {
    for (const TiledModule& module : tiled_modules()) {
      if (module.capability > problem.config.compute_capability) continue;
      if (std::optional<Choice> choice = choose_in(module, math, problem)) return *choice;
    }
  }
  throw InputError("no kernel for this matrix product fits this GPU and the alignment of its matrices");
}

}  // namespace warpsim::product
