// What a finding costs, found by simulating again with its cause taken away.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "frontend/report/report.h"
#include "sim/exec/launch.h"

namespace warpsim {

struct Rule;

// The change that takes one rule's cause away, in the kernels where the rule found it. Only timing changes.
class WhatIfChange {
 public:
  // `amounts` has each kernel's Detection::amount.
  WhatIfChange(const Rule& rule, std::map<std::string, double> amounts) : rule_(&rule), amounts_(std::move(amounts)) {}

  std::string_view name() const;  // the rule's

  // Before the GPU is made.
  void apply_to_gpu(Config& config, SimOptions& options) const;
  // To each launch, before it is submitted.
  void apply_to_launch(const Config& config, Launch& launch);

  // Writes into the launch's finding that with this change it would take `ns`, and ranks its findings again.
  void note_gain(LaunchReport& launch, double ns) const;

 private:
  using ProgramPointer = std::shared_ptr<const Program>;

  const Rule* rule_;
  std::map<std::string, double> amounts_;
  std::map<ProgramPointer, ProgramPointer> edited_;  // by the original
};

// One for each of the launch's findings that can be taken away.
std::vector<WhatIfChange> changes_for(const LaunchReport& launch);

double duration_ns(const LaunchReport& launch);

// For a run that may be repeated whole: calls `run_again` once for each rule that found something, and gives every
// finding its gain. A launch that the second run does not reach keeps its estimates.
void run_what_ifs(Report& report, const std::function<std::vector<LaunchReport>(WhatIfChange&)>& run_again);

}  // namespace warpsim
