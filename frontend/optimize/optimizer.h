// Searches for the rewrites that make a subject fastest while its outputs stay within a tolerance.
#pragma once

#include "frontend/optimize/bench.h"
#include "frontend/report/finding.h"

namespace warpsim {

// Below this, a gain may be chance in the schedule.
constexpr double kWorthKeeping = 1.02;

// One rewrite of one group of kernels, on top of the changes before it.
struct CodeChange {
  const Rewrite* rewrite = nullptr;
  std::string kernel;
  std::string description;
  std::string ptx_file;
  std::vector<Site> sites;  // the busiest first
  u32 lines_left = 0;       // of PTX, which the tolerance did not allow to change
  double kernel_speedup = 1;
  double speedup = 1;          // of all launches
  double relative_change = 0;  // the largest in any output, once this rewrite is made
};

// A rewrite that applied to a group, and was not kept.
struct RejectedChange {
  const Rewrite* rewrite = nullptr;
  std::string kernel;
  std::string reason;
};

struct Trial {
  std::string rewrite;            // a rewrite's name, "combined" or "best"
  std::string description;        // what changed, or why nothing did
  std::map<u64, SourceText> ptx;  // the modules that changed, by their keys
  Measurement measured;
  double speedup = 1;

  bool ran() const { return !ptx.empty() && measured.failure.empty(); }
};

struct OptimizerRequest {
  std::vector<const Rewrite*> rewrites;
  std::optional<double> tolerance;  // relative to each output's largest magnitude
  // Also report each rewrite alone, and those that gain together, whatever they do to the outputs.
  bool tries_each_alone = false;
  std::function<void(const Rewrite&)> on_progress;
};

struct OptimizerResult {
  double ns = 0;
  std::vector<Trial> trials;        // "best" is the last, if anything gained
  std::vector<CodeChange> changes;  // what "best" is made of
  std::vector<RejectedChange> rejected;
  u32 runs = 0;
};

OptimizerResult optimize(OptimizerSubject& subject, const Config& config, const OptimizerRequest& request);

}  // namespace warpsim
