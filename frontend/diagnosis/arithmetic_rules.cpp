#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/diagnosis/program_edit.h"
#include "frontend/diagnosis/rule.h"

namespace warpsim {
namespace {

double share_of_instructions(const LaunchFigures& launch, const std::string& name) {
  return std::min(launch[name] / std::max(launch[metric::kInstructions], 1.0), 1.0);
}

// Conversions between f32 and f64 go through the special-function unit.
double conversion_load(const LaunchFigures& launch) {
  const double conversions = launch[metric::kDoubleConversions];
  return conversions > 0
             ? launch.pipe("xu") * conversions / std::max(conversions, launch[metric::kPipeInstructions("xu")])
             : 0;
}

std::optional<Detection> divergence(const LaunchFigures& launch) {
  // Lanes that a block never had are not divergence.
  const double threads = find_metric(launch.metrics, metric::kBlockSize).value_or(kWarpSize);
  const double lanes = launch[metric::kLanes], used = lanes * std::ceil(threads / kWarpSize) / threads;
  if (!(used < 0.75)) return {};
  return Detection{(1 - used) * std::max(launch.on_arithmetic(), 0.4 * LaunchFigures::headroom(launch.busiest)),
                   fmt::format("an instruction runs with {:.3g} of 32 lanes, on average", lanes),
                   "Give a warp's lanes the same path and trip count: sort or bin the work, branch on the warp rather "
                   "than the thread, or let a warp share one long item.",
                   used};
}

std::optional<Detection> double_precision(const LaunchFigures& launch) {
  const double conversions = share_of_instructions(launch, metric::kDoubleConversions);
  const double load = std::max(launch.pipe("fp64"), conversion_load(launch)),
               afterwards = launch.issue * (1 - conversions);
  if (load <= afterwards) return {};
  std::string evidence = fmt::format("the FP64 pipe is {:.0f}% busy", 100 * launch.pipe("fp64"));
  const bool is_accident = 4 * conversion_load(launch) > launch.pipe("fp64") || conversions > 0.05;
  if (is_accident) {
    evidence += fmt::format(", and {:.0f}% of instructions convert between float and double", 100 * conversions);
  }
  return Detection{(1 - afterwards / load) *
                       std::max(launch.pressure(load), launch.on_arithmetic() * load / std::max(launch.sm, load)),
                   evidence,
                   is_accident
                       ? "Look for a literal without its f, as 0.5 for 0.5f, and for sqrt or exp where sqrtf or "
                         "expf would do. 'warpsim optimize' tries it and measures the error."
                       : "Use float where the precision allows, and keep double for the sums that need it."};
}

std::optional<Detection> slow_division(const LaunchFigures& launch) {
  const double share = share_of_instructions(launch, metric::kDivisionInstructions);
  // The approximation still takes about a fifth of the instructions.
  return Detection{
      0.8 * share * launch.on_arithmetic(),
      fmt::format("exact division and square root take {:.0f}% of the instructions", 100 * share),
      "Multiply by a reciprocal worked out once, make integer divisors constants, or accept __fdividef and "
      "rsqrtf. 'warpsim optimize' tries the last and measures the error."};
}

struct PipeAdvice {
  std::string_view pipe;
  std::string_view name;
  std::string_view idle_pipe;
  std::string_view idle_name;
  const char* advice;
};

constexpr PipeAdvice kPipeAdvice[] = {
    {"fma", "FP32", "fp16", "FP16",
     "Where 11 bits are enough, half2 does two operations for each one; a matrix product belongs on the tensor cores."},
    {"alu", "integer and logic", "fma", "FP32",
     "Move work to the multiplier, as x * 8 + y for a shift and an add, or pack small integers into one word."},
    {"xu", "special-function", "fma", "FP32",
     "Evaluate some of the functions as polynomials, reuse their results, and avoid conversions to and from integers."},
};

std::optional<Detection> pipe_imbalance(const LaunchFigures& launch) {
  constexpr double kSaturated = 0.8, kIdle = 0.4;
  for (size_t i = 0; i < std::size(kPipeAdvice); ++i) {
    const PipeAdvice& row = kPipeAdvice[i];
    const double load = launch.pipe(row.pipe) - (row.pipe == "xu" ? conversion_load(launch) : 0),
                 other = launch.pipe(row.idle_pipe);
    if (load < kSaturated || other > kIdle) continue;
    const double halved = share_of_instructions(launch, metric::kPipeInstructions(row.pipe)) / 2;
    return Detection{1 - std::max(load / 2, launch.issue * (1 - halved)) / load,
                     fmt::format("the {} pipe is {:.0f}% busy, and the {} pipe {:.0f}%", row.name, 100 * load,
                                 row.idle_name, 100 * other),
                     row.advice, static_cast<double>(i)};
  }
  return {};
}

bool is_arithmetic(const MachineInstruction& instruction) {
  return instruction.op_class <= OpClass::uniform || instruction.op_class == OpClass::transcendental;
}

}  // namespace

std::span<const Rule> arithmetic_rules() {
  using enum Bottleneck;
  static const Rule kRules[] = {
      {.name = "divergence",
       .needs = {{metric::kLanes}},
       .detect = divergence,
       .verdicts = {arithmetic, latency},
       .located_by = Measure::idled_lanes,
       .what_if = "with the arithmetic packed into full warps",
       .change_code = [](ProgramEdit& code, const Config&, double used) { code.thin(is_arithmetic, used); }},
      {.name = "double_precision",
       .needs = {{metric::kPipeBusy("fp64"), "sm__inst_executed_pipe_fp64"}, {metric::kIssueActive}},
       .detect = double_precision,
       .verdicts = {arithmetic},
       .located_by = Measure::doubles,
       .what_if = "with FP64 at the cost of FP32",
       .change_code =
           [](ProgramEdit& code, const Config&, double) {
             code.drop(Role::double_conversion);
             code.reclassify(OpClass::fp64, OpClass::fp32);
           }},
      {.name = "slow_division",
       .needs = {{metric::kDivisionInstructions}},
       .detect = slow_division,
       .verdicts = {arithmetic},
       .located_by = Measure::divisions,
       .what_if = "with each division as a reciprocal and a multiply",
       .change_code = [](ProgramEdit& code, const Config&, double) { code.shorten_divisions(); }},
      {.name = "pipe_imbalance",
       .needs = {{metric::kPipeBusy("fma"), "sm__inst_executed_pipe_fma"}, {metric::kIssueActive}},
       .detect = pipe_imbalance,
       .verdicts = {arithmetic},
       .located_by = Measure::busiest_pipe,
       .what_if = "with half the work on that pipe",
       .change_code =
           [](ProgramEdit& code, const Config& config, double row) {
             const std::string_view pipe = kPipeAdvice[static_cast<size_t>(row)].pipe;
             code.thin([&](const auto& instruction) { return config.timing_of(instruction.op_class).pipe == pipe; },
                       0.5);
           }},
  };
  return kRules;
}

}  // namespace warpsim
