// The sums by operator and by module that the views show.
#pragma once

#include "frontend/report/launch_log.h"

namespace warpsim {

// The slowest first. Each sum has the call of its slowest part.
std::vector<OperatorTotal> slowest_calls_first(const LaunchLog& log);
std::vector<OperatorTotal> sum_by_operator(const LaunchLog& log);
// A stack's layers are summed: "blocks.3.mlp" counts as "blocks.*.mlp". Calls in no module are summed by line.
std::vector<OperatorTotal> sum_by_module(const LaunchLog& log);

TimeByWay time_by_way(const LaunchLog& log);

}  // namespace warpsim
