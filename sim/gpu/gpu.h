// One device of a System: its launches, and its part in each step of an epoch.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "sim/gpu/launch_runner.h"

namespace warpsim {

class Gpu {
 public:
  Gpu(const SystemParts& system, u32 device);

  u32 device() const { return units_.world.device; }

  void submit(CompiledKernel& kernel, Launch launch, Cycle start);
  void note_copy_to(u64 address, u64 bytes);
  bool busy() const { return units_.launches != 0; }
  // Nothing happens on a busy GPU before this. It is kNever while all its kernels wait for those of other GPUs.
  Cycle first_event() const;
  // The host has had a turn, and may have freed memory.
  void resume();

  // The steps of an epoch, in order. The system runs the SMs after the first, and commits their logs beside the second.

  // Starts blocks and delivers replies. Returns the SMs that have work.
  std::span<Multiprocessor* const> begin_epoch();
  // Hands their requests to the memory system, if there is one, which the system then runs.
  MemorySystem* send_requests();
  // Frees the blocks that have ended, and stops the launches that have faulted.
  void end_epoch();
  // With the clock moved on: applies the limits, looks for a deadlock, and adds the launches that are over.
  void review_launches(bool others_may_act, std::vector<LaunchResult>& results);

  // Whether the SMs have enough to do in this epoch to pay for waking host threads.
  bool is_worth_threads() const;
  MemorySystem* memory() const { return units_.memory(); }
  MemorySystem& ready_memory() { return units_.ready_memory(); }
  // Whether it may yet write what another GPU is polling for.
  bool may_act() const { return (!units_.only_spun || units_.made_progress) && first_event() != kNever; }
  // The end of the last epoch that it has run.
  Cycle ran_until() const { return ran_until_; }
  void note_stores() { units_.made_progress = true; }
  // Whether the epoch just ended only ran a sampled launch's untimed blocks, whose time is added afterwards.
  bool epoch_took_no_time() const { return epoch_took_no_time_; }
  std::optional<Progress> progress() const;

 private:
  std::unique_ptr<LaunchRunner> make_runner(CompiledKernel& kernel, Launch launch, Cycle start);
  void admit_launches();
  void tell_stepper() const;
  void enforce_limits();
  void collect_ended(std::vector<LaunchResult>& results);

  GpuUnits units_;
  std::deque<std::unique_ptr<LaunchRunner>> waiting_;   // for an account in the ledger
  std::vector<std::unique_ptr<LaunchRunner>> running_;  // the oldest first
  std::array<LaunchRunner*, Ledger::kAccounts> by_account_{};
  std::vector<u8> free_accounts_;

  std::vector<Multiprocessor*> awake_;
  std::vector<BlockEnd> block_ends_;
  u64 untimed_blocks_ = 0;
  bool epoch_took_no_time_ = false;
  Cycle ran_until_ = -1;
  u64 instructions_ = 0;  // of the running launches
  u64 instructions_in_epoch_ = 0;
};

}  // namespace warpsim
