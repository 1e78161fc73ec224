// What a report says of one launch.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/report/bottleneck.h"
#include "frontend/report/finding.h"
#include "frontend/report/origin.h"
#include "sim/gpu/launch_result.h"
#include "sim/metrics/metrics.h"

namespace warpsim {

struct LaunchReport {
  u32 id = 0;
  std::string kernel;    // as the PTX names it
  std::string stand_in;  // the call or operator that the kernel was timed for, if it is one of ours
  std::optional<OperatorCall> call;
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  u32 dynamic_shared_bytes = 0;
  u32 device = 0;
  u32 stream = 0;
  std::optional<u32> parent;  // the id of the launch that made it, if a kernel did
  double start_ns = 0;
  double end_ns = 0;
  bool partial = false;
  std::optional<Sampling> sampling;
  std::string fault;  // its whole message, if any
  std::optional<Verdict> verdict;
  Metrics metrics;
  std::map<std::string, u64> opcodes;
  std::optional<Roofline> roofline;
  std::vector<Finding> findings;  // the costliest first
  std::vector<SkippedRule> skipped_rules;
};

// Rounds a time or a metric. Further digits are noise, and would not survive every JSON reader.
double tidy(double value);

}  // namespace warpsim
