#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/diagnosis/program_edit.h"
#include "frontend/diagnosis/rule.h"

namespace warpsim {
namespace {

bool lacks_blocks(const LaunchFigures& launch) {
  const auto limit = occupancy_limit(launch.metrics);
  const auto waves = find_metric(launch.metrics, metric::kWaves);
  return waves ? *waves < 1 : launch[metric::kAchievedOccupancy] < 0.7 * limit->percent;
}

std::optional<Detection> low_occupancy(const LaunchFigures& launch) {
  // Tensor-core kernels hide latency with asynchronous copies, and are meant to have few warps.
  constexpr double kEnough = 40, kTensorBound = 0.15;
  const double achieved = launch[metric::kAchievedOccupancy];
  const OccupancyLimit limit = occupancy_limit(launch.metrics).value_or(OccupancyLimit{});
  if (launch.bottleneck != Bottleneck::latency || achieved >= kEnough || launch.tensor > kTensorBound ||
      limit.blocks == 0) {
    return {};
  }
  const double cost = 0.7 * LaunchFigures::headroom(launch.busiest) * (1 - achieved / (2 * kEnough));
  const std::string evidence = fmt::format("SMs hold {:.0f}% of their warps, too few to hide latency: ", achieved);
  if (lacks_blocks(launch)) {
    return Detection{cost,
                     evidence + "the grid is too small",
                     "Split the work over more threads, or keep more independent loads in flight in each.",
                     {},
                     true};
  }
  if (limit.limiter == "registers") {
    return Detection{cost * launch.active / launch.running,
                     evidence + fmt::format("{:.0f} registers a thread allow no more", launch[metric::kRegisters]),
                     "Cap the registers with __launch_bounds__; 'warpsim optimize' tries caps."};
  }
  if (limit.limiter != "shared memory") return {};
  return Detection{cost * launch.active / launch.running, evidence + "shared memory allows no more",
                   "Use smaller tiles, or share each tile among more threads."};
}

void lift_shared_limit(Config& config, Idealisation& /*ideal*/) {
  constexpr u32 kTimes = 4;
  const u64 extra = u64{config.shared.carve_outs.back()} * (kTimes - 1);
  config.shared.carve_outs.push_back(config.shared.carve_outs.back() * kTimes);
  config.l1.size.count += extra << 10U;
}

std::optional<Detection> small_blocks(const LaunchFigures& launch) {
  const auto limit = occupancy_limit(launch.metrics);
  const auto threads = find_metric(launch.metrics, metric::kBlockSize);
  const std::string size = threads ? fmt::format("blocks of {:.0f} threads", *threads) : "the blocks";
  const char* advice = threads >= 128 ? "Give each thread several elements, with wider loads or a grid-stride loop."
                                      : "Use 128 to 512 threads a block, or give each thread several elements.";
  const double headroom = LaunchFigures::headroom(launch.busiest);
  if (launch.bottleneck == Bottleneck::block_dispatch) {
    return Detection{headroom, size + " end faster than the GPU can start new ones", advice};
  }
  if (limit && limit->limiter == "blocks" && !lacks_blocks(launch)) {
    return Detection{
        headroom * (1 - limit->percent / 100),
        fmt::format("an SM takes only {:.0f} blocks, so {} fill {:.0f}% of it", limit->blocks, size, limit->percent),
        advice};
  }
  if (!threads || *threads >= kWarpSize) return {};
  return Detection{
      (1 - *threads / kWarpSize) * launch.pressure(launch.sm), size + " leave part of each warp empty", advice, {}};
}

void lift_block_limits(Config& config, Idealisation& /*ideal*/) {
  config.dispatch.cycles_per_block /= config.sm.max_warps;
  config.sm.max_blocks = config.sm.max_warps;
  config.shared.reserved_per_block.count = 0;
}

std::optional<Detection> tail_wave(const LaunchFigures& launch) {
  const double idle = 1 - launch.active / launch.running;
  // Any grid takes a few microseconds to fill the SMs and drain from them.
  constexpr double kLeastIdleNs = 3000;
  if (idle < 0.2 || (launch.running - launch.active) * launch[metric::kDuration] < kLeastIdleNs) return {};
  // Work spread over more SMs still shares L2 and DRAM.
  const double cost = std::min(idle, LaunchFigures::headroom(std::max(launch.l2, launch.dram)));
  const std::string evidence = fmt::format("an SM idles for {:.0f}% of the time", 100 * idle);
  const double blocks = launch[metric::kGridSize], sms = launch[metric::kSmCount], waves = launch[metric::kWaves];
  if (blocks > 0 && blocks < sms) {
    // More SMs help only as far as those in use are busy; idle ones are low_occupancy's business. No simulation can
    // say how finely the work would split.
    return Detection{cost * launch.pressure(std::max(launch.sm, launch.l1)),
                     evidence + fmt::format(": the grid has work for only {:.0f} of the {:.0f}", blocks, sms),
                     "Launch at least a block for each SM: use smaller blocks, split the work further, or run "
                     "launches side by side in streams.",
                     {},
                     true};
  }
  const double last_wave = waves - std::floor(waves);
  if (waves > 1 && last_wave > 0 && (1 - last_wave) / std::ceil(waves) > idle / 2) {
    return Detection{
        cost, evidence + fmt::format(": the last of {:.0f} waves is {:.0f}% full", std::ceil(waves), 100 * last_wave),
        "Size the grid to a whole number of waves, with a grid-stride loop, or use many more, shorter blocks."};
  }
  return Detection{cost, evidence + ", while the last blocks finish",
                   "Even out the blocks' work, start the longest first, or use many more, shorter blocks."};
}

std::optional<Detection> barrier_imbalance(const LaunchFigures& launch) {
  const double waiting = launch.stalled({"barrier"});
  if (waiting < 0.25) return {};
  return Detection{
      waiting * LaunchFigures::headroom(launch.busiest),
      fmt::format("warps spend {:.0f}% of their time at barriers, waiting for others", 100 * waiting),
      "Give each warp the same work between barriers, use shuffles within a warp, or use smaller blocks so "
      "that others run meanwhile.",
      {},
      true};
}

}  // namespace

std::span<const Rule> parallelism_rules() {
  using enum Bottleneck;
  static const Rule kRules[] = {
      {.name = "low_occupancy",
       .needs = {{metric::kAchievedOccupancy}, {metric::kLimitByWarps}},
       .detect = low_occupancy,
       .verdicts = {latency},
       .what_if = "with room for more blocks",
       .change_gpu = lift_shared_limit,
       .change_code = [](ProgramEdit& code, const Config& config,
                         double) { code.cap_registers(config.sm.registers / config.sm.max_threads); }},
      {.name = "small_blocks",
       .needs = {{metric::kAchievedOccupancy}, {metric::kLimitByBlocks}},
       .detect = small_blocks,
       .verdicts = {block_dispatch, latency, arithmetic},
       .what_if = "with no limit on the number or rate of blocks",
       .change_gpu = lift_block_limits},
      {.name = "tail_wave",
       .needs = {{metric::kActiveCycles}},
       .detect = tail_wave,
       .what_if = "with the work spread evenly over the SMs",
       .change_gpu = [](Config&, Idealisation& ideal) { ideal.no_tail = true; }},
      // A barrier orders values, so no run can do without it.
      {.name = "barrier_imbalance",
       .needs = {{metric::kStalled("barrier")}},
       .detect = barrier_imbalance,
       .verdicts = {synchronization},
       .located_by = Measure::barrier_waits},
  };
  return kRules;
}

}  // namespace warpsim
