// What timing a launch has found, kept apart from the launch so that it can stand for others.
#pragma once

#include "sim/gpu/launch_result.h"

namespace warpsim {

struct Timing {
  Cycle cycles = 0;  // from its first block's start to its last write
  double error = 0;
  double touched_sectors = 0;
  bool ran_whole = true;
  Counters counters;
  std::vector<InstructionCounters> instructions;
  PolicyCounters policy_counters;
};

// Of a launch in a sampled mode.
Timing timing_of(LaunchResult result, const Config& config);

// Two runs differ by one step of some count. This carries each number on along that line, by so many more steps.
Timing carry_on(const Timing& shorter, Timing longer, double steps, const Config& config);

}  // namespace warpsim
