#include "frontend/diagnosis/what_if.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "frontend/diagnosis/diagnose.h"
#include "frontend/diagnosis/program_edit.h"
#include "frontend/diagnosis/rule.h"
#include "support/text.h"

namespace warpsim {
namespace {

// Nothing unless the launch has the rule's finding, and the rule's change fits it.
std::optional<double> amount_for(const Rule& rule, const LaunchReport& launch) {
  if (rule.what_if.empty() || std::ranges::count(launch.findings, rule.name, &Finding::rule) == 0) return std::nullopt;
  const auto detection = apply(rule, LaunchFigures(launch.metrics, find_bottleneck(launch.metrics)->kind));
  return detection ? detection->amount : std::nullopt;
}

}  // namespace

std::string_view WhatIfChange::name() const { return rule_->name; }

void WhatIfChange::apply_to_gpu(Config& config, SimOptions& options) const {
  if (rule_->change_gpu != nullptr) rule_->change_gpu(config, options.ideal);
}

void WhatIfChange::apply_to_launch(const Config& config, Launch& launch) {
  const auto amount = amounts_.find(launch.program->kernel->name);
  if (rule_->change_code == nullptr || amount == amounts_.end()) return;
  ProgramPointer& edited = edited_[launch.program];
  if (!edited) {
    ProgramEdit code(*launch.program);
    rule_->change_code(code, config, amount->second);
    edited = code.finish();
  }
  launch.program = edited;
}

void WhatIfChange::note_gain(LaunchReport& launch, double ns) const {
  std::ranges::find(launch.findings, name(), &Finding::rule)->what_if = {std::string(rule_->what_if), ns,
                                                                         with_digits(duration_ns(launch) / ns, 4)};
  rank(launch);
}

std::vector<WhatIfChange> changes_for(const LaunchReport& launch) {
  std::vector<WhatIfChange> changes;
  for (const Rule* rule : all_rules()) {
    if (const auto amount = amount_for(*rule, launch)) changes.push_back({*rule, {{launch.kernel, *amount}}});
  }
  return changes;
}

double duration_ns(const LaunchReport& launch) { return metric_or_zero(launch.metrics, metric::kDuration); }

void run_what_ifs(Report& report, const std::function<std::vector<LaunchReport>(WhatIfChange&)>& run_again) {
  std::vector<LaunchReport> launches = report.launches.to_vector();
  for (const Rule* rule : all_rules()) {
    // A kernel's code is changed once, by the amount that suits its longest launch.
    std::map<std::string, double> amounts, longest_ns;
    std::vector<size_t> affected;
    for (size_t place = 0; place < launches.size(); ++place) {
      const LaunchReport& launch = launches[place];
      const auto amount = amount_for(*rule, launch);
      if (!amount) continue;
      affected.push_back(place);
      if (duration_ns(launch) < longest_ns[launch.kernel]) continue;
      longest_ns[launch.kernel] = duration_ns(launch);
      amounts[launch.kernel] = *amount;
    }
    if (affected.empty()) continue;
    WhatIfChange change(*rule, std::move(amounts));
    const std::vector<LaunchReport> again = run_again(change);
    for (const size_t place : affected) {
      if (place < again.size() && again[place].id == launches[place].id && again[place].verdict) {
        change.note_gain(launches[place], duration_ns(again[place]));
      }
    }
  }
  report.launches = LaunchLog(launches);
  report.findings = diagnose_run(report, true);
}

}  // namespace warpsim
