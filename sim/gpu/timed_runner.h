// A launch whose blocks all run on the timing model.
#pragma once

#include "sim/gpu/launch_runner.h"

namespace warpsim {

class TimedRunner : public LaunchRunner {
 public:
  using LaunchRunner::LaunchRunner;

  void after_epoch() override;

 protected:
  void begin() override;
  void on_block_start(Multiprocessor& sm, Block& block, Cycle time) override;
  Cycle on_block_end(const BlockEnd& block) override;
  void abort_timed_blocks() override;
  std::optional<Cycle> settled_at() const override;
  void complete(LaunchResult& result, Cycle cycles) override;

 private:
  void add_profiles(LaunchResult& result) const;
  void add_policy_counters(PolicyCounters& sums, bool only_looks);

  std::optional<TimedLaunch> timed_;  // from begin() on
  Port first_fetch_;                  // every SM wants the same first lines of code, from the same slice of L2
};

}  // namespace warpsim
