#include "frontend/diagnosis/roofline.h"

#include <algorithm>

#include "frontend/report/launch_metrics.h"

namespace warpsim {

void FlopCounts::add(std::string_view opcode, double lanes) {
  const std::string_view operation = opcode.substr(std::min<size_t>(1, opcode.size()), 3);
  if (operation != "ADD" && operation != "MUL" && operation != "FMA") return;
  const double flops = operation == "FMA" ? 2 * lanes : lanes;
  if (opcode[0] == 'F') fp32_ += opcode.ends_with('2') ? 2 * flops : flops;
  if (opcode[0] == 'D') fp64_ += flops;
  if (opcode[0] == 'H') fp16_ += 2 * flops;
}

void FlopCounts::add(const MachineInstruction& instruction, double executed, double lanes) {
  switch (instruction.op_class) {
    case OpClass::tensor:
    case OpClass::warpgroup_mma: tensor_ += 2 * executed * multiply_adds_of(instruction.detail); break;
    case OpClass::tensor_fp64: fp64_ += 2 * executed * multiply_adds_of(instruction.detail); break;
    default: add(instruction.name, lanes);
  }
}

Metrics FlopCounts::metrics() const {
  return {{metric::kFlops("fp32"), fp32_},
          {metric::kFlops("fp64"), fp64_},
          {metric::kFlops("fp16"), fp16_},
          {metric::kFlops("tensor"), tensor_}};
}

std::optional<Roofline> place_on_roofline(const Config& config, const Metrics& metrics) {
  const double seconds = metric_or_zero(metrics, metric::kDuration) / 1e9;
  const auto read = find_metric(metrics, metric::kDramBytesRead);
  if (seconds <= 0 || !read) return std::nullopt;
  const SmConfig& sm = config.sm;
  const auto rate = [&](OpClass op_class) {
    return kWarpSize / std::max<double>(config.timing_of(op_class).interval, 1);
  };
  const std::pair<const char*, double> fmas_per_cycle[] = {
      {"fp32", rate(OpClass::fp32)},
      {"fp64", rate(OpClass::fp64)},
      {"fp16", 2 * rate(OpClass::fp16)},
      {"tensor", config.compute_capability >= 90 && config.compute_capability < 120 ? sm.warpgroup_fmas_per_cycle
                                                                                    : sm.tensor_fmas_per_cycle}};
  std::optional<Roofline> best;
  for (const auto& [precision, fmas] : fmas_per_cycle) {
    const double flops = metric_or_zero(metrics, metric::kFlops(precision));
    const double peak = 2 * fmas * sm.schedulers * config.layout.sm_count() * sm.clock_mhz * 1e6;
    if (flops <= 0 || peak <= 0 || (best && flops / peak <= best->flops / best->peak_flops_per_second)) continue;
    best = {precision,       flops, *read + metric_or_zero(metrics, metric::kDramBytesWritten),
            flops / seconds, peak,  config.dram.peak_bytes_per_second()};
  }
  return best;
}

}  // namespace warpsim
