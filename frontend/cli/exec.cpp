#include <fmt/core.h>

#include <cstring>
#include <filesystem>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/log_flags.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/diagnosis/diagnose.h"
#include "frontend/exec/program_run.h"
#include "frontend/replay/ptx_substitutes.h"

namespace warpsim {
namespace {

class ExecCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.program(command_);
    flags.group("The program");
    flags.repeated("--nvcc-flag", nvcc_flags_, "FLAG", "Pass a flag to nvcc, for a .cu file; repeatable");
    flags.text("--time-kernels", timed_.kernels, "REGEX",
               "Time only kernels whose names match; others run functionally");
    flags.whole("--launch-skip", skip_, "Do not time the first N launches that match");
    flags.whole("--launch-count", timed_.count, "Time only N launches that match");
    flags.text("--capture", capture_folder_, "DIR",
               "Save the first chosen launch (or --launch-count of them) as a workload");
    flags.text("--ptx", ptx_folder_, "DIR", "Run on the PTX that 'warpsim optimize' wrote there");
    flags.whole("--rank-timeout", rank_timeout_,
                "Seconds to wait for a rank while the whole program is idle;\ndefault 60", 1, 1'000'000);
    simulation_.declare(flags);
    logs_.declare(flags);
    report_flags_.declare(flags);
    report_flags_.declare_series(flags);
    what_if_.declare(flags);
    flags.examples(R"(  warpsim exec -- app.cu
  nvcc -arch=sm_90 -cudart shared app.cu -o app && warpsim exec -- ./app input.txt
  warpsim exec --mode functional -q -- ctest
  warpsim exec --time-kernels gemm --launch-skip 2 --launch-count 1 --capture saved -- ./app
  warpsim exec --devices 4 --mode sampled -- torchrun --nproc-per-node 4 train.py
  warpsim exec -- gdb ./app)");
  }

  int run() override {
    if (command_.empty()) throw InputError("there is no program to run", "name it after --: warpsim exec -- ./app");
    check_files();
    if (!ptx_folder_.empty()) use_substitutes(ptx_folder_);
    const Stopwatch watch;
    ProgramOutcome outcome = run_program(command_, settings(), nvcc_flags_,
                                         [this](const std::string& folder) { logs_.take_memory_log(folder); });
    Report& report = outcome.report;
    if (what_if_.is_on) report.findings = diagnose_run(report, true);
    report.simulator.wall_seconds = watch.seconds();
    if (outcome.used_gpu()) report_flags_.print(report, stderr);
    report_flags_.write_files(report);
    explain_gaps(outcome);
    if (outcome.status != kDone) return outcome.status;
    if (outcome.faulted) return kKernelFaulted;
    return outcome.met_bad_input || report.incomplete ? kBadInput : kDone;
  }

 private:
  void explain_gaps(const ProgramOutcome& outcome) const {
    if (outcome.signal != 0) warn(fmt::format("the program ended on a signal ({})", strsignal(outcome.signal)));
    // A script may have hidden what the process said.
    if (outcome.met_bad_input && outcome.status == kDone)
      print_message(
          "error: some of the program could not be simulated; the process that met it said why on its stderr");
    if (outcome.report.incomplete) {
      print_message(InputError("some launches are missing from the report: a process ended with launches still queued, "
                               "or could not write them down",
                               "call cudaDeviceSynchronize before _exit or exec")
                        .what());
    } else if (!outcome.used_gpu() && outcome.signal == 0 && !outcome.met_bad_input && !report_flags_.quiet) {
      warn("the program did not use the GPU");
    }
  }

  void check_files() const {
    CommandFiles files;
    files.runs_program(command_);
    files.reads_config(simulation_.gpu);
    report_flags_.add_outputs(files);
    logs_.add_outputs(files);
    if (!capture_folder_.empty()) files.writes_under("--capture", capture_folder_ + "/launch_");
    files.check();
  }

  ExecSettings settings() const {
    ExecSettings settings{simulation_.config(), simulation_.options(), simulation_.registers, timed_};
    settings.rank_timeout_s = rank_timeout_.value_or(settings.rank_timeout_s);
    settings.timed.skip = skip_.value_or(0);
    kernel_matches(timed_.kernels, {});
    what_if_.check(settings.options);
    settings.detail = report_flags_.detail();
    settings.plugins = simulation_.plugins;
    settings.keeps_series = report_flags_.wants_series(settings.options);
    settings.interval = report_flags_.interval;
    settings.logs = logs_.choice(settings.options.mode);
    settings.what_if = what_if_.is_on;
    settings.described = what_if_.is_on ? Described::all : report_flags_.described();
    if (!capture_folder_.empty()) {
      // The program may change its working folder.
      settings.capture_folder = std::filesystem::absolute(capture_folder_);
    }
    return settings;
  }

  std::vector<std::string> command_;
  std::vector<std::string> nvcc_flags_;
  LaunchChoice timed_;
  std::optional<u64> skip_;
  std::optional<u64> rank_timeout_;
  std::string capture_folder_;
  std::string ptx_folder_;
  SimulationFlags simulation_;
  LogFlags logs_;
  ReportFlags report_flags_;
  WhatIfFlag what_if_;
};

const RegisterCommand<ExecCommand> kExec("exec", "Run a CUDA program on the simulated GPU");

}  // namespace
}  // namespace warpsim
