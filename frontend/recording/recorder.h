// Watches a run for what the page and the timeline show beyond the report. What it keeps is bounded.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/config/config.h"
#include "sim/host/launch_sink.h"
#include "sim/observer.h"

namespace warpsim {

class SeriesRecorder;

enum class Detail : u8 {
  none,
  series,    // only metrics over time, which go with the other two as well if they are asked for
  timeline,  // host events, and each block's SM and time
  page,      // also the code with its counters, and the issues of each launch's first warp
};

class Recorder final : public Observer, public LaunchSink {
 public:
  explicit Recorder(Detail detail);
  ~Recorder() override;

  // Before attach(). Without an interval, it chooses one.
  void keep_series(const Config& config, std::optional<u64> interval);

  // Adds it to both, unless there is nothing to record.
  void attach(SimOptions& options, LaunchSinks& sinks);

  bool watches_warps() const override { return detail_ == Detail::page; }
  bool watches(const WarpIdentity& warp) const override { return warp.block == 0 && warp.warp == 0; }
  void on_issue(const IssueEvent& event) override;
  void on_block_start(const BlockEvent& event) override;
  void on_block_end(const BlockEvent& event) override;
  void on_launch_end(const LaunchActivity& launch) override;
  void on_host_event(const HostEvent& event) override;

  // For Recording::json. It reads the source files that the PTX names.
  std::string finish(const Config& config) const;

  struct BlockSpan {
    u64 block = 0;
    u32 sm = 0;
    Cycle start = 0;
    Cycle end = 0;
  };
  struct Issue {
    Cycle cycle = 0;
    u32 pc = 0;
    LaneMask active = 0;
    Stall stall = Stall::selected;
  };
  // A launch whose code the page may show.
  struct Featured {
    LaunchResult result;
    std::vector<Issue> issues;
  };

 private:
  struct Running {
    std::vector<BlockSpan> blocks;
    std::unordered_map<u64, size_t> unfinished;  // places in `blocks`
    std::vector<Issue> issues;
  };
  struct Kernel {
    Cycle total = 0;
    std::optional<Featured> longest;  // kept only for the slowest kernels
    Cycle longest_cycles = 0;
  };

  void feature(const LaunchResult& result, std::vector<Issue> issues);
  std::vector<const Kernel*> slowest_kernels_first() const;

  Detail detail_;
  std::unique_ptr<SeriesRecorder> series_;
  std::unordered_map<u32, Running> running_;
  std::map<u32, std::vector<BlockSpan>> blocks_;  // of timed launches, in cycles from their starts
  u64 block_count_ = 0;
  std::vector<Featured> first_launches_;
  std::map<std::string, Kernel> kernels_;
  size_t kernels_featured_ = 0;
  std::vector<HostEvent> host_events_;
  bool host_events_cut_ = false;
};

}  // namespace warpsim
