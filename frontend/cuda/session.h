// A program's run as its user sees it: the options from `warpsim exec`, messages, and the report at the end.
#pragma once

#include <chrono>
#include <set>
#include <unordered_map>

#include "frontend/exec/process_journal.h"
#include "frontend/replay/capture.h"
#include "frontend/replay/program_what_if.h"
#include "frontend/replay/run_logger.h"
#include "frontend/views/logs.h"
#include "sim/config/plugins.h"
#include "sim/exec/address_space.h"

namespace warpsim::cuda {

class Session {
 public:
  // Without `warpsim exec`, it simulates an H100 and prints its own report.
  Session();

  const Config& config() const { return settings_.config; }
  const SimOptions& options() const { return settings_.options; }
  std::optional<u32> registers() const { return std::optional<u32>(settings_.registers); }
  // Empty without `warpsim exec`.
  const std::string& folder() const { return folder_; }
  std::chrono::seconds rank_timeout() const { return std::chrono::seconds(settings_.rank_timeout_s); }
  bool is_debugged() const { return debugged_; }
  // Whether each launch is waited for, so that a fault belongs to the call that caused it.
  bool launches_block() const { return launches_block_; }

  // When the program first uses the GPU: starts its journal, and returns where the driver is to send results.
  LaunchSinks begin();
  ProcessJournal& journal() { return *journal_; }

  // Sees every launch, in the order of their ids.
  void choose_mode(Launch& launch);
  void on_launch_start(const Launch& launch, const AddressSpace& memory);
  void on_launch_end(const LaunchResult& result);
  void on_bug(const Bug& bug);

  // False if it has been said before.
  bool say_once(const std::string& message);
  bool note_fault(const KernelFault& fault);
  // Some of the program could not be simulated.
  void note_bad_input() const;
  // At the program's exit. Launches that its destructors still make are waited for.
  void finish(double now_ns, u64 unfinished_launches);

 private:
  void leave_mark(const char* name) const;

  std::string folder_;
  ExecSettings settings_;
  LaunchCaptures captures_{settings_.config, settings_.options, settings_.capture_folder};
  Recorder recorder_;
  std::optional<PluginObservers> plugin_observers_;
  std::optional<ProcessJournal> journal_;
  std::optional<ProgramWhatIf> what_if_;
  std::unique_ptr<RunLogger> logger_;
  std::optional<WarpLog> warp_log_;
  std::optional<MemoryLog> memory_log_;
  bool debugged_;
  bool launches_block_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::set<std::string> said_;
  std::unordered_map<std::string, bool> matches_;  // by kernel
  u32 launches_ = 0;
  u64 matched_ = 0;
  std::set<u32> to_capture_;
};

}  // namespace warpsim::cuda
