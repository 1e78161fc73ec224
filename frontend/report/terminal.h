// The report as a terminal shows it.
#pragma once

#include <string>

#include "frontend/report/report.h"
#include "frontend/report/text.h"

namespace warpsim {

// More than a few launches are summed by kernel, unless `every_launch`.
std::string render_report(const Report& report, const Style& style, bool every_launch = false);

// One screen: time, bottleneck, occupancy, throughputs, hit rates and stalls. What the metrics lack is left out.
std::string render_launch(const LaunchReport& launch, const Style& style);

}  // namespace warpsim
