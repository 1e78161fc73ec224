// One launch on a GPU, from its submission to its result. What every mode shares is here. TimedRunner,
// FunctionalRunner, SampledRunner and StandInRunner say which blocks are timed, and when the launch is over.
#pragma once

#include <optional>
#include <span>

#include "sim/gpu/compiled_kernel.h"
#include "sim/gpu/gpu_units.h"
#include "sim/gpu/launch_result.h"

namespace warpsim {

class LaunchRunner : public BlockQueue {
 public:
  // The units and the kernel must outlive it.
  LaunchRunner(GpuUnits& gpu, CompiledKernel& kernel, Launch launch, Cycle start);

  const Grid& grid() const { return grid_; }
  Cycle start() const { return start_; }
  u64 resident_blocks() const { return resident_blocks_; }
  u64 ended_blocks() const { return ended_blocks_; }
  bool is_stopped() const { return stopped_; }
  bool has_blocks_left() const { return resident_blocks_ != 0 || (!stopped_ && next != clusters); }

  // Another launch has been submitted while this one runs.
  void note_company();
  // Gives it a place in the ledger, and hands its blocks to the dispatcher.
  void admit(u8 account);
  void start_cluster(u64 cluster, std::span<const u32> sms, Cycle time) override;
  void end_block(const BlockEnd& block);
  // Ends its blocks where they stand, and starts no more. With no fault, the launch counts as cut short by a limit.
  void stop(std::optional<KernelFault> fault);
  // The same, with a fault that shows where its warps are.
  void stop_and_show_warps(FaultKind kind, std::string_view cause, std::string_view hint);
  // Once it is over.
  std::optional<LaunchResult> take_result();

  // For launches that are not simply timed throughout.
  virtual void on_requests(std::span<const Request> /*requests*/) {}
  virtual void after_epoch() {}
  virtual bool hastens_write_backs() const { return grid_.launch.trial && grid_.launch.trial->finds_l2_dirty; }
  // Whether it stands still by choice, and so is not deadlocked.
  virtual bool withholds_blocks() const { return false; }

 protected:
  virtual void begin() = 0;
  virtual void on_block_start(Multiprocessor& sm, Block& block, Cycle time) = 0;
  virtual void on_cluster_start(Cycle /*time*/) {}
  // Returns when the block's resources are free again.
  virtual Cycle on_block_end(const BlockEnd& block) = 0;
  virtual void abort_timed_blocks() {}
  // With no block left: when the last of its writes has landed, or nothing while some are on their way.
  virtual std::optional<Cycle> settled_at() const = 0;
  // Adds what the mode has measured. `cycles` are those from the first block's start to the last write.
  virtual void complete(LaunchResult& /*result*/, Cycle /*cycles*/) {}

  // Lets an untimed block be followed on its SM by the next few, without the dispatcher.
  void add_successors(Block& block);
  void announce_start(u64 block, u32 sm, Cycle time) const;
  void announce_end(const BlockEnd& block, Cycle time) const;
  bool had_company() const { return had_company_; }

  GpuUnits& gpu_;
  CompiledKernel& kernel_;
  Grid grid_;

 private:
  void populate_buffers();

  Cycle start_;
  Cycle first_block_at_ = 0;
  u64 resident_blocks_ = 0;
  u64 ended_blocks_ = 0;
  u64 untimed_block_instructions_ = 0;  // of the latest to end
  bool stopped_ = false;
  bool had_company_ = false;
};

}  // namespace warpsim
