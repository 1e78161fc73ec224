// Writes a run's journal, from which its report is made.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "frontend/report/report.h"
#include "frontend/results/describe_launch.h"
#include "frontend/results/described.h"
#include "frontend/results/journal.h"
#include "sim/host/launch_sink.h"

namespace warpsim {

// May add to what is said of a launch. Launches that came out alike are described, and so amended, once.
using AmendLaunch = std::function<void(const LaunchResult&, LaunchReport&)>;

class ReportSink final : public LaunchSink {
 public:
  explicit ReportSink(Config config, Described described = Described::all, Spool journal = {}, AmendLaunch amend = {})
      : config_(std::move(config)), described_(described), journal_(std::move(journal)), amend_(std::move(amend)) {}
  ReportSink(const ReportSink&) = delete;
  ReportSink& operator=(const ReportSink&) = delete;

  void on_launch_end(const LaunchActivity& launch) override;
  void on_transfer(const TransferActivity& transfer) override { write(JournalRecord::transfer, transfer); }
  void on_host_event(const HostEvent& event) override;
  void on_settled(double ns) override { write(JournalRecord::settled, ns); }
  void on_bug(const Bug& bug) override;
  // A launch that the driver would not take.
  void note_refusal(const std::string& kernel, const std::string& cause);
  // The time on the machine's clock at which this process's began.
  void note_start(double ns) { write(JournalRecord::start, ns); }
  // Launch::origin counts these, from 1.
  void note_origin(std::string_view json) { write_text(JournalRecord::origin, json); }

  // Of all that has ended, with the host's clock at `now_ns`.
  Report report(const SimOptions& options, double now_ns);

  // For a journal that another process reads. A checkpoint leaves the file so that it would tell the truth if this one
  // ended now. It is needed only when the GPU has just become busy, or is idle with something new to tell.
  bool needs_checkpoint(u64 unfinished_launches) const;
  void checkpoint(double now_ns, u64 unfinished_launches);

 private:
  struct Kernel {
    u32 number = 0;
    double longest_ns = -1;
  };
  struct Description {
    std::shared_ptr<const Program> program;  // so that no other takes its address
    u64 number = 0;
  };

  void write_text(JournalRecord kind, std::string_view bytes);
  template <class Record>
  void write(JournalRecord kind, const Record& record) {
    write_text(kind, {reinterpret_cast<const char*>(&record), sizeof record});
  }
  Kernel& kernel_named(const std::string& name);
  u64 description_of(const LaunchActivity& launch);

  Config config_;
  Described described_;
  Spool journal_;
  AmendLaunch amend_;
  LaunchDescriber describer_{config_};
  std::unordered_map<std::string, Kernel> kernels_;
  std::unordered_map<u32, double> longest_ns_by_origin_;
  std::unordered_map<u64, Description> descriptions_;  // the latest, by the hash of what they are made from
  u64 description_count_ = 0;
  u64 launches_ = 0;
  u64 timed_launches_ = 0;
  u64 checkpointed_bytes_ = 0;
  bool checkpoint_is_busy_ = false;
};

}  // namespace warpsim
