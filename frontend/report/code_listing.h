// A launch's PTX and source, with the counters of each line. This header is heavy: include it only from sources.
#pragma once

#include "frontend/report/json.h"
#include "sim/config/config.h"
#include "sim/gpu/launch_result.h"

namespace warpsim {

json::object code_listing(const Config& config, const LaunchResult& result);

}  // namespace warpsim
