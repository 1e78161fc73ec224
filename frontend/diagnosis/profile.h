// From the counters of machine instructions to what happened on each line of PTX.
#pragma once

#include <map>
#include <vector>

#include "frontend/report/finding.h"
#include "sim/metrics/metrics.h"
#include "sim/metrics/names.h"

namespace warpsim {

// What a machine instruction is part of.
enum class Role : u8 { other, global_access, shared_access, local_access, atomic, double_conversion, division };

// One for each of Program::machine.
std::vector<Role> roles_of(const Program& program);

// The first machine instruction after the last on the tensor cores; the end if there is none.
size_t epilogue_start(const Program& program);
constexpr const char* kEpilogueTime = "warpsim__warp_time_in_epilogue.pct";

// What is counted for each line.
// clang-format off
enum class Measure : u8 {
  executed, lanes, sectors, excess_sectors, passes, bank_conflicts, local_accesses, atomics, doubles, divisions,
  busiest_pipe,
  idled_lanes,    // charged to the branch that left them out
  barrier_waits,  // charged to the barrier
  memory_waits, products, epilogue,
  none,
};
// clang-format on

struct LineProfile {
  u32 ptx_line = 0;
  const ptx::SourcePosition* position = nullptr;
  Tally<Measure, static_cast<size_t>(Measure::none)> counts;
  StallCycles stalls;
};

// What each line did in a timed launch. The launch's program must outlive it.
class Profile {
 public:
  Profile(const Config& config, const LaunchResult& result, const std::vector<Role>& roles);

  // The lines that ran, in order.
  const std::vector<LineProfile>& lines() const { return lines_; }
  // Further metrics of the launch, which take counts by instruction to work out.
  const Metrics& metrics() const { return metrics_; }
  // The lines with most of the measure, the worst first; for Measure::none, the start of the kernel.
  std::vector<Site> sites(Measure measure) const;
  const ptx::Module& module() const { return *program_.module; }

 private:
  const Program& program_;
  std::vector<LineProfile> lines_;
  Metrics metrics_;
};

// Code inlined from another file counts as the line that called it.
std::optional<SourceLine> source_line_of(const ptx::Module& module, const ptx::SourcePosition* position);

}  // namespace warpsim
