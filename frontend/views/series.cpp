#include "frontend/views/series.h"

#include <boost/json/value.hpp>
#include <set>

#include "support/json.h"
#include "support/text.h"

namespace warpsim {

MetricSeries series_of(const Report& report) {
  std::vector<std::pair<Cycle, json::value>> recorded;
  std::set<std::string> names;
  for (const Recording& recording : report.recordings) {
    json::value root = parse_json({"the recording", recording.json});
    json::value* own = root.as_object().if_contains("series");
    if (own == nullptr) continue;
    for (const json::value& name : own->at("names").as_array()) names.emplace(name.as_string().c_str());
    recorded.emplace_back(report.config.clocks().nearest_cycle(Nanoseconds(recording.offset_ns)), std::move(*own));
  }
  MetricSeries series{{names.begin(), names.end()}};
  for (const auto& [offset, own] : recorded) {
    std::vector<size_t> columns;
    for (const json::value& name : own.at("names").as_array())
      columns.push_back(std::distance(names.begin(), names.find(name.as_string().c_str())));
    for (const json::value& numbers : own.at("rows").as_array()) {
      MetricSeries::Row& row =
          series.rows.emplace_back(offset + numbers.at(0).to_number<Cycle>(), own.at("interval").to_number<Cycle>());
      row.values.resize(names.size());
      for (size_t i = 0; i < columns.size(); ++i) {
        if (!numbers.at(i + 1).is_null()) row.values[columns[i]] = json_number(numbers.at(i + 1));
      }
    }
  }
  return series;
}

std::string series_csv(const MetricSeries& series) {
  std::string text = "cycle";
  for (std::string name : series.names) {
    // A plug-in names its own counters.
    std::ranges::replace_if(name, [](char letter) { return letter == ',' || letter == '"' || letter < ' '; }, '_');
    text += ',' + name;
  }
  for (const MetricSeries::Row& row : series.rows) {
    text += '\n' + std::to_string(row.cycle);
    for (const std::optional<double>& value : row.values) text += ',' + (value ? number_text(*value) : "");
  }
  return text + '\n';
}

}  // namespace warpsim
