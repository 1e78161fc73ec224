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
  void run_on_thread(u32 worker) {
    scratch_ = &world_.scratch[worker];
    native_.load_shapes = scratch_->load_shapes.data();
  }

  // A block in a cluster is set up at once. Any other is left to its SM's own turn, when other SMs run beside it, and
  // is torn down in the turn in which it ends.
  Block& start_block(Grid& grid, u64 index, bool timed);
  void set_up(Block& block);
  void tear_down(Block& block);
  // Of a block whose warps have all ended. Afterwards Block::warps may be empty.
  void give_back_warps(Block& block);
  // Turns a block that has ended into the first of its successors.
  void start_successor(Block& block);
  // The block's warps may be in any state. For one in a cluster, or one that is followed, only between epochs.
  void end_block(Block& block);
  std::span<const std::unique_ptr<Block>> blocks() const { return blocks_; }

  // These four throw LaunchFault.

  // Runs a ready warp of a timed block, in the cycle of its next instruction, until it must wait, has had its share, or
  // comes to an op whose moment matters. True if it has stopped only for the block's other warps to catch up.
  bool run(Warp& warp, Cycle now);
  // The same for one op, whose results it keeps for an observer.
  bool run_one(Warp& warp, Cycle now, std::vector<WrittenValue>& written);
  // Straight after either: these warps of the block take turns ahead of the clock, for as long as they can.
  void run_ahead(const Warp& latest, u32 warps);
  // One round of a block that is not timed: its warps take turns until each must wait for a commit or has ended, or the
  // block has had its share. Returns the machine instructions run.
  u64 run_round(Block& block, Cycle now);

  // What a timed warp has done in the latest of those calls.
  BurstRecord& burst_of(const Warp& warp) const { return scratch_->bursts[warp.index]; }

  // What most epochs need of it.
  void read_ahead() const { read_ahead_bytes(this, 2 * kHostLineBytes); }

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
  native::LoadShape& shape_in_hand() const { return *native_.shape_in_hand; }
  u64 regions_generation() const { return native_.generation; }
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

  // The same, or else null or any other region that it can reach.
  const Region* likely_region_at(u64 address) { return likely_region(address); }

  // Every access to a region says so here, as managed memory migrates to whichever side touches it.
  void touch(const Region& region, u64 address, u64 bytes) {
    if (region.kind == RegionKind::managed) [[unlikely]]
      note_managed_touch(region, address, bytes);
  }

  BurstRecord& burst() const { return *burst_; }  // if it is timed
  // Whether the op is to leave a record there.
  bool records(const Op& op) const { return timed_ && grid_->plans[&op - grid_->ops.data()].recorded; }
  // These add one for an access.
  AccessRecord& record(const Op& op, Route route, AccessKind kind) const {
    auto& record = burst().add<AccessRecord>(op.machine);
    record.route = route;
    record.kind = kind;
    record.hint = op.access.ordered && route == Route::global ? CacheHint::bypass_l1 : op.access.hint;
    record.read_only = op.access.read_only;
    record.returns = op.results != 0 || op.access.awaited;
    return record;
  }
  void record(const Op& op, SharedUse use) const { burst().add(op.machine, SharedRecord{.use = use}); }
  // The running warp has arrived at a barrier of its block.
  void record_arrival() const {
    if (timed_ && grid_->runs_past_barriers) burst().add_arrival();
  }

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
    if (unblock(warp) && warp.block->timed) woken.push_back(&warp);
  }
  // The same, but the SM is not told. True if the warp has become ready.
  bool unblock(Warp& warp) {
    if (warp.state != WarpState::blocked) return false;
    warp.state = WarpState::ready;
    return warp.paths.can_go_on() || select_path(warp);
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

  static constexpr u32 kQuantum = 2048;  // ops of a warp's turn

  // burst.cpp
  template <bool kTimed>
  u32 run_burst(Warp& warp, u32 quantum, Progress done);
  template <bool kTimed>
  bool must_end_before(const OpPlan& plan, Progress done);
  template <bool kTimed>
  u32 run_next(Warp& warp, Path& path, u32 end, bool& should_yield);
  template <bool kTimed>
  u32 step(Warp& warp, Path& path, bool& should_yield);
  enum class Halt : u8 { at_other_op, for_other_lanes, quantum_used };
  template <bool kTimed>
  Halt run_freely(Warp& warp, u32 quantum, Progress& done);
  bool run_on_time(Warp& warp, Cycle now, u32 quantum);

  // turns.cpp
  template <bool kTimed>
  u32 take_turn(Warp& warp, const native::Code* code);
  template <bool kTimed>
  u32 finish_turn(Warp& warp, Progress done);
  void record_barrier(u32 pc);
  bool are_abreast(const Block& block) const;
  template <bool kTimed>
  u32 run_abreast(Block& block, const native::Code& code, u64& instructions);
  u32 run_seats(std::span<const native::Seat> seats, const native::Code& code, u32 start, u64 instructions, u32& goal,
                Progress& done);
  u32 run_straight_through(Block& block, const native::Code& code, u64& instructions);
  bool ends_simply(const Op& op, const Block& block) const;
  u64 step_each_warp(Block& block);

  // Returns the op before which it has stopped.
  template <bool kTimed>
  u32 run_native(const native::Code& code, u32 pc, LaneMask lanes, u32 quantum, Progress& done) {
    if (kTimed) record_segment(pc, pc, lanes);
    native_.machine_bias = done.issued - native_.ops[pc].machine;
    native_.op_bias = done.ops - quantum - pc;
    interrupted_ = false;
    pc = code.run(pc, native_);
    if (interrupted_ && held_exception_) [[unlikely]] {
      native_.abreast = {};
      std::rethrow_exception(std::exchange(held_exception_, nullptr));
    }
    done = {native_.machine_bias + native_.ops[pc].machine, native_.op_bias + quantum + pc};
    if (kTimed) burst().latest_segment().end = native_.ops[pc].machine;
    return pc;
  }
  void record_segment(u32 begin, u32 end, LaneMask lanes) const {
    burst().add_segment(native_.ops[begin].machine, native_.ops[end].machine, lanes);
  }
  void enter(Block& block, Cycle now);
  // In the kernel's own frame; run_burst enters any other.
  void enter(Warp& warp) {
    warp_ = &warp;
    burst_ = &burst_of(warp);
    native_.trail = &burst_->trail;
    prepare(warp);
    native_.seat = seat_of(warp);
    static_cast<Frame&>(*this) = {warp.rows.data(), native_.constants, warp.predicates};
  }
  // For a turn.
  void prepare(Warp& warp) {
    warp.ran_in = world_.period;
    if (warp.storage == nullptr) begin_warp(warp);
  }
  native::Seat seat_of(Warp& warp) const {
    return {warp.rows.data(), warp.predicates, grid_->thread_ids[warp.index].data(), &warp};
  }
  void note_interpreted(HotCode::Way way, u32 ops) const;
  bool select_path(Warp& warp);
  void restart(Block& block);
  void forget_warps_of(const Block& block);
  void begin_warp(Warp& warp);
  void end_warp(Warp& warp);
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
  BurstRecord* burst_ = nullptr;
  Grid* grid_ = nullptr;
  Cycle now_ = 0;
  u32 sm_;
  bool independent_;
  bool timed_ = false;
  // Of a timed warp's turn.
  bool is_on_time_ = false;         // it runs in the cycle of its first instruction
  bool block_takes_turns_ = false;  // all the block's other warps have had theirs since its last
  bool waits_for_block_ = false;    // it has ended so that they may have theirs
  bool ended_on_poll_ = false;      // the latest burst ended by going round a loop that polls
  bool interrupted_ = false;        // a plain op has started to await its results
  std::span<u8> shared_variables_;
  native::Run native_{
      .frame = this, .occupant = &warp_, .load_shapes = scratch_->load_shapes.data(), .written = log.bounds().data()};
  std::exception_ptr held_exception_;
  std::array<const Region*, 32> likely_regions_{};
  std::array<const Region*, 4> recent_regions_{};
  u32 next_recent_ = 0;
  BankModel banks_;

  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<std::unique_ptr<Block>> spare_blocks_;
  std::vector<u32> spare_slots_;
  u32 slots_ = 0;
  std::vector<Warp*> awaiting_commit_;
  std::vector<InFlight> in_flight_;  // by Ticket
  std::vector<Ticket> spare_tickets_;
};

inline void Executor::begin_warp(Warp& warp) {
  auto& spare = scratch_->spare_storage;
  warp.storage = spare.empty() ? std::make_unique<Storage>() : std::move(spare.back());
  if (!spare.empty()) spare.pop_back();
  Storage& storage = *warp.storage;
  storage.local.clear();  // or what a thread found there would depend on the host's threads
  warp.frames.resize(1);
  warp.frames[0] = {.lanes = warp.paths.alive()};
  const LinkedFunction& kernel = grid_->program.functions[0];
  if (storage.rows.size() < kernel.rows || storage.predicates.size() < kernel.predicates || kernel.local_bytes != 0)
    return warp.make_room(warp.frames[0], kernel);
  warp.rows = {storage.rows.data(), kernel.rows};
  warp.predicates = storage.predicates.data();
  warp.predicates[0] = kAllLanes;
}

}  // namespace warpsim
