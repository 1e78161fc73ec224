// Options that several commands have in common.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "frontend/cli/command_files.h"
#include "frontend/cli/flags.h"
#include "frontend/recording/recorder.h"
#include "frontend/report/report.h"
#include "frontend/results/described.h"

namespace warpsim {

struct WorkloadOptions;

void declare_plugins(Flags& flags, std::vector<std::string>& plugins);

// Which GPU.
struct GpuFlags {
  std::string gpu = "h100";
  std::vector<std::string> overrides;
  std::vector<std::string> plugins;  // absolute paths; they are loaded as they are parsed

  void declare(Flags& flags);
  Config config() const;
};

// Of every command that simulates.
struct SimulationFlags : GpuFlags {
  std::string mode = "timing";
  std::string stray_reads = "fault";
  bool cold_caches = false;
  bool sanitize = false;
  bool sustained = false;
  std::optional<u64> jobs;
  std::optional<u64> seed;
  std::optional<u64> max_instructions;
  std::optional<u64> max_cycles;
  std::optional<u64> registers;

  void declare(Flags& flags);
  SimOptions options() const;
  // The flags that would give another warpsim process these options, but for --gpu, --set and --jobs.
  std::vector<std::string> arguments() const;
};

// Of every command that reads workloads.
struct WorkloadFlags {
  std::vector<std::string> params;
  std::vector<std::string> nvcc_flags;

  void declare(Flags& flags);
  WorkloadOptions options(const Config& config, const SimulationFlags& simulation) const;
};

// Of every command that ends in a report.
struct ReportFlags {
  std::string json;
  std::string html;
  std::string timeline;
  bool all_launches = false;
  bool quiet = false;
  std::string series;
  std::optional<u64> interval;

  void declare(Flags& flags);
  // For the commands that have a Recorder.
  void declare_series(Flags& flags);
  bool wants_series(const SimOptions& options) const;
  void add_outputs(CommandFiles& files) const;
  void write_files(const Report& report) const;
  void print(const Report& report, std::FILE* stream) const;
  bool uses_stdout() const;
  // What a Recorder must keep for the files.
  Detail detail() const;
  Described described() const;
};

// Of the commands that can run their subject again.
struct WhatIfFlag {
  bool is_on = false;

  void declare(Flags& flags);
  void check(const SimOptions& options) const;
};

}  // namespace warpsim
