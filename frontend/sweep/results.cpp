#include "frontend/sweep/results.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "frontend/report/launch_metrics.h"
#include "frontend/report/report.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

template <class Weight>
std::optional<Bottleneck> heaviest(const std::map<Bottleneck, Weight>& weights) {
  const auto found = std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; });
  return found != weights.end() ? std::optional(found->first) : std::nullopt;
}

void add_report(const Report& report, RunResult& run, std::map<std::string, size_t>& columns) {
  std::map<Bottleneck, double> ns_by_bottleneck;
  run.total_ns = report.mode == Mode::functional ? 0 : report.total_ns;
  run.total_j = report.energy.total();
  run.sustained = report.sustained;
  for (const LaunchReport& launch : report.launches) {
    LaunchRow& row = run.launches.emplace_back(LaunchRow{launch.id, launch.kernel, launch.partial});
    for (const auto& [name, value] : launch.metrics) {
      const size_t column = columns.emplace(name, columns.size()).first->second;
      row.metrics.resize(columns.size(), std::nan(""));
      row.metrics[column] = value;
    }
    const double ns = metric_or_zero(launch.metrics, metric::kDuration);
    run.kernels_ns += ns;
    run.kernels_j += metric_or_zero(launch.metrics, metric::kEnergy);
    if (!launch.verdict) continue;
    row.bottleneck = launch.verdict->kind;
    ns_by_bottleneck[launch.verdict->kind] += ns;
  }
  run.bottleneck = heaviest(ns_by_bottleneck);
  for (const OutputCheck& check : report.checks) {
    if (!check.not_checked.empty() && run.outcome.message.empty())
      run.outcome.message = "an expect is not checked: " + check.not_checked;
  }
}

}  // namespace

std::optional<double> SweepResults::time_ns(size_t point, size_t subject) const {
  const RunResult& result = run(point, subject);
  const double ns = times_total ? result.total_ns : result.kernels_ns;
  return result.outcome.status == "ok" && ns > 0 ? std::optional(ns) : std::nullopt;
}

std::optional<double> SweepResults::speedup(size_t point, size_t subject) const {
  const auto base = time_ns(space.baseline, subject), own = time_ns(point, subject);
  return base && own ? std::optional(*base / *own) : std::nullopt;
}

std::optional<double> SweepResults::speedup(size_t point, std::optional<size_t> subject) const {
  if (subject) return speedup(point, *subject);
  double log_sum = 0;
  for (size_t each = 0; each < subjects.size(); ++each) {
    const auto one = speedup(point, each);
    if (!one) return std::nullopt;
    log_sum += std::log(*one);
  }
  return std::exp(log_sum / static_cast<double>(subjects.size()));
}

SweepResults collect_results(SweepPlan plan, std::optional<bool> times_total) {
  const auto is_hosts = [](const std::string& key) { return key.starts_with("pcie") || key.starts_with("host"); };
  SweepResults results{std::move(plan.space), std::move(plan.subjects)};
  results.times_total = times_total.value_or(std::ranges::any_of(results.space.keys(), is_hosts));
  const OutcomeStore store(plan.batch.out_folder);
  for (const PlannedRun& planned : plan.runs) {
    RunResult& run = results.runs.emplace_back(RunResult{{"invalid", planned.problem}});
    if (!planned.job) continue;
    const Job& job = plan.batch.jobs[*planned.job];
    run.outcome = store.find(job).value_or(Outcome{"error", "its result has gone"});
    if (std::error_code ignored; !std::filesystem::exists(store.report_path(job), ignored)) continue;
    run.report = OutcomeStore(".").report_path(job).substr(2);
    try {
      add_report(parse_report(read_text_file(store.report_path(job))), run, results.metric_columns);
    } catch (const InputError& error) {
      store.forget(job);
      throw InputError(error.what(), "that result was damaged; run the sweep again to make it anew");
    }
  }
  return results;
}

CrossSection::CrossSection(const SweepResults& results, const std::vector<size_t>& axes, std::optional<size_t> subject,
                           bool averaged) {
  const Space& space = results.space;
  for (size_t index = 0; index < space.points.size(); ++index) {
    Point steps, others = space.points[index];
    for (const size_t axis : axes) steps.push_back(std::exchange(others[axis], space.points[space.baseline][axis]));
    const auto speedup = results.speedup(index, subject);
    if (!speedup || (!averaged && !space.is_sample && others != space.points[space.baseline])) continue;
    Cell& cell = cells_[steps];
    cell.log_sum += std::log(*speedup);
    ++cell.count;
    if (subject && results.run(index, *subject).bottleneck)
      ++cell.bottlenecks[*results.run(index, *subject).bottleneck];
  }
}

std::optional<double> CrossSection::speedup(const Point& steps) const {
  const auto cell = cells_.find(steps);
  return cell != cells_.end() ? std::optional(std::exp(cell->second.log_sum / cell->second.count)) : std::nullopt;
}

std::optional<Bottleneck> CrossSection::bottleneck(const Point& steps) const {
  const auto cell = cells_.find(steps);
  return cell != cells_.end() ? heaviest(cell->second.bottlenecks) : std::nullopt;
}

std::optional<double> sensitivity(const SweepResults& results, size_t axis, std::optional<size_t> subject) {
  const CrossSection section(results, {axis}, subject, !results.space.is_one_at_a_time);
  std::vector<double> speedups;
  for (u32 step = 0; step < results.space.axes[axis].size(); ++step) {
    if (const auto speedup = section.speedup({step})) speedups.push_back(*speedup);
  }
  return speedups.empty() ? std::nullopt : std::optional(std::ranges::max(speedups) / std::ranges::min(speedups));
}

std::vector<RankedAxis> rank_axes(const SweepResults& results) {
  std::vector<RankedAxis> ranked(results.space.axes.size());
  for (size_t axis = 0; axis < ranked.size(); ++axis) ranked[axis] = {axis, sensitivity(results, axis, std::nullopt)};
  std::ranges::stable_sort(ranked, std::greater{}, &RankedAxis::sensitivity);
  return ranked;
}

std::vector<BottleneckChange> bottleneck_changes(const SweepResults& results) {
  std::vector<BottleneckChange> changes;
  for (size_t subject = 0; subject < results.subjects.size(); ++subject) {
    for (size_t axis = 0; axis < results.space.axes.size(); ++axis) {
      const CrossSection section(results, {axis}, subject);
      for (u32 step = 0; step + 1 < results.space.axes[axis].size(); ++step) {
        const auto from = section.bottleneck({step}), to = section.bottleneck({step + 1});
        if (from && to && from != to) changes.push_back({subject, axis, step, *from, *to});
      }
    }
  }
  return changes;
}

}  // namespace warpsim
