// A run's metrics over time, from the recordings of all its processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/report/report.h"

namespace warpsim {

struct MetricSeries {
  struct Row {
    Cycle cycle = 0;  // its first, on the report's clock
    Cycle cycles = 0;
    std::vector<std::optional<double>> values;  // beside `names`
  };
  std::vector<std::string> names;
  std::vector<Row> rows;
};

// Empty unless a series was recorded.
MetricSeries series_of(const Report& report);

std::string series_csv(const MetricSeries& series);

}  // namespace warpsim
