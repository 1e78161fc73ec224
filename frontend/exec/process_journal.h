// A program's process keeps its journal in the exec folder, where `warpsim exec` finds it however the process ends.
#pragma once

#include <optional>
#include <string>

#include "frontend/exec/exec_settings.h"
#include "frontend/results/report_sink.h"

namespace warpsim {

// If the journal cannot be written, it says so and empties the file, and the program goes on.
class ProcessJournal final : public LaunchSink {
 public:
  // With no folder, as when the libraries are used without `warpsim exec`, finish() prints the report.
  ProcessJournal(const std::string& folder, const ExecSettings& settings, AmendLaunch amend = {});

  void on_launch_end(const LaunchActivity& launch) override;
  void on_transfer(const TransferActivity& transfer) override;
  void on_host_event(const HostEvent& event) override;
  void on_settled(double ns) override;
  void on_bug(const Bug& bug) override;
  void note_refusal(const std::string& kernel, const std::string& cause);

  void note_start(double ns);
  void note_origin(std::string_view json);
  // After each of the program's calls.
  void checkpoint(double now_ns, u64 unfinished_launches);
  // At the program's exit.
  void finish(double now_ns, u64 unfinished_launches, const Recorder& recorder, double wall_seconds);

 private:
  template <class Write>
  void guarded(Write write);

  const ExecSettings& settings_;
  std::string path_;
  std::string recording_path_;
  std::optional<ReportSink> sink_;  // none once it has failed
};

// The report of every process that has used a GPU. See add_journals.
Report gather_journals(const std::string& folder, const ExecSettings& settings);

}  // namespace warpsim
