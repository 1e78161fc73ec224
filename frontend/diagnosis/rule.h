// A rule, declared once: what it looks for, where in the code, and how a simulation takes the cause away.
#pragma once

#include <span>

#include "frontend/diagnosis/launch_figures.h"
#include "frontend/diagnosis/profile.h"

namespace warpsim {

class ProgramEdit;

struct Detection {
  double cost = 0;  // the share of the time that the grid runs which a fix would save
  std::string evidence;
  std::string advice;
  // Passed to Rule::change_code, such as the share of the work to keep. None means that the what-if does not fit.
  std::optional<double> amount = 1;
  // Other causes inflate it, or are to be seen to first, so it costs only a share of the time that they leave.
  bool follows_others = false;
};

// A metric without which a rule is skipped.
struct NeededMetric {
  std::string metric;
  std::string measured_as = metric;  // what to ask a profiler for
};

struct Rule {
  std::string_view name;
  std::vector<NeededMetric> needs;
  std::optional<Detection> (*detect)(const LaunchFigures&);
  // Those that agree with it, the likeliest first; empty if any does.
  std::vector<Bottleneck> verdicts;
  Measure located_by = Measure::none;  // the finding points at the lines that have most of this
  // The what-if: a change to the GPU, to the code as it is timed, or both. Values stay as they were.
  std::string_view what_if;  // says what the change is; empty if there is none
  void (*change_gpu)(Config&, Idealisation&) = nullptr;
  void (*change_code)(ProgramEdit&, const Config&, double amount) = nullptr;
};

std::span<const Rule> memory_rules();
std::span<const Rule> arithmetic_rules();
std::span<const Rule> parallelism_rules();
std::span<const Rule> tensor_rules();

const std::vector<const Rule*>& all_rules();
const Rule* find_rule(std::string_view name);

// Nothing if the rule lacks a metric, or if the cost is too small to be worth a change.
std::optional<Detection> apply(const Rule& rule, const LaunchFigures& figures);

}  // namespace warpsim
