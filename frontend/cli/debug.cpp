#include <editline/readline.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "frontend/cli/command.h"
#include "frontend/cli/console.h"
#include "frontend/cli/shared_flags.h"
#include "frontend/debug/adapter.h"
#include "frontend/debug/commands.h"
#include "frontend/debug/engine.h"
#include "frontend/device/simulated_device.h"
#include "frontend/exec/program_run.h"
#include "frontend/workload/run.h"

namespace warpsim {
namespace {

class KernelOutput final : public LaunchSink {
  void on_launch_end(const LaunchActivity& launch) override {
    fmt::print("{}", launch.result.printed);
    std::ranges::for_each(launch.result.warnings, print_message);
  }
};

// With editing and history on a terminal, where an empty line repeats the last.
std::optional<std::string> read_debugger_command(std::string& last) {
  std::string line;
  if (isatty(STDIN_FILENO) == 0) return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
  errno = 0;
  const std::unique_ptr<char, decltype(&std::free)> typed(readline("(warpsim) "), std::free);
  if (typed == nullptr) return errno == EINTR ? std::optional(line) : std::nullopt;
  if (*typed != '\0') add_history((last = typed.get()).c_str());
  return last;
}

class DebugCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.positional("WORKLOAD", path_, "A workload (.yaml); or name a program after --", false);
    flags.program(command_);
    gpu_.declare(flags);
    workload_flags_.declare(flags);
    flags.group("Debugging");
    flags.toggle("--sanitize", sanitizes_, "Also stop at races, uninitialised values and overruns");
    flags.toggle("--dap", serves_editor_, "Speak the Debug Adapter Protocol on stdin and stdout, for an editor");
    flags.examples(R"(  warpsim debug reduce.yaml
  warpsim debug --sanitize -- app.cu
  nvcc -G -arch=sm_90 -cudart shared app.cu -o app && warpsim debug -- ./app input.txt
  printf 'break 12\nrun\nprint sum\n' | warpsim debug -- ./app)");
  }

  int run() override {
    if (!path_.empty() && !command_.empty()) throw InputError("name a workload, or a program after --, but not both");
    if (path_.empty() && command_.empty() && !serves_editor_)
      throw InputError("there is nothing to debug", "name a workload, or a program after --: warpsim debug -- ./app");
    if (std::getenv(debug::kSocketVariable) != nullptr) return be_debugged();
    gpu_.config();
    if (!path_.empty() && !is_cuda_source(path_)) read_yaml_file(path_);
    if (is_cuda_source(path_)) throw InputError(fmt::format("'{}' is no workload", path_), "a program goes after --");
    if (!serves_editor_) return take_commands();
    debug::serve_adapter(own_flags(), subject());
    return kDone;
  }

 private:
  // The debugger runs this same command again, as the process to be debugged.
  std::vector<std::string> own_flags() const {
    std::vector<std::string> words{"debug", "--gpu=" + gpu_.gpu};
    for (const auto& [flag, values] : {std::pair("--set=", &gpu_.overrides),
                                       {"--param=", &workload_flags_.params},
                                       {"--nvcc-flag=", &workload_flags_.nvcc_flags}}) {
      for (const std::string& value : *values) words.push_back(flag + value);
    }
    if (sanitizes_) words.emplace_back("--sanitize");
    return words;
  }

  std::vector<std::string> subject() const {
    std::vector<std::string> words = command_;
    if (!path_.empty() || !words.empty()) words.insert(words.begin(), path_.empty() ? "--" : path_);
    return words;
  }

  int take_commands() const {
    std::vector<std::string> arguments = own_flags();
    std::ranges::copy(subject(), std::back_inserter(arguments));
    const auto show = [](std::string_view text, bool is_error) {
      std::fwrite(text.data(), 1, text.size(), is_error ? stderr : stdout);
      std::fflush(stdout);
    };
    debug::Debuggee debuggee(arguments, show);
    debug::Commands commands(debuggee, [&](const std::string& text) { show(text, false); });
    struct sigaction only_interrupt{};
    only_interrupt.sa_handler = [](int) {};
    sigaction(SIGINT, &only_interrupt, nullptr);
    std::string last;
    while (const std::optional<std::string> line = read_debugger_command(last)) {
      try {
        if (!commands.run(*line)) break;
      } catch (const InputError& error) {
        print_message(error.what());
      }
    }
    return debuggee.status();
  }

  int be_debugged() {
    SimOptions options{.mode = Mode::functional, .sanitize = sanitizes_};
    const Config config = gpu_.config();
    std::vector<std::string> nvcc_flags{"-G"};
    std::ranges::copy(workload_flags_.nvcc_flags, std::back_inserter(nvcc_flags));
    if (path_.empty()) {
      const ProgramOutcome outcome =
          run_program(command_, {.config = config, .options = options, .described = Described::shown}, nvcc_flags);
      return outcome.status != kDone ? outcome.status
             : outcome.faulted       ? kKernelFaulted
             : outcome.met_bad_input ? kBadInput
                                     : kDone;
    }
    ModuleCache modules(nvcc_flags);
    const Workload workload = read_workload(read_yaml_file(path_), workload_flags_.options(config, {}), modules);
    std::map<std::string, ptx::Type, std::less<>> buffers;
    for (const Buffer& buffer : workload.buffers) buffers[buffer.name] = buffer.type;
    debug::attach_if_asked(options, std::move(buffers));
    KernelOutput output;
    const auto device = make_simulated_device(config, options, {&output});
    WorkloadRun(workload, *device).launch();
    return kDone;
  }

  std::string path_;
  std::vector<std::string> command_;
  GpuFlags gpu_;
  WorkloadFlags workload_flags_;
  bool sanitizes_ = false;
  bool serves_editor_ = false;
};

const RegisterCommand<DebugCommand> kDebug("debug", "Stop inside a kernel, step through it, and go back in time");

}  // namespace
}  // namespace warpsim
