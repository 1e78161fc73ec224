// The page draws itself, with the scripts in page/, from the data that this file gathers.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/code/modules.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/report/operator_totals.h"
#include "frontend/report/report_parts.h"
#include "frontend/views/page/assets.h"
#include "frontend/views/series.h"
#include "frontend/views/views.h"

namespace warpsim {
namespace {

constexpr size_t kMostBlocksDrawn = 5000;
constexpr size_t kMostKernelsListed = 200;
constexpr size_t kMostSpansDrawn = 7500;  // of launches, and of transfers, in the host timeline
constexpr size_t kMostHostEvents = 30'000;
constexpr size_t kTimeBins = 240;
constexpr size_t kMostRowsPlotted = 800;

// For each SM in turn, the mean number of resident blocks in each slice of time, in tenths.
json::array residency(const json::array& blocks, u32 sms, double cycles) {
  std::vector<double> bins(sms * kTimeBins);
  const auto place = [&](size_t i) { return std::clamp(blocks[i].to_number<double>() / cycles, 0.0, 1.0) * kTimeBins; };
  for (size_t i = 0; i + 3 < blocks.size(); i += 4) {
    const double start = place(i + 2), end = place(i + 3);
    for (auto bin = static_cast<size_t>(start); static_cast<double>(bin) < end; ++bin) {
      const auto left = static_cast<double>(bin);
      bins.at(blocks[i + 1].to_number<size_t>() * kTimeBins + bin) += std::min(end, left + 1) - std::max(start, left);
    }
  }
  json::array tenths;
  for (const double bin : bins) tenths.emplace_back(std::lround(10 * bin));
  return tenths;
}

void add_detail(json::object& launch, json::object recorded, u32 sms) {
  const size_t blocks = recorded.at("blocks").as_array().size() / 4;
  recorded["blocks_recorded"] = blocks;
  if (blocks > kMostBlocksDrawn) {
    json::array bins =
        residency(recorded.at("blocks").as_array(), sms, json_number(launch.at("metrics").at(metric::kCycles)));
    recorded.erase("blocks");
    recorded["residency"] = std::move(bins);
  }
  launch["detail"] = std::move(recorded);
}

// The launches that the page can show in full, by their places in the report.
class FullLaunches {
 public:
  explicit FullLaunches(const LaunchLog& log) : log_(log) {}

  json::object& add(size_t place) {
    const auto [entry, is_new] = objects_.try_emplace(place);
    if (is_new) {
      entry->second = launch_object(log_[place]);
      entry->second["name"] = readable_name(log_[place].kernel);
    }
    return entry->second;
  }

  json::array take() {
    json::array all;
    for (auto& [place, object] : objects_) all.push_back(std::move(object));
    return all;
  }

 private:
  const LaunchLog& log_;
  std::map<size_t, json::object> objects_;
};

void add_kernels(const Report& report, json::object& data, FullLaunches& launches) {
  const std::vector<const KernelTotal*> totals = report.launches.slowest_kernels_first();
  double all_ns = 0;
  for (const KernelTotal* total : totals) {
    all_ns += total->ns;
    if (data.at("kernels").as_array().size() >= kMostKernelsListed && total->faulted_launches == 0) continue;
    data.at("kernels").as_array().push_back(kernel_object(report, *total));
    launches.add(total->longest);
  }
  data["kernel_count"] = totals.size();
  data["kernels_ns"] = all_ns;
}

json::array operator_rows(const Report& report, const std::vector<OperatorTotal>& totals, FullLaunches& launches) {
  json::array rows;
  for (const OperatorTotal& total : std::span(totals).first(std::min(totals.size(), kMostKernelsListed))) {
    rows.push_back(operator_object(report, total));
    rows.back().at("name") = readable_name(total.call.name);
    launches.add(total.longest);
  }
  return rows;
}

// The first launches and transfers, for the host timeline. It ends where the first that is left out begins.
void add_spans(const Report& report, json::object& data, double drawn_until_ns) {
  json::array spans;
  json::object names;
  for (size_t place = 0; place < std::min(report.launches.size(), kMostSpansDrawn); ++place) {
    const LaunchEntry launch = report.launches.entry(place);
    const OperatorCall& call = report.launches.origin(launch.origin).call;
    const s64 number = launch.origin != 0 ? -s64{launch.origin} : launch.kernel;
    if (const std::string key = std::to_string(number); !names.contains(key)) {
      names[key] = launch.origin == 0    ? readable_name(report.launches.kernels()[launch.kernel].name)
                   : call.module.empty() ? call.name
                                         : call.name + " in " + call.module;
    }
    spans.push_back({number, launch.stream, launch.timed, tidy(launch.start_ns), tidy(launch.end_ns), launch.device});
  }
  for (size_t place = 0; place < std::min(report.transfers.size(), kMostSpansDrawn); ++place)
    data.at("transfers").as_array().push_back(transfer_object(report.transfers[place]));
  if (report.launches.size() > kMostSpansDrawn)
    drawn_until_ns = std::min(drawn_until_ns, report.launches.entry(kMostSpansDrawn).start_ns);
  if (report.transfers.size() > kMostSpansDrawn)
    drawn_until_ns = std::min(drawn_until_ns, report.transfers[kMostSpansDrawn].start_ns);
  data["launch_spans"] = std::move(spans);
  data["kernel_names"] = std::move(names);
  data["drawn_until_ns"] = drawn_until_ns;
}

// Where there are more rows than a plot can show, each is the mean of several.
void add_series(const Report& report, json::object& data) {
  const MetricSeries series = series_of(report);
  if (series.rows.empty()) return;
  const size_t together = ceil_div(series.rows.size(), kMostRowsPlotted);
  const auto ns_at = [&](Cycle cycle) { return tidy(report.config.clocks().nanoseconds(cycle).count); };
  json::array rows;
  for (size_t first = 0; first < series.rows.size(); first += together) {
    const std::span group = std::span(series.rows).subspan(first, std::min(together, series.rows.size() - first));
    json::array row{ns_at(group.front().cycle), ns_at(group.back().cycle + group.back().cycles)};
    for (size_t column = 0; column < series.names.size(); ++column) {
      double sum = 0, count = 0;
      for (const MetricSeries::Row& one : group) {
        sum += one.values[column].value_or(0);
        count += one.values[column] ? 1 : 0;
      }
      row.push_back(count > 0 ? json::value(with_digits(sum / count, 4)) : nullptr);
    }
    rows.push_back(std::move(row));
  }
  data["series"] = {{"names", json::array(series.names.begin(), series.names.end())}, {"rows", std::move(rows)}};
}

json::object page_data(const Report& report) {
  json::object data = report_outline(report);
  FullLaunches launches(report.launches);
  size_t faults = 0;
  for (size_t place = 0; place < report.launches.size(); ++place) {
    const LaunchEntry launch = report.launches.entry(place);
    const bool is_shown = place < kLaunchesShownInFull || (launch.faulted && ++faults <= kLaunchesShownInFull);
    if (is_shown && launch.description != LaunchEntry::kNoDescription) launches.add(place);
  }
  add_kernels(report, data, launches);
  if (report.launches.has_operators()) {
    data["by_operator"] = operator_rows(report, sum_by_operator(report.launches), launches);
    data["by_module"] = operator_rows(report, sum_by_module(report.launches), launches);
  }

  json::array events;
  for (const Recording& recording : report.recordings) {
    json::value root = parse_json({"the recording", recording.json});
    for (json::value& event : root.at("host_events").as_array()) {
      if (events.size() == kMostHostEvents) break;
      for (const size_t time : {3, 4}) event.at(time) = std::llround(json_number(event.at(time)) + recording.offset_ns);
      events.push_back(std::move(event));
    }
    for (json::value& recorded : root.at("launches").as_array()) {
      const auto place = report.launches.place_of(recording.first_id + recorded.at("id").to_number<u32>());
      if (place && recorded.as_object().contains("code"))
        add_detail(launches.add(*place), std::move(recorded.as_object()), report.config.layout.sm_count());
    }
  }
  data["launches"] = launches.take();
  data["launch_count"] = report.launches.size();
  for (json::value& refusal : data.at("refused_launches").as_array())
    refusal.at("name") = readable_name(refusal.at("name").as_string().c_str());
  add_spans(report, data, events.size() == kMostHostEvents ? json_number(events.back().at(4)) : report.total_ns);
  data["host_events"] = std::move(events);
  json::object& meanings = data["stall_meanings"].emplace_object();
  for (const std::string_view reason : kStallNames) meanings[reason] = stall_meaning(reason);
  add_series(report, data);
  data["sm_count"] = report.config.layout.sm_count();
  return data;
}

// No text of a user's can then end the element that holds it, or open a comment in it.
std::string inert(std::string_view json_text) {
  std::string text;
  for (const char letter : json_text) {
    if (letter == '<') {
      text += "\\u003c";
    } else {
      text += letter;
    }
  }
  return text;
}

}  // namespace

std::string report_page(const Report& report) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>warpsim report</title>
<style>
{}</style>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script type="application/json" id="data">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)",
                     page_style(), inert(compact_json(page_data(report))), page_script());
}

}  // namespace warpsim
