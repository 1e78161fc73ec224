// A launch of which a Sampler has only some blocks timed, or none if an earlier launch's timing holds. While blocks run
// untimed it reserves the GPU, and keeps it until they would have ended.
#pragma once

#include "sim/gpu/timed_runner.h"

namespace warpsim {

class SampledRunner final : public TimedRunner {
 public:
  using TimedRunner::TimedRunner;

  // False if every block must be timed, whatever the mode.
  static bool can_sample(const Launch& launch, const BoundCode& code, const SimOptions& options);

  void on_requests(std::span<const Request> requests) override;
  void after_epoch() override;
  bool hastens_write_backs() const override {
    return TimedRunner::hastens_write_backs() || (!is_stopped() && sampler_->hastens_write_backs());
  }
  bool withholds_blocks() const override { return !is_stopped() && sampler_->withholds_blocks(); }

 private:
  void begin() override;
  void on_block_start(Multiprocessor& sm, Block& block, Cycle time) override;
  void on_cluster_start(Cycle time) override;
  Cycle on_block_end(const BlockEnd& block) override;
  std::optional<Cycle> settled_at() const override;
  void complete(LaunchResult& result, Cycle cycles) override;

  Reading reading_at(Cycle time) const;
  void resume(bool timed);
  void end_untimed_stretch();
  void release_gpu();
  void leave_in_l2(const Launch& launch);
  void update_memo(const LaunchResult& result, Cycle cycles);

  std::optional<Sampler> sampler_;  // from begin() on
  std::optional<TimingMemo::Key> memo_key_;
  std::shared_ptr<const Timing> known_;   // so that no block is timed here
  std::shared_ptr<const Timing> reused_;  // the same, if it is an earlier launch's
};

}  // namespace warpsim
