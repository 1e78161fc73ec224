#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "frontend/sweep/sweep_report.h"
#include "frontend/views/terminal.h"

namespace warpsim {
namespace {

using Row = std::vector<std::string>;

constexpr size_t kMostPoints = 40;
constexpr size_t kMostSubjects = 6;
constexpr size_t kMostRankedAxes = 20;
constexpr u32 kMostSteps = 4;  // beyond that, a ranking shows the ends of an axis
constexpr size_t kMostChanges = 8;
constexpr size_t kLongestCell = 28;

// All of them, or else the fastest, the slowest and the baseline.
std::vector<size_t> points_to_show(const SweepResults& results) {
  std::vector<size_t> points(results.space.points.size());
  std::iota(points.begin(), points.end(), size_t{0});
  if (points.size() <= kMostPoints) return points;
  std::vector<double> speedups(points.size());
  for (const size_t point : points) speedups[point] = results.speedup(point, std::nullopt).value_or(0);
  std::ranges::stable_sort(points, std::greater{}, [&](size_t point) { return speedups[point]; });
  const auto middle = points.begin() + kMostPoints / 4, slowest = points.end() - kMostPoints / 8;
  points.erase(std::remove_if(middle, slowest, [&](size_t point) { return point != results.space.baseline; }), slowest);
  return points;
}

std::string painted_speedup(std::optional<double> speedup, const Style& style) {
  const std::string text = speedup_text(speedup);
  return speedup > 1.02 ? style.green(text) : speedup && *speedup < 0.98 ? style.yellow(text) : text;
}

Row row_of(const SweepResults& results, size_t point, const Style& style) {
  const Space& space = results.space;
  Row row;
  for (const AxisValue& value : space.values_at(space.points[point]))
    row.push_back(printable(value.text, kLongestCell));
  const auto failure = [&](size_t subject) {
    const std::string& status = results.run(point, subject).outcome.status;
    return status == "ok" ? "" : style.red(printable(status));
  };
  if (results.subjects.size() == 1) {
    const auto ns = results.time_ns(point, 0);
    const double joules = !ns                   ? 0
                          : results.times_total ? results.run(point, 0).total_j
                                                : results.run(point, 0).kernels_j;
    const auto bottleneck = results.run(point, 0).bottleneck;
    row.insert(row.end(), {ns ? style.time(*ns) : "-", painted_speedup(results.speedup(point, size_t{0}), style),
                           joules > 0 ? joules_text(joules) : "-",
                           failure(0).empty() && bottleneck ? std::string(name_of(*bottleneck)) : failure(0)});
  } else {
    for (size_t subject = 0; subject < std::min(results.subjects.size(), kMostSubjects); ++subject) {
      row.push_back(failure(subject).empty() ? painted_speedup(results.speedup(point, subject), style)
                                             : failure(subject));
    }
    row.push_back(painted_speedup(results.speedup(point, std::nullopt), style));
  }
  row.push_back(point == space.baseline ? style.dim("baseline") : "");
  return row;
}

std::string points_table(const SweepResults& results, const Style& style) {
  Row headings = results.space.keys();
  std::string alignment(headings.size(), 'r');
  if (results.subjects.size() == 1) {
    headings.insert(headings.end(), {"Time", "Speed-up", "Energy", "Bottleneck"});
    alignment += "rrrll";
  } else {
    const size_t shown = std::min(results.subjects.size(), kMostSubjects);
    std::copy_n(results.subjects.begin(), shown, std::back_inserter(headings));
    headings.push_back(shown < results.subjects.size() ? fmt::format("Geomean of {}", results.subjects.size())
                                                       : "Geomean");
    alignment += std::string(shown + 1, 'r') + 'l';
  }
  for (std::string& heading : headings) heading = style.dim(printable(heading, kLongestCell));
  std::vector<Row> rows{headings};
  for (const size_t point : points_to_show(results)) rows.push_back(row_of(results, point, style));
  const bool is_cut = rows.size() - 1 < results.space.points.size();
  return table_text(rows, alignment) +
         (is_cut ? style.dim("  Only the fastest and slowest points are shown.") + '\n' : "");
}

// "25MiB: 0.91x, 100MiB: 1.02x", for the steps other than the baseline's.
std::string speedups_along(const SweepResults& results, size_t axis, const Style& style) {
  const Space& space = results.space;
  const CrossSection section(results, {axis}, std::nullopt);
  const u32 last = space.axes[axis].size() - 1;
  std::vector<std::string> parts;
  for (u32 step = 0; step <= last; ++step) {
    if (step == space.points[space.baseline][axis] || (last > kMostSteps && step != 0 && step != last)) continue;
    parts.push_back(printable(space.axes[axis].label(step), kLongestCell) + ": " +
                    painted_speedup(section.speedup({step}), style));
  }
  return join(parts, ", ");
}

std::string ranking_table(const SweepResults& results, const Style& style) {
  const Space& space = results.space;
  std::vector<Row> rows{{style.dim("Key"), style.dim("Sensitivity"), style.dim("Baseline"), style.dim("Speed-ups")}};
  for (const auto& [axis, ratio] : rank_axes(results)) {
    if (rows.size() > kMostRankedAxes) {
      return table_text(rows, "lrrl") +
             style.dim(fmt::format("  and {} more, of {} or less", space.axes.size() - kMostRankedAxes,
                                   speedup_text(ratio))) +
             '\n';
    }
    rows.push_back({printable(space.axes[axis].name()), speedup_text(ratio),
                    printable(space.axes[axis].label(space.points[space.baseline][axis]), kLongestCell),
                    speedups_along(results, axis, style)});
  }
  return table_text(rows, "lrrl");
}

std::string findings(const SweepResults& results, const Style& style) {
  const std::vector<Axis>& axes = results.space.axes;
  std::vector<Row> rows;
  for (const auto& [axis, ratio] : rank_axes(results)) {
    if (!ratio || results.space.is_one_at_a_time) continue;
    rows.push_back(
        {rows.empty() ? style.dim("Sensitivity") : "",
         fmt::format("{} from the worst {} to the best", speedup_text(ratio), printable(axes[axis].name()))});
  }
  const std::vector<BottleneckChange> changes = bottleneck_changes(results);
  for (size_t i = 0; i < std::min(changes.size(), kMostChanges); ++i) {
    const auto& [subject, axis, step, from, to] = changes[i];
    rows.push_back(
        {i == 0 ? style.dim("Bottleneck") : "",
         printable(fmt::format("{}: {} at {}={}, {} at {}", results.subjects[subject], name_of(from), axes[axis].name(),
                               axes[axis].label(step), name_of(to), axes[axis].label(step + 1)))});
  }
  if (changes.size() > kMostChanges)
    rows.push_back({"", fmt::format("and {} more changes", changes.size() - kMostChanges)});
  return rows.empty() ? "" : '\n' + table_text(rows, "ll");
}

}  // namespace

std::string speedup_text(std::optional<double> speedup) { return speedup ? fmt::format("{:.2f}x", *speedup) : "-"; }

std::string render_sweep(const SweepResults& results, const Style& style) {
  const Space& space = results.space;
  const std::string subject =
      results.subjects.size() == 1 ? printable(results.subjects[0]) : plural(results.subjects.size(), "workload");
  return fmt::format("{}  {}\n\n{}{}",
                     style.bold(fmt::format("{} at {}", subject,
                                            plural(space.points.size(), space.is_sample ? "sampled point" : "point"))),
                     style.dim(fmt::format("speed-up in {} time", results.times_total ? "total" : "kernel")),
                     space.is_one_at_a_time ? ranking_table(results, style) : points_table(results, style),
                     findings(results, style));
}

}  // namespace warpsim
