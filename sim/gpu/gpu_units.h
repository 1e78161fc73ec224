// The parts of one GPU that its launches share.
#pragma once

#include <deque>
#include <memory>

#include "sim/gpu/dispatcher.h"
#include "sim/gpu/sm_array.h"
#include "sim/gpu/stand_in_bench.h"
#include "sim/gpu/timing_memo.h"
#include "sim/memory/memory_system.h"

namespace warpsim {

class Sanitizer;

// What the GPUs of a System share. All must outlive them.
struct SystemParts {
  const Config& config;
  const SimOptions& options;
  AddressSpace& memory;
  Workers& workers;
  const Cycle& now;
  Sanitizer* sanitizer = nullptr;
};

class GpuUnits {
 public:
  GpuUnits(const SystemParts& system, u32 device);

  // The crossbar, L2 and DRAM. They are large, so they exist only from the first timed launch on; until then, null.
  MemorySystem* memory() const { return memory_.get(); }
  bool memory_is_idle() const { return !memory_ || memory_->idle(); }
  // For a launch that is about to be timed: makes them, with what copies have left in L2.
  void prepare_memory();
  // The same for another GPU's request, which flushes nothing.
  MemorySystem& ready_memory();
  // These bytes have been written from outside the SMs, which leaves the last of them in L2.
  void leave_in_l2(u64 address, u64 bytes);
  // The same, for bytes that may be touched again and again.
  void renew_in_l2(u64 address, u64 bytes);
  // How much of these bytes a launch would find in L2, if it touches `others` bytes before it gets to them.
  double share_in_l2(u64 address, u64 bytes, u64 others) const;
  // The same for bytes that were last touched so many bytes ago.
  double share_kept_in_l2(u64 distance) const;
  // Empties L2, unless a timed launch is using it.
  void flush_l2();

  const Config& config;
  const SimOptions& options;
  Workers& workers;
  const Cycle& now;
  Sanitizer* const sanitizer;
  const Cycle epoch;
  World world;
  Ledger ledger;
  PolicyCounters policy_counters;  // of the dispatcher
  Dispatcher dispatcher;
  SmArray sms;
  TimingMemo memo;
  StandInBench bench;

  u64 launches = 0;  // submitted, and not yet ended
  u32 timed_launches = 0;
  u64 resident_blocks = 0;
  // Of the kernels that run together with other GPUs': the SMs that they want, and when the latest will end.
  u64 team_sms = 0;
  Cycle team_end = 0;
  bool only_spun = false;      // in the last period of the deadlock watch
  bool made_progress = false;  // a block has started or ended, or a store landed, since the deadlock watch last looked

 private:
  struct LineRange {
    LineNumber first;
    u64 count;
    bool has(LineNumber line) const { return static_cast<LineNumber>(line - first) < count; }
  };

  // Nothing if L2 is not to keep them.
  std::optional<LineRange> lines_of(u64 address, u64 bytes) const;
  std::optional<u64> lines_touched_since(LineNumber line) const;
  void drop_memory_if_unused();

  std::unique_ptr<MemorySystem> memory_;
  std::deque<LineRange> copied_;  // since a launch was last timed
};

}  // namespace warpsim
