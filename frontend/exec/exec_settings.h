// How `warpsim exec` and the drop-in libraries talk: through a scratch folder, which the environment names.
#pragma once

#include <optional>
#include <string>

#include "frontend/recording/recorder.h"
#include "frontend/results/described.h"
#include "sim/config/config.h"
#include "sim/options.h"
#include "support/diagnostic.h"

namespace warpsim {

constexpr const char* kExecFolderVariable = "WARPSIM_EXEC";

// What the libraries leave in the folder, beside their journals.
constexpr const char* kFaultMark = "/fault";
constexpr const char* kBadInputMark = "/bad_input";
constexpr const char* kPidName = "/pid";  // of `exec`, from which all of the program's processes descend
constexpr const char* kMemoryLogName = "/memory.csv";

// Which launches are timed; the others run functionally. As in Nsight Compute, the counts are of those that match.
struct LaunchChoice {
  std::string kernels;  // a regular expression; empty matches all
  u64 skip = 0;
  std::optional<u64> count;
};

// Of --log-warp and --log-memory.
struct LogChoice {
  std::optional<u64> block;
  u32 warp = 0;
  bool memory = false;
};

struct ExecSettings {
  Config config;
  SimOptions options;
  std::optional<u64> registers;
  LaunchChoice timed;
  std::string capture_folder;
  Detail detail = Detail::none;
  Described described = Described::all;
  bool what_if = false;
  LogChoice logs;
  std::vector<std::string> plugins;  // reading the settings loads them
  bool keeps_series = false;
  std::optional<u64> interval;
  u64 rank_timeout_s = 60;
};

// A process that has the libraries holds the folder until it ends, and so do its forks. `exec` waits for them all, or
// their launches would be missing from its report.
void hold_exec_folder(const std::string& folder);
void wait_until_exec_folder_is_free(const std::string& folder);

void write_exec_settings(const std::string& folder, ExecSettings settings);
ExecSettings read_exec_settings(const std::string& folder);

// For a program or a library that holds NVIDIA's own runtime.
InputError static_runtime_error(std::string_view binary);

// Whether the kernel's name, mangled or not, holds a match. Throws InputError if the expression is bad.
bool kernel_matches(const std::string& expression, const std::string& kernel);

}  // namespace warpsim
