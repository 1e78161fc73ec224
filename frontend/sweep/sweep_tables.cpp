#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/report/launch_report.h"
#include "frontend/sweep/sweep_report.h"
#include "support/encoding.h"
#include "support/json.h"

namespace warpsim {
namespace {

constexpr int kSpeedupDigits = 6;

// A spreadsheet would take text that starts with one of these for a formula.
std::string csv_text(std::string text) {
  text = valid_utf8(std::move(text));
  const size_t start = text.find_first_not_of(' ');
  if (start != std::string::npos && std::string_view("=+-@\t\r\n").find(text[start]) != std::string_view::npos) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_number(std::optional<double> value) { return value ? number_text(*value) : ""; }

std::optional<double> metric_of(const LaunchRow& launch, size_t column) {
  return column < launch.metrics.size() && !std::isnan(launch.metrics[column]) ? std::optional(launch.metrics[column])
                                                                               : std::nullopt;
}

std::optional<double> rounded(std::optional<double> speedup) {
  return speedup ? std::optional(with_digits(*speedup, kSpeedupDigits)) : std::nullopt;
}

std::string name_or_nothing(std::optional<Bottleneck> kind) { return kind ? std::string(name_of(*kind)) : ""; }

json::value json_of(std::optional<double> number) { return number ? json::value(*number) : nullptr; }
json::value json_of(const AxisValue& value) {
  return value.number ? json::value(*value.number) : json::string(value.text);
}

json::object json_of_run(const SweepResults& results, size_t point, size_t subject) {
  const RunResult& run = results.run(point, subject);
  json::array launches;
  for (const LaunchRow& launch : run.launches) {
    json::object metrics;
    for (const auto& [name, column] : results.metric_columns) {
      if (const auto value = metric_of(launch, column)) metrics[name] = *value;
    }
    json::object row{{"id", launch.id}, {"kernel", launch.kernel}, {"partial", launch.partial}};
    if (launch.bottleneck) row["bottleneck"] = name_of(*launch.bottleneck);
    row["metrics"] = std::move(metrics);
    launches.push_back(std::move(row));
  }
  json::object object{{"workload", results.subjects[subject]},
                      {"status", run.outcome.status},
                      {"message", run.outcome.message},
                      {"report", run.report},
                      {"speedup", json_of(rounded(results.speedup(point, subject)))},
                      {"kernels_ns", run.kernels_ns},
                      {"total_ns", run.total_ns},
                      {"kernels_j", tidy(run.kernels_j)},
                      {"total_j", tidy(run.total_j)},
                      {"launches", std::move(launches)}};
  if (run.sustained) {
    json::object& figures = object["sustained"].emplace_object();
    for (const auto& [name, field] : kSustainedFigures) figures[name] = *run.sustained.*field;
  }
  return object;
}

}  // namespace

void write_sweep_csv(const SweepResults& results, OutputFile& file) {
  const Space& space = results.space;
  std::vector<std::string> headings{"point", "workload"};
  std::ranges::copy(space.keys(), std::back_inserter(headings));
  headings.insert(headings.end(), {"status", "message", "speedup", "kernels_ns", "total_ns", "launch", "kernel",
                                   "partial", "bottleneck"});
  for (const auto& [name, column] : results.metric_columns) headings.push_back(name);
  headings.insert(headings.end(), {"kernels_j", "total_j"});
  const bool is_sustained =
      std::ranges::any_of(results.runs, [](const RunResult& run) { return run.sustained.has_value(); });
  for (const auto& [name, field] : kSustainedFigures) {
    if (is_sustained) headings.emplace_back(name);
  }
  std::ranges::transform(headings, headings.begin(), csv_text);
  file.write(join(headings, ",") + '\n');

  for (size_t index = 0; index < results.runs.size(); ++index) {
    const size_t point = index / results.subjects.size(), subject = index % results.subjects.size();
    const RunResult& run = results.runs[index];
    std::vector<std::string> cells{std::to_string(point), csv_text(results.subjects[subject])};
    for (const AxisValue& value : space.values_at(space.points[point])) {
      cells.push_back(value.number ? number_text(*value.number) : csv_text(value.text));
    }
    const std::string& message = run.outcome.message;
    const auto if_any = [&](double value) { return value > 0 ? number_text(value) : ""; };
    cells.insert(cells.end(),
                 {csv_text(run.outcome.status), csv_text(printable(message.substr(0, message.find('\n')))),
                  csv_number(rounded(results.speedup(point, subject))), if_any(run.kernels_ns), if_any(run.total_ns)});
    const std::string start = join(cells, ",");
    std::string energy = ',' + if_any(tidy(run.kernels_j)) + ',' + if_any(tidy(run.total_j));
    for (const auto& [name, field] : kSustainedFigures) {
      if (is_sustained) energy += ',' + if_any(run.sustained.value_or(Sustained{}).*field);
    }
    if (run.launches.empty()) file.write(start + std::string(headings.size() - cells.size(), ',') + '\n');
    for (const LaunchRow& launch : run.launches) {
      std::string line = fmt::format("{},{},{},{},{}", start, launch.id, csv_text(launch.kernel), launch.partial,
                                     name_or_nothing(launch.bottleneck));
      for (const auto& [name, column] : results.metric_columns) line += ',' + csv_number(metric_of(launch, column));
      file.write(line + energy + '\n');
    }
  }
}

// A point at a time, since a large sweep's tree would not fit in memory.
void write_sweep_json(const SweepResults& results, OutputFile& file) {
  const Space& space = results.space;
  const std::vector<std::string> keys = space.keys();
  json::array ranking;
  for (const auto& [axis, ratio] : rank_axes(results))
    ranking.push_back(json::object{{"axis", space.axes[axis].name()}, {"sensitivity", json_of(rounded(ratio))}});
  std::string head = json_text({{"format", 1},
                                {"kind", "sweep"},
                                {"keys", json::array(keys.begin(), keys.end())},
                                {"workloads", json::array(results.subjects.begin(), results.subjects.end())},
                                {"time", results.times_total ? "total" : "kernels"},
                                {"ranking", std::move(ranking)},
                                {"baseline", space.baseline}});
  head.resize(head.rfind('\n', head.size() - 2));
  file.write(head + ",\n \"points\": [\n");
  for (size_t point = 0; point < space.points.size(); ++point) {
    json::object values;
    for (const AxisValue& value : space.values_at(space.points[point])) {
      const std::string& key = keys[values.size()];
      values[key] = json_of(value);
    }
    json::array runs;
    for (size_t subject = 0; subject < results.subjects.size(); ++subject)
      runs.push_back(json_of_run(results, point, subject));
    std::string text = json_text({{"point", point},
                                  {"values", std::move(values)},
                                  {"geomean_speedup", json_of(rounded(results.speedup(point, std::nullopt)))},
                                  {"runs", std::move(runs)}});
    if (point + 1 < space.points.size()) text.insert(text.size() - 1, ",");
    file.write(text);
  }
  file.write("]}\n");
}

}  // namespace warpsim
