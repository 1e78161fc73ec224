// A streaming multiprocessor: when its warps issue. docs/timing.md describes the model.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <vector>

#include "sim/core/load_store_unit.h"
#include "sim/core/pipes.h"
#include "sim/core/ready_queue.h"
#include "sim/exec/executor.h"
#include "sim/stats/ledger.h"

namespace warpsim {

class Sm {
 public:
  struct Ended {
    Block* block;
    Cycle time;
  };

  Sm(World& world, Executor& executor, Ledger& ledger);

  // These are for between epochs.
  void start_block(TimedLaunch& launch, Block& block, Cycle time, Cycle code_ready);
  // Whether it has been sent a block of the launch, and so has its first instructions.
  bool has_met(const TimedLaunch& launch) const;
  // Drops the launch's warps. Its accesses stay in flight.
  void abort(const TimedLaunch& launch, Cycle now);
  // When the launch's last write here was done; none while it has blocks or accesses.
  std::optional<Cycle> settled_at(const TimedLaunch& launch) const;
  void forget(const TimedLaunch& launch);

  // Whether advance() would do anything, given an empty inbox.
  bool has_work_before(Cycle until) const { return next_event_ < until || !executor_.woken.empty(); }
  // Whether it would, at any time.
  bool is_idle() const { return !has_work_before(kNever); }
  // Empties the inbox, and runs the epoch on that host thread. Throws LaunchFault.
  void advance(Cycle now, Cycle until, std::vector<Reply>& inbox, u32 worker);

  // To be called in this order, with some time between, while the host runs earlier SMs.
  void read_ahead_self() const;
  void read_ahead_parts() const;

  // Adds the time that the launch's blocks and warps have had so far, which is otherwise counted when they end.
  void add_open_time(const TimedLaunch& launch, Cycle now, Counters& counters) const;

  ObservedEvents& observed() { return lsu_.observed; }
  std::vector<Request>& outbox() { return lsu_.l1.outbox; }

  std::vector<Ended> ended;  // the GPU empties it
  PolicyCounters policy_counters;

 private:
  struct Scheduler final : ResidentWarps {
    u32 pc_of(u32 slot) const override { return warps[slot]->op->pc; }
    u64 block_of(u32 slot) const override { return warps[slot]->warp->block->index; }
    bool waits_for_memory(u32 slot) const override { return warps[slot]->state == TimedWarp::State::awaiting_memory; }
    bool waits_for_others(u32 slot) const override { return warps[slot]->state == TimedWarp::State::blocked; }
    bool loads_next(u32 slot) const override;

    std::unique_ptr<WarpScheduler> policy;
    WarpSet resident = 0;
    u32 last = 0;  // the slot that issued last
    Pipes pipes;
    RegisterBanks banks;
    ReadyQueue queue;
    std::array<TimedWarp*, kMostWarpsPerScheduler> warps{};

    BoundedQueue accesses, warpgroup_mmas;  // before the load/store unit, and before the tensor core
    Cycle access_free = 0;                  // when the first of those takes another
    Cycle tensor_free = 0;
    Cycle tensor_memory_free = 0;  // its port for loads and stores
    Cycle declined = 0;            // cycles for which the policy has picked no warp, since any last issued
    Cycle sum_of_issues = 0;       // of its warps' latest, by which that is told
  };

  // A block that the dispatcher has sent, whose warps are yet to be started.
  struct Arrival {
    TimedLaunch* launch;
    Block* block;
    Cycle time;
    Cycle code_ready;
    u32 watched;  // a bit for each warp that an observer watches
  };

  // sm.cpp: how blocks and warps come and go, and an epoch.
  ResidentLaunch& admit(TimedLaunch& launch);
  void start_warps(const Arrival& arrival, u32 worker);
  void count_on_thread(u32 worker);
  void start_warp(Warp& source, TimedBlock& block, ResidentLaunch& resident, u32 scheduler, Cycle time,
                  bool is_watched);
  void exit(TimedWarp& warp, Cycle time);
  void leave_scheduler(TimedWarp& warp, Cycle time);
  void on_completed(TimedWarp& warp, Cycle time);
  void receive(std::vector<Reply>& inbox);
  void complete_tickets(Cycle until);
  void wake_warps(Cycle time);
  Cycle first_event() const;
  void read_ahead_due_warps(Cycle until) const;
  void read_ahead_work(Cycle until) const;

  // next_instruction.cpp: which instruction a warp issues next, and when it can.
  bool run_burst(TimedWarp& warp, Cycle now);
  void enter_next_segment(TimedWarp& warp);
  void set_next(TimedWarp& warp, u32 pc, LaneMask lanes);
  void work_out_waits(TimedWarp& warp);
  bool settle_obligation(TimedWarp& warp);
  void resume_after_full_l1(Cycle time);

  // Queues the warp for the cycle in which `warp.op` can issue, or sets it aside if that is not yet known. Most
  // instructions wait only for their stall count.
  void queue_next(TimedWarp& warp) {
    const TimedOp& op = *warp.op;
    if (op.may_wait_longer || warp.obligation != TimedWarp::Obligation::none || warp.hold.is_set())
      return work_out_waits(warp);
    warp.launch->profile[op.pc].stalls[Stall::wait] += op.delay - 1U;
    warp.last_stall = Stall::wait;
    enqueue(warp, warp.issued + op.delay);
  }
  [[gnu::always_inline]] void enqueue(TimedWarp& warp, Cycle ready) {
    Scheduler& scheduler = schedulers_[warp.scheduler];
    warp.state = TimedWarp::State::queued;
    warp.ready = ready;
    scheduler.pipes.add_user(warp.op->pipe, warp.slot);
    scheduler.queue.add(warp.slot, ready);
  }

  // issue.cpp: picking a warp, and what issuing its instruction does.
  void run(Scheduler& scheduler, Cycle until);
  void try_to_issue(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  Cycle issue(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  bool must_await_l1(TimedWarp& warp);
  void issue_variable_latency(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_accesses(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_warpgroup_mma(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_match(Scheduler& scheduler, TimedWarp& warp, Cycle now) const;
  void issue_barrier(TimedWarp& warp, Cycle now);
  void issue_fence(TimedWarp& warp, Cycle now) const;
  Cycle enter_access_queue(Scheduler& scheduler, Cycle now) const;

  // sm_hooks.cpp: what policies and observers are told, and what a policy may answer.
  u32 warps_watched_in(const Block& block) const;
  void report_issue(const TimedWarp& warp, Cycle now);
  void tell_schedulers(L1Event event);
  void pass_over(Scheduler& scheduler, u32 picked);

  // tensor_memory_timing.cpp
  void issue_on_tensor_memory(Scheduler& scheduler, TimedWarp& warp, Cycle now);

  const Config& config_;
  const SimOptions& options_;
  Executor& executor_;
  Ledger& ledger_;
  LoadStoreUnit lsu_;
  std::vector<Scheduler> schedulers_;
  BoundedQueue tensor_work_{config_.sm.warpgroup_queue_depth};  // of tcgen05, which all the tensor cores do together
  Cycle tensor_work_free_ = 0;
  Cycle tensor_work_done_ = 0;
  Port barrier_unit_;
  Port warp_starter_;
  Cycle turn_start_ = 0;  // see advance()
  Cycle wake_time_ = 0;   // for warps that the instruction just issued has woken
  Cycle next_event_ = kNever;
  u32 next_scheduler_ = 0;  // for a new warp, unless another has fewer
  u64 random_ = 0;          // for --seed

  std::vector<Arrival> arrivals_;
  std::list<ResidentLaunch> launches_;
  std::deque<TimedWarp> warps_;
  std::vector<TimedWarp*> spare_warps_;
  std::deque<TimedBlock> blocks_;
  std::vector<TimedBlock*> spare_blocks_;
  std::vector<TimedWarp*> warps_by_id_;  // by Warp::slot
  std::vector<TimedWarp*> awaiting_l1_;
  std::vector<WrittenValue> written_;  // by the instruction that an observer is about to see
};

}  // namespace warpsim
