#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/exec/fault.h"
#include "sim/exec/launch.h"
#include "sim/gpu/occupancy.h"
#include "sim/stats/counters.h"
#include "sim/stats/energy.h"

namespace warpsim {

struct TimedCode;

struct Sampling {
  double timed_share = 1;     // of the blocks
  double error_estimate = 0;  // relative, on the time
};

struct LaunchResult {
  Launch launch;
  Occupancy occupancy;
  // As Nsight Compute times it: with the fixed costs of starting and ending a grid. A functional launch takes a
  // nominal time, which means nothing.
  Cycle start = 0;
  Cycle end = 0;
  bool partial = false;  // stopped by max_instructions
  std::optional<Sampling> sampling;
  std::optional<KernelFault> fault;
  std::string printed;                // by printf
  std::vector<std::string> warnings;  // whole messages
  std::vector<u64> managed_granules;  // see Grid

  u64 warp_instructions = 0;  // machine instructions, in every mode
  // Where it was timed:
  std::shared_ptr<const TimedCode> timed_code;
  Counters counters;
  std::vector<InstructionCounters> instructions;  // beside Program::machine
  PolicyCounters policy_counters;
  LaunchEnergy energy;  // the front end sets it, as it knows how busy the board has been

  bool was_timed() const { return !instructions.empty(); }
};

}  // namespace warpsim
