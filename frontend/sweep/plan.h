// From what a user asks for to validated jobs. Nothing runs until every point has passed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontend/sweep/batch.h"
#include "frontend/sweep/space.h"

namespace warpsim {

struct SweepRequest {
  std::vector<std::string> workloads;
  std::vector<std::string> program;  // with its arguments, in place of workloads
  std::vector<std::string> inputs;   // more files that results depend on

  // The same at every point, unless varied.
  std::string gpu;
  std::vector<std::string> overrides;
  std::vector<std::string> params;
  std::vector<std::string> nvcc_flags;
  std::vector<std::string> simulation_flags;
  std::optional<u32> registers;  // also among those flags

  std::vector<Variation> variations;
  std::vector<Yaml> together;
  std::vector<Variation> baseline;  // one value each
  std::optional<u64> sample;
  std::optional<u64> sample_seed;
  bool one_at_a_time = false;  // without variations, of every key
  bool skip_invalid = false;
};

bool is_sweep_file(const Yaml& root);

// Adds a sweep file's contents to what the command line gave, which wins. The keys for simulation options, such as
// `mode`, are let through for the caller.
void add_sweep_file(const Yaml& root, SweepRequest& request);

// One workload at one point.
struct PlannedRun {
  std::optional<size_t> job;  // index into Batch::jobs; runs that would give the same result share one
  std::string problem;        // why there is no job
};

struct SweepPlan {
  Space space;
  std::vector<std::string> subjects;  // a short name for each workload, or for the program
  std::vector<PlannedRun> runs;       // by point, then by subject
  Batch batch;
  std::vector<std::string> input_files;
  // Jobs read copies of config files, so that the originals may be edited meanwhile. The text of each, by its path.
  std::map<std::string, std::string> config_copies;
};

// Throws InputError for the first invalid point, unless the request skips them.
SweepPlan plan_sweep(const SweepRequest& request, const std::string& executable, const std::string& out_folder);

}  // namespace warpsim
