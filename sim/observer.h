// Observers watch a simulation, and cost nothing when none is attached.
#pragma once

#include <memory>
#include <span>

#include "isa/lower/program.h"
#include "sim/stall.h"
#include "sim/time.h"

namespace warpsim {

struct WarpIdentity {
  u32 launch = 0;
  u64 block = 0;  // in launch order: x fastest
  u32 warp = 0;   // within the block
  u32 sm = 0;
};

struct BlockEvent {
  u32 launch = 0;
  u64 block = 0;
  u32 sm = 0;
  Cycle cycle = 0;
};

struct WrittenValue {
  bool is_predicate = false;  // then lanes[0] holds the mask
  Row lanes;
};

struct IssueEvent {
  WarpIdentity warp;
  Cycle cycle = 0;
  const Program* program = nullptr;
  u32 pc = 0;  // index into Program::machine
  LaneMask active = 0;
  Cycle waited = 0;                       // since the warp's last issue
  Stall stall = Stall::selected;          // the reason for most of that
  std::span<const WrittenValue> written;  // its results, 32 bits at a time
  std::span<const u64> addresses;         // of a load, a store or an atomic: by lane, as the kernel computed them
};

enum class ServedBy : u8 { shared, remote_shared, constant_cache, l1, l2, far_l2, dram, host, peer };
enum class AccessKind : u8 { load, store, atomic };

// One line of a warp's access, or a whole access to shared memory.
struct AccessEvent {
  WarpIdentity warp;
  Cycle issued = 0;
  Cycle done = 0;
  const Program* program = nullptr;
  u32 pc = 0;
  AccessKind kind = AccessKind::load;
  u64 physical_address = 0;
  u8 sectors = 0;  // a bit for each of the line's four
  ServedBy served_by = ServedBy::l1;
  u64 address = 0;  // of the line, as kernels see it; 0 unless it is in global memory
};

// A stretch of time in which the SMs cannot affect one another.
struct EpochEvent {
  Cycle begin = 0;
  Cycle end = 0;
};

// Calls come from one thread, in an order that does not depend on the number of host threads. Issues and accesses
// exist only where a launch is timed. They are told after their epoch has run, SM by SM.
class Observer {
 public:
  virtual ~Observer() = default;

  // Asked once for each warp.
  virtual bool watches_warps() const { return false; }
  virtual bool watches(const WarpIdentity& /*warp*/) const { return true; }
  virtual bool watches_accesses() const { return false; }

  virtual void on_issue(const IssueEvent& /*event*/) {}
  virtual void on_access(const AccessEvent& /*event*/) {}
  virtual void on_block_start(const BlockEvent& /*event*/) {}
  virtual void on_block_end(const BlockEvent& /*event*/) {}
  // After all of the epoch's other events. Time in which the GPU is idle has no epochs.
  virtual void on_epoch(const EpochEvent& /*event*/) {}
  // For an observer of a plug-in: the run is over.
  virtual void on_finish() {}
};

using MakeObserver = std::unique_ptr<Observer> (*)();
void register_observer(MakeObserver make);

// With one of these at namespace scope in a plug-in, `run` and `exec` attach such an observer.
template <class Implementation>
struct RegisterObserver {
  RegisterObserver() {
    register_observer([]() -> std::unique_ptr<Observer> { return std::make_unique<Implementation>(); });
  }
};

}  // namespace warpsim
