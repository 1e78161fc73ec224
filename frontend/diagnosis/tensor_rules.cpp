// What keeps a kernel's tensor cores waiting.
#include <fmt/core.h>

#include <algorithm>

#include "frontend/diagnosis/program_edit.h"
#include "frontend/diagnosis/rule.h"

namespace warpsim {
namespace {

// The tensor cores do real work, and could do much more.
bool starves_tensor_cores(const LaunchFigures& launch) { return launch.tensor >= 0.05 && launch.tensor < 0.65; }

std::optional<Detection> shallow_pipeline(const LaunchFigures& launch) {
  const double waiting = launch.stalled({"long_scoreboard"});
  if (!starves_tensor_cores(launch) || waiting < 0.3) return {};
  // With many warps, what one waits for is partly hidden by the others.
  return Detection{
      std::min(waiting, LaunchFigures::headroom(launch.busiest)),
      fmt::format("the tensor cores are {:.0f}% busy, and warps wait for operands {:.0f}% of their time",
                  100 * launch.tensor, 100 * waiting),
      "Fetch tiles several steps ahead of their use: add stages (num_stages in Triton), with cp.async or TMA."};
}

void shorten_memory_latency(Config& config, Idealisation& /*ideal*/) {
  constexpr u32 kStages = 4;
  for (u32* latency : {&config.crossbar.latency, &config.l2.latency, &config.l2.far_latency})
    *latency = ceil_div(*latency, kStages);
  config.dram.latency_ns.count /= kStages;
}

std::optional<Detection> small_tiles(const LaunchFigures& launch) {
  const double feeding = std::max(launch.l1, launch.l2);
  // Larger tiles would not help a product that streams its operands from DRAM just once.
  if (!starves_tensor_cores(launch) || feeding < 2 * std::max(launch.tensor, launch.dram)) return {};
  return Detection{
      0.25 * launch.pressure(feeding) * launch.pressure(feeding),
      fmt::format("bringing operands keeps {} {:.0f}% busy, and the tensor cores are {:.0f}% busy",
                  launch.l2 > launch.l1 ? "L2" : "L1 and shared memory", 100 * feeding, 100 * launch.tensor),
      "Use each operand more times: give a block and a warp larger, squarer tiles, or share them in a cluster."};
}

void double_operand_rates(Config& config, Idealisation& /*ideal*/) {
  for (double* rate : {&config.crossbar.sm_read_bytes_per_cycle, &config.crossbar.gpc_read_bytes_per_cycle,
                       &config.l2.read_bytes_per_cycle, &config.l2.fabric_bytes_per_cycle}) {
    *rate *= 2;
  }
  config.crossbar.cycles_per_request /= 2;
  config.l1.cycles_per_pass /= 2;
  config.l1.lines_per_cycle *= 2;
}

std::optional<Detection> exposed_epilogue(const LaunchFigures& launch) {
  const double share = launch[kEpilogueTime] / 100;
  if (!starves_tensor_cores(launch) || share < 0.2) return {};
  // In a single wave all blocks get there together. Later, one's epilogue may run beside another's products.
  const double blocks =
      launch[metric::kWaves] > 1 ? occupancy_limit(launch.metrics).value_or(OccupancyLimit{}).blocks : 1;
  return Detection{
      share / std::max(blocks, 1.0),
      fmt::format("warps spend {:.0f}% of their time after the last product, with the tensor cores idle", 100 * share),
      "Store whole rows through shared memory or TMA, and overlap that with the next tile's products: "
      "use persistent blocks, or two warpgroups that take turns."};
}

}  // namespace

std::span<const Rule> tensor_rules() {
  using enum Bottleneck;
  static const Rule kRules[] = {
      {.name = "shallow_pipeline",
       .needs = {{metric::kTensorThroughput}, {metric::kStalled("long_scoreboard")}},
       .detect = shallow_pipeline,
       .verdicts = {latency},
       .located_by = Measure::memory_waits,
       .what_if = "with a quarter of memory's latency left to wait for",
       .change_gpu = shorten_memory_latency},
      {.name = "small_tiles",
       .needs = {{metric::kTensorThroughput}},
       .detect = small_tiles,
       .verdicts = {l2_bandwidth, l1_bandwidth},
       .located_by = Measure::products,
       .what_if = "with operands at half the cost in L2 and L1",
       .change_gpu = double_operand_rates},
      {.name = "exposed_epilogue",
       .needs = {{kEpilogueTime}},
       .detect = exposed_epilogue,
       .verdicts = {latency, l2_bandwidth, l1_bandwidth, dram_bandwidth},
       .located_by = Measure::epilogue,
       .what_if = "with the epilogue's arithmetic and accesses hidden",
       .change_code = [](ProgramEdit& code, const Config&, double) { code.drop_epilogue(); }},
  };
  return kRules;
}

}  // namespace warpsim
