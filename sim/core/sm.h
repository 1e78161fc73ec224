// A streaming multiprocessor: when its warps issue. docs/timing.md describes the model.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "sim/core/fence_unit.h"
#include "sim/core/issue_board.h"
#include "sim/core/l1_queue.h"
#include "sim/core/load_store_unit.h"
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

  // Each step is to be taken in order before advance(), with some time between, while the host runs earlier SMs.
  static constexpr u32 kReadAheadSteps = 4;
  void read_ahead(u32 step, Cycle until, const std::vector<Reply>& inbox);

  // Adds the time that the launch's blocks and warps have had so far, which is otherwise counted when they end.
  void add_open_time(const TimedLaunch& launch, Cycle now, Counters& counters) const;

  // Whether some warp has more to issue, though to the Executor it has ended or is blocked.
  bool is_catching_up() const;

  ObservedEvents& observed() { return lsu_.observed; }
  std::vector<Request>& outbox() { return lsu_.l1.outbox; }

  std::vector<Ended> ended;  // the GPU empties it
  PolicyCounters policy_counters;

 private:
  struct Scheduler final : ResidentWarps {
    u32 pc_of(u32 slot) const override { return warps[slot]->op->pc; }
    u64 block_of(u32 slot) const override { return warps[slot]->block->block->index; }
    bool waits_for_memory(u32 slot) const override { return warps[slot]->state == TimedWarp::State::awaiting_memory; }
    bool waits_for_others(u32 slot) const override {
      return warps[slot]->state == TimedWarp::State::at_barrier || warps[slot]->state == TimedWarp::State::blocked;
    }
    bool loads_next(u32 slot) const override;

    RegisterBanks banks;
    WarpSet resident = 0;
    WarpSet at_barrier = 0;
    BoundedQueue accesses;  // before the load/store unit
    Cycle access_free = 0;  // when that takes another
    IssueBoard board;
    std::array<TimedWarp*, kMostWarpsPerScheduler> warps{};

    std::unique_ptr<WarpScheduler> policy;
    BoundedQueue warpgroup_mmas;  // before the tensor core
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

  // sm_read_ahead.cpp
  template <class Visit>
  void for_each_due_warp(Cycle until, Visit visit) const;
  std::span<TimedWarp* const> spare_warps_in_demand() const;
  void read_ahead_tags(Cycle until) const;

  // backlogs.cpp: having the Executor compute what warps are to issue.
  void compute(TimedWarp& warp, Cycle now);
  void compute_block_of(const Warp& latest);
  void lend_counters(TimedWarp& warp) const;
  void take_records(TimedWarp& warp, const Warp& source);

  // next_instruction.cpp: which instruction a warp issues next, and when it can.
  bool confirm_next(TimedWarp& warp, Cycle now);
  void enter_next_segment(TimedWarp& warp);
  void enter_segment(TimedWarp& warp);
  void set_next(TimedWarp& warp, u32 pc, LaneMask lanes);
  void wait_at_barrier(TimedWarp& warp);
  void release_barrier_if_full(TimedBlock& block, Cycle time);
  void work_out_waits(TimedWarp& warp);
  bool settle_obligation(TimedWarp& warp);
  void admit_to_l1(Cycle time);
  void enqueue(TimedWarp& warp, Cycle ready) {
    warp.state = TimedWarp::State::queued;
    schedulers_[warp.scheduler].board.add(warp.slot, warp.op->pipe, ready);
  }

  // issue.cpp: picking a warp, and what issuing its instruction does.
  void run_turn(Cycle until);
  void finish_turn_alone(Scheduler& scheduler, Cycle until);
  bool issue_next(Scheduler& scheduler);
  bool issue_with_care(Scheduler& scheduler);
  bool issue_confirmed(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  template <bool kSimply>
  Cycle take_cycle(Scheduler& scheduler, TimedWarp& warp, InstructionCounters& profile, Cycle now, Stall for_pipe);
  void move_on(IssueBoard& board, TimedWarp& warp, StallCycles& stalls, bool is_held);
  bool must_await_l1(TimedWarp& warp, Cycle now);
  void issue_variable_latency(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_accesses(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_warpgroup_mma(Scheduler& scheduler, TimedWarp& warp, Cycle now);
  void issue_match(Scheduler& scheduler, TimedWarp& warp, Cycle now) const;
  void issue_barrier(TimedWarp& warp, Cycle now);
  void issue_fence(TimedWarp& warp, Cycle now);
  Cycle enter_access_queue(Scheduler& scheduler, Cycle now) const;
  Cycle take_pass(Scheduler& scheduler, const TimedWarp& warp, Cycle now);

  // sm_hooks.cpp: what policies and observers are told, and what a policy may answer.
  u32 warps_watched_in(const Block& block) const;
  void report_issue(const TimedWarp& warp, Cycle now);
  void tell_schedulers(L1Event event);
  u32 ask_policy(Scheduler& scheduler, Cycle now);

  // tensor_memory_timing.cpp
  void issue_on_tensor_memory(Scheduler& scheduler, TimedWarp& warp, Cycle now);

  const Config& config_;
  const SimOptions& options_;
  Executor& executor_;
  Ledger& ledger_;
  LoadStoreUnit lsu_;
  ModelVector<Scheduler> schedulers_;
  bool asks_policy_ = false;                                    // rather than follow each IssueBoard
  BoundedQueue tensor_work_{config_.sm.warpgroup_queue_depth};  // of tcgen05, which all the tensor cores do together
  Cycle tensor_work_free_ = 0;
  Cycle tensor_work_done_ = 0;
  FenceUnit fence_unit_;
  Port barrier_unit_;
  Port warp_starter_;
  FineCycles warp_start_time_ = FineCycles::of(config_.dispatch.cycles_per_warp);
  Cycle turn_start_ = 0;  // see advance()
  Cycle wake_time_ = 0;   // for warps that the instruction just issued has woken
  Cycle next_event_ = kNever;
  u32 next_scheduler_ = 0;  // for a new warp, unless another has fewer
  u64 random_ = 0;          // for --seed

  std::vector<Arrival> arrivals_;
  std::list<ResidentLaunch> launches_;
  ModelDeque<TimedWarp> warps_;
  std::vector<TimedWarp*> spare_warps_;
  ModelDeque<TimedBlock> blocks_;
  std::vector<TimedBlock*> spare_blocks_;
  std::vector<TimedWarp*> warps_by_id_;  // by Warp::slot
  L1Queue awaiting_l1_{config_.l1.queue_depth};
  std::vector<WrittenValue> written_;  // by the instruction that an observer is about to see
};

}  // namespace warpsim
