// Runs the warps of one SM. It decides what happens, and never when.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isa/simd/row_kernels.h"
#include "sim/exec/bank_conflicts.h"
#include "sim/exec/device_heap.h"
#include "sim/exec/fault.h"
#include "sim/exec/op_probe.h"
#include "sim/exec/store_log.h"
#include "sim/exec/thread_scratch.h"

namespace warpsim {

// What all the SMs of a GPU share. Only read while they run.
struct World {
  const Config& config;
  const SimOptions& options;
  AddressSpace& memory;
  std::vector<ThreadScratch> scratch;  // by host thread, each of which writes its own
  u32 device = 0;
  DeviceHeap heap{memory, device};
  Checker* checker = nullptr;
  u64 epoch = 1;
  u64 period = 1;  // see spin_watch.h
};

// A KernelFault on its way out, with the launch that it ends.
struct LaunchFault {
  u32 launch;
  KernelFault fault;
};

// An mbarrier that is to hear of an asynchronous operation.
struct Completion {
  Block* block = nullptr;  // the mbarrier's; it may be another of the cluster
  u32 address = 0;         // in that block's shared memory
  u32 bytes = 0;
  u32 arrivals = 0;
  u64 follows_commit_of = 0;  // an epoch, if it tells of work that takes effect only then
};

struct ManagedTouch {
  Grid* grid = nullptr;
  u64 granule = 0;  // see Grid::managed_granules
  bool operator==(const ManagedTouch&) const = default;
};

// It is the Frame that each Handler is given, so a handler that needs more than registers gets it by Executor::of.
class Executor : public Frame {
 public:
  Executor(World& world, u32 sm);
  ~Executor();

  // The part that SMs drive.

  // Before each epoch in which the SM runs.
  void run_on_thread(u32 worker) { scratch_ = &world_.scratch[worker]; }

  // A block that is timed, or in a cluster, is set up at once. Any other is left to its SM's own turn, when other SMs
  // run beside it, and may be torn down in the turn in which it ends.
  Block& start_block(Grid& grid, u64 index, bool timed);
  void set_up(Block& block);
  void tear_down(Block& block);
  // Turns a block that has ended into the first of its successors.
  void start_successor(Block& block);
  // Only between epochs. The block's warps may be in any state.
  void end_block(Block& block);
  std::span<const std::unique_ptr<Block>> blocks() const { return blocks_; }

  // Runs a ready warp of a timed block until it must wait, has run about `quantum` ops, or comes to an op whose moment
  // matters. It fills the warp's BurstRecord, and returns the machine instructions that it ran. Throws LaunchFault.
  u32 run(Warp& warp, Cycle now, u32 quantum);
  // One round of a block that is not timed: its warps take turns until each must wait for a commit or has ended, or the
  // block has had its share. Returns the machine instructions run. Throws LaunchFault.
  u64 run_round(Block& block, Cycle now);
  // Runs one op at a time, and keeps each one's results for an observer.
  u32 run_one(Warp& warp, Cycle now, std::vector<WrittenValue>& written);

  // The operation that holds this ticket has landed.
  void complete(Ticket ticket, Cycle now);
  // After each commit, and after the host has had a turn.
  void begin_epoch();
  // Suspended try_waits give up. False if there was none.
  bool time_out_waits();

  // Timed warps that have become ready. The SM empties it.
  std::vector<Warp*> woken;
  StoreLog log;
  std::vector<ManagedTouch> managed_touches;  // in this epoch
  bool polled_host_memory = false;
  OpProbe* probe = nullptr;  // of the timed warp that is about to run

  // The part that handlers use, about the warp that is running.

  static Executor& of(Frame& frame) { return static_cast<Executor&>(frame); }
  World& world() const { return world_; }
  Checker* checker() const { return world_.checker; }  // null without the sanitizer
  Warp& warp() const { return *warp_; }
  Block& block() const { return *warp_->block; }
  Grid& grid() const { return *grid_; }
  u32 sm() const { return sm_; }
  Cycle now() const { return now_; }
  const RowKernels& kernels() const { return kernels_; }
  BankModel& banks() { return banks_; }
  ThreadScratch& scratch() const { return *scratch_; }

  u64 input64(const Op& op, size_t i, u32 lane) const {
    return in(op.input(i))[lane] | u64{in(op.input(i + 1))[lane]} << 32U;
  }
  Frame frame_of(const Warp& warp, const Path& path) const;
  // After a handler has moved lanes to another activation, or grown the storage.
  void enter_current_frame();
  // The block's shared memory from address_map::kSharedBegin.
  std::span<u8> shared_variables() const { return shared_variables_; }

  // For a native::Call. The exception that is being handled is thrown again when the native code has returned.
  void hold_exception() {
    held_exception_ = std::current_exception();
    interrupted_ = true;
  }
  bool is_interrupted() const { return interrupted_; }

  [[noreturn]] void fault(FaultKind kind, const Op& op, u32 lane, std::string_view cause, std::string_view hint = {},
                          u32 byte = 0) const;
  // Once for each instruction of a launch.
  void warn(const Op& op, u32 lane, std::string_view cause);

  // Null outside any region that this GPU can reach.
  const Region* region_at(u64 address) {
    const Region* region = likely_region(address);
    return region != nullptr && region->holds(address, 1) ? region : find_region(address);
  }

  // Every access to a region says so here, as managed memory migrates to whichever side touches it.
  void touch(const Region& region, u64 address, u64 bytes) {
    if (region.kind == RegionKind::managed) [[unlikely]]
      note_managed_touch(region, address, bytes);
  }

  // Whether the op is to leave a record in the warp's BurstRecord.
  bool records(const Op& op) const { return timed_ && grid_->plans[&op - grid_->ops.data()].recorded; }
  // Adds one for an access, and lines to the latest; see BurstRecord.
  AccessRecord& record(const Op& op, Route route, AccessKind kind);
  void add_line(LineAccess line) { warp_->burst.add_line(line); }
  void add_range(u64 physical, u64 bytes) { warp_->burst.add_range(physical, bytes); }

  // The op's results will be written by an effect in the log, and nothing may use them sooner.
  void await_results(const Op& op);
  void note_logged_atomic();
  // The warp goes no further in this epoch.
  void await_commit();
  // The completions take effect at once if the warp is not timed; otherwise when the ticket, which belongs in an
  // AccessRecord, is due.
  Ticket complete_later(std::vector<Completion> completions);
  // Some path of a warp, running or not, no longer waits.
  void wake(Warp& warp) {
    if (warp.state != WarpState::blocked) return;
    warp.state = WarpState::ready;
    if ((warp.paths.can_go_on() || select_path(warp)) && warp.block->timed) woken.push_back(&warp);
  }
  // From the next op on.
  void start_stepping() { warp_->is_stepped = interrupted_ = true; }
  void stop_stepping() { warp_->is_stepped = world_.options.stepper != nullptr; }
  bool has_independent_threads() const { return independent_; }

 private:
  // What a Ticket stands for.
  struct InFlight {
    std::shared_ptr<Cluster> cluster;
    std::vector<Completion> completions;
  };

  // What a burst has run.
  struct Progress {
    u32 issued = 0;  // machine instructions
    u32 ops = 0;
  };

  template <bool kTimed>
  u32 run_burst(Warp& warp, u32 quantum, Progress done);
  u32 run_untimed(Warp& warp, u32 quantum, Progress done);
  u32 take_turn(Warp& warp, const native::Code* code);
  u32 finish_turn(Warp& warp, Progress done);
  bool are_abreast(const Block& block) const;
  u32 run_abreast(Block& block, const native::Code& code, u64& instructions);
  template <bool kTimed>
  u32 run_next(Warp& warp, Path& path, u32 end, bool is_whole_run, bool& should_yield);
  template <bool kTimed>
  u32 step(Warp& warp, Path& path, bool& should_yield);
  u64 step_each_warp(Block& block);
  enum class Halt : u8 { at_other_op, for_other_lanes, quantum_used };
  Halt run_freely(Warp& warp, u32 quantum, Progress& done);
  u32 run_native(const native::Code& code, u32 pc) {
    interrupted_ = false;
    pc = code.run(pc, native_);
    if (interrupted_ && held_exception_) [[unlikely]]
      std::rethrow_exception(std::exchange(held_exception_, nullptr));
    return pc;
  }
  u32 run_native(const native::Code& code, u32 pc, u32 quantum, Progress& done) {
    native_.machine_bias = done.issued - native_.ops[pc].machine;
    native_.op_bias = done.ops - quantum - pc;
    pc = run_native(code, pc);
    done = {native_.machine_bias + native_.ops[pc].machine, native_.op_bias + quantum + pc};
    return pc;
  }
  void tell_native_of(LaneMask lanes, u32 join);
  u32 run_timed_straight(u32 pc, u32 end, LaneMask lanes);
  void enter(Block& block, Cycle now);
  // In the kernel's own frame; run_burst enters any other.
  void enter(Warp& warp) {
    warp_ = &warp;
    warp.ran_in = world_.period;
    if (warp.storage == nullptr) begin_warp(warp);
    native_.rows = warp.rows.data();
    native_.predicates = warp.predicates;
    native_.thread_ids = grid_->thread_ids[warp.index].data();
    static_cast<Frame&>(*this) = {native_.rows, native_.constants, native_.predicates};
  }
  bool select_path(Warp& warp);
  void begin_warp(Warp& warp);
  void end_warp(Warp& warp);
  void record_segment(u32 begin, u32 end, LaneMask lanes);
  // In this epoch, it has run an atomic or an ordered load that takes effect only at the commit.
  bool has_logged_effects(const Warp& warp) const { return warp.logged_in == world_.epoch; }
  bool awaits_commit() const { return has_logged_effects(*warp_) && !warp_->awaited.empty(); }
  bool must_wait_for_commit(const Op& op, const OpPlan& plan) const;
  u32 run_plain(u32 pc, u32 end, LaneMask lanes);
  u32 run_probed(u32 pc, u32 end, LaneMask lanes);
  bool run_branch(const Op& op, Path& path);
  void run_control(const Op& op, Path& path);
  void refresh_logged_state();
  bool after_poll(Warp& warp);
  // Device buffers lie a gap apart, so each has places of its own here unless there are many.
  const Region*& likely_region(u64 address) {
    return likely_regions_[address / AddressSpace::kDeviceGap % likely_regions_.size()];
  }
  const Region* find_region(u64 address);
  void note_managed_touch(const Region& region, u64 address, u64 bytes);

  World& world_;
  const RowKernels& kernels_ = row_kernels();
  ThreadScratch* scratch_ = world_.scratch.data();
  Warp* warp_ = nullptr;
  Grid* grid_ = nullptr;
  Cycle now_ = 0;
  u32 sm_;
  bool independent_;
  bool timed_ = false;
  bool ended_on_poll_ = false;  // the latest burst ended by going round a loop that polls
  bool interrupted_ = false;    // a plain op has started to await its results
  std::span<u8> shared_variables_;
  native::Run native_{.frame = this};
  std::exception_ptr held_exception_;
  std::array<const Region*, 32> likely_regions_{};
  std::array<const Region*, 4> recent_regions_{};
  u32 next_recent_ = 0;
  u64 regions_generation_ = 0;
  BankModel banks_;

  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<std::unique_ptr<Block>> spare_blocks_;
  std::vector<u32> spare_slots_;
  u32 slots_ = 0;
  std::vector<Warp*> awaiting_commit_;
  std::vector<InFlight> in_flight_;  // by Ticket
  std::vector<Ticket> spare_tickets_;
};

}  // namespace warpsim
