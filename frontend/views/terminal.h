// The report as a terminal shows it.
#pragma once

#include <string>

#include "frontend/report/report.h"
#include "support/text.h"

namespace warpsim {

// More than a few launches are summed by kernel, unless `every_launch`.
std::string render_report(const Report& report, const Style& style, bool every_launch = false);

std::string render_launches(const LaunchLog& launches, const Style& style, bool every_launch);

// The sums by operator and by module, for a PyTorch program.
std::string render_operators(const LaunchLog& launches, const Style& style);
// Empty unless there are operators or stand-ins.
std::string render_time_by_way(const LaunchLog& launches, const Style& style);
std::string line_text(const SourceLine& source);  // "train.py:12"
// "1.42 mJ"
std::string joules_text(double joules);
// "DRAM 41%, static 27%, L2 9%": the largest parts.
std::string energy_shares_text(const Joules& joules);

// Time, bottleneck, occupancy, throughputs, hit rates, stalls and findings. What the metrics lack is left out.
std::string render_launch(const LaunchReport& launch, const Style& style);

std::string render_findings(const std::vector<Finding>& findings, const Style& style);

}  // namespace warpsim
