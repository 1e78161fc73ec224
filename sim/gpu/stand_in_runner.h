// A stand-in on the program's GPU. The host gives its values and the bench its time, for which it holds the SMs that
// its blocks would fill. None of its blocks runs here.
#pragma once

#include "sim/gpu/launch_runner.h"

namespace warpsim {

class StandInRunner final : public LaunchRunner {
 public:
  using LaunchRunner::LaunchRunner;

  void start_cluster(u64 cluster, std::span<const u32> sms, Cycle time) override;
  bool withholds_blocks() const override { return next == clusters; }

 private:
  void begin() override;
  void on_block_start(Multiprocessor& /*sm*/, Block& /*block*/, Cycle /*time*/) override {}
  Cycle on_block_end(const BlockEnd& /*block*/) override { return gpu_.now; }
  std::optional<Cycle> settled_at() const override;
  void complete(LaunchResult& result, Cycle cycles) override;

  void compute_values(const StandIn& stand_in);
  void find_time(const StandIn& stand_in);
  void ask_for_sms();
  u64 share_sms_with_teams(u64 sms);
  void meet(Cycle time);

  std::shared_ptr<const StandInBench::Result> timed_;  // null in functional mode
  Cycle cycles_ = 0;
  Cycle end_ = 0;  // kNever while it waits for its team
  std::vector<u32> held_sms_;
};

}  // namespace warpsim
