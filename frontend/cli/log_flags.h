// --log-warp and --log-memory.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "frontend/cli/command_files.h"
#include "frontend/cli/flags.h"
#include "frontend/exec/exec_settings.h"
#include "frontend/views/logs.h"
#include "sim/options.h"
#include "support/output_file.h"

namespace warpsim {

class LogFlags {
 public:
  void declare(Flags& flags);
  void add_outputs(CommandFiles& files) const { files.writes("--log-memory", memory_path_, {".csv"}); }
  LogChoice choice(Mode mode) const;
  // For a program, whose own process writes the logs: takes its log of memory from there.
  void take_memory_log(const std::string& exec_folder) const;
  // Adds the observers that were asked for. A warp's log goes to `stream`.
  void attach(SimOptions& options, std::FILE* stream);
  // After the run, whether or not it faulted.
  void finish();

 private:
  std::string warp_;
  std::string memory_path_;
  std::optional<WarpLog> warp_log_;
  std::optional<OutputFile> memory_file_;
  std::optional<MemoryLog> memory_log_;
};

}  // namespace warpsim
