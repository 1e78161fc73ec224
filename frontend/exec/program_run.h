// Runs a CUDA program over the drop-in libraries.
#pragma once

#include <string>
#include <vector>

#include "frontend/exec/exec_settings.h"
#include "frontend/report/report.h"

namespace warpsim {

struct ProgramOutcome {
  int status = 0;  // 128 + the signal, if one ended it
  int signal = 0;
  bool faulted = false;
  bool met_bad_input = false;
  Report report;  // of every process that used a GPU

  bool used_gpu() const { return report.total_ns > 0 || report.incomplete; }
};

// The program shares our stdin, stdout and stderr. A .cu file is compiled first. Throws
// InputError if it cannot start. `collect` may take files from the exec folder before that goes.
ProgramOutcome run_program(std::vector<std::string> command, const ExecSettings& settings,
                           const std::vector<std::string>& nvcc_flags,
                           const std::function<void(const std::string& folder)>& collect = {});

}  // namespace warpsim
