#include "frontend/cuda/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "frontend/debug/engine.h"
#include "frontend/replay/ptx_substitutes.h"
#include "sim/config/load.h"

namespace warpsim::cuda {

namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A process that outlives `warpsim exec` finds its folder gone.
std::string exec_folder() {
  const std::string folder = environment(kExecFolderVariable);
  return access(folder.c_str(), W_OK) == 0 ? folder : "";
}

[[gnu::constructor]] void hold_folder_from_the_start() { hold_exec_folder(environment(kExecFolderVariable)); }

bool runs_under_debugger() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") continue;
  status >> word;
  std::string tracer;
  std::ifstream("/proc/" + word + "/comm") >> tracer;
  return tracer.find("gdb") != std::string::npos || tracer.find("lldb") != std::string::npos;
}

}  // namespace

Session::Session()
    : folder_(exec_folder()),
      settings_(folder_.empty() ? ExecSettings{.config = load_config("h100"), .described = Described::shown}
                                : read_exec_settings(folder_)),
      recorder_(settings_.detail),
      debugged_(runs_under_debugger()),
      launches_block_(debugged_ || environment("CUDA_LAUNCH_BLOCKING") == "1") {
  if (settings_.what_if)
    what_if_.emplace(config(), options(), [this](const std::string& message) { say_once(message); });
}

LaunchSinks Session::begin() {
  const auto add_gains = [this](const LaunchResult& result, LaunchReport& launch) {
    if (what_if_) what_if_->add_gains(result, launch);
  };
  LaunchSinks sinks{&journal_.emplace(folder_, settings_, add_gains)};
  if (what_if_) sinks.push_back(&*what_if_);
  logger_ = RunLogger::from_environment();
  if (logger_) sinks.push_back(logger_.get());
  if (settings_.keeps_series) recorder_.keep_series(config(), settings_.interval);
  recorder_.attach(settings_.options, sinks);
  plugin_observers_.emplace().attach(settings_.options);
  debug::attach_if_asked(settings_.options);
  if (const LogChoice& logs = settings_.logs; logs.block) {
    settings_.options.observers.push_back(
        &warp_log_.emplace(*logs.block, logs.warp, [](std::string_view text) { fmt::print(stderr, "{}", text); }));
  }
  // Of a program's processes, the first to use the GPU has the log.
  if (std::FILE* file = settings_.logs.memory ? std::fopen((folder_ + kMemoryLogName).c_str(), "wxe") : nullptr)
    settings_.options.observers.push_back(
        &memory_log_.emplace([file](std::string_view text) { fmt::print(file, "{}", text); }));
  return sinks;
}

void Session::choose_mode(Launch& launch) {
  regroup_threads(launch);
  if (logger_) logger_->choose_mode(launch);
  const LaunchChoice& choice = settings_.timed;
  const std::string& kernel = launch.stand_in ? launch.stand_in->name : launch.program->kernel->name;
  if (!choice.kernels.empty() && !matches_.contains(kernel)) matches_[kernel] = kernel_matches(choice.kernels, kernel);
  const bool past_skip = (choice.kernels.empty() || matches_[kernel]) && matched_++ >= choice.skip;
  const u64 place = matched_ - choice.skip;
  const bool chosen = past_skip && place <= choice.count.value_or(place);
  if (!chosen) launch.mode = Mode::functional;
  // A stand-in has no values of its own to replay.
  if (chosen && !launch.stand_in && !settings_.capture_folder.empty() && (choice.count || to_capture_.empty()))
    to_capture_.insert(launches_);
  ++launches_;
}

void Session::on_launch_start(const Launch& launch, const AddressSpace& memory) {
  if (logger_) logger_->watch(memory);
  if (what_if_) what_if_->copy_if_affordable(launch, memory);
  if (!to_capture_.contains(launch.id)) return;
  try {
    say_once(captures_.save(launch, memory));
  } catch (const InputError& error) {
    say_once(error.what());
    note_bad_input();
  }
}

void Session::on_launch_end(const LaunchResult& result) {
  if (!result.printed.empty()) {
    std::fwrite(result.printed.data(), 1, result.printed.size(), stdout);
    std::fflush(stdout);
  }
  for (const std::string& warning : result.warnings) say_once(warning);
  if (const auto error = captures_.error_in_copy(result)) {
    say_once(error->what());
    note_bad_input();
  }
}

void Session::on_bug(const Bug& bug) {
  if (bug.is_in_launch) return;
  say_once(bug.message);
  if (bug.is_error) leave_mark(kFaultMark);
}

bool Session::say_once(const std::string& message) {
  if (!said_.insert(message).second) return false;
  const bool is_located =
      !message.starts_with("error:") && !message.starts_with("warning:") && !message.starts_with("note:");
  std::fprintf(stderr, "%s%s\n", is_located ? "" : "warpsim: ", message.c_str());
  return true;
}

bool Session::note_fault(const KernelFault& fault) {
  if (!say_once(fault.what())) return false;
  leave_mark(kFaultMark);
  return true;
}

void Session::note_bad_input() const { leave_mark(kBadInputMark); }

void Session::leave_mark(const char* name) const {
  if (!folder_.empty()) std::ofstream(folder_ + name).close();
}

void Session::finish(double now_ns, u64 unfinished_launches) {
  launches_block_ = true;
  if (plugin_observers_) plugin_observers_->finish();
  if (warp_log_ && !warp_log_->saw_warp()) say_once("warning: --log-warp: no such warp was timed");
  const LaunchChoice& choice = settings_.timed;
  if (matched_ <= choice.skip && (!choice.kernels.empty() || choice.skip != 0 || !settings_.capture_folder.empty())) {
    say_once(fmt::format("warning: no launch was chosen: {} of {} matched, and {} were to be skipped", matched_,
                         launches_, choice.skip));
  }
  journal_->finish(now_ns, unfinished_launches, recorder_,
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
}

}  // namespace warpsim::cuda
