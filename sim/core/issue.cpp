// A scheduler's loop: pick a ready warp, and issue its instruction.
#include <algorithm>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

using State = TimedWarp::State;
using Obligation = TimedWarp::Obligation;

const AccessRecord* record_for(const TimedWarp& warp) { return warp.burst.peek<AccessRecord>(warp.op->pc); }

// What waiting for the pipe of its next instruction counts as.
Stall pipe_stall_of(const TimedWarp& warp) {
  if (warp.op->pipe != Pipe::lsu)
    return warp.op->op_class == OpClass::warpgroup_mma ? Stall::gmma : Stall::math_pipe_throttle;
  const AccessRecord* record = record_for(warp);
  return record != nullptr && record->lines != 0 ? Stall::lg_throttle : Stall::mio_throttle;
}

}  // namespace

// L1 is full. Sets the warp aside if its instruction would send L1 a request.
bool Sm::must_await_l1(TimedWarp& warp) {
  const AccessRecord* record = record_for(warp);
  if (record == nullptr || record->lines == 0 || record->route == Route::constant) return false;
  warp.state = State::awaiting_l1;
  awaiting_l1_.push_back(&warp);
  return true;
}

Cycle Sm::enter_access_queue(Scheduler& scheduler, Cycle now) const {
  const Cycle arrival = std::max(now, scheduler.access_free);
  scheduler.access_free = arrival + config_.l1.issue_interval;
  return arrival;
}

void Sm::issue_accesses(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const Cycle arrival = enter_access_queue(scheduler, now);
  Cycle start = arrival;
  while (const RecordedAccess access = warp.burst.take_access(warp.op->pc)) start = lsu_.access(warp, access, arrival);
  scheduler.pipes.keep_busy_until(Pipe::lsu, scheduler.accesses.add(start));
  wake_time_ = start + config_.shared.latency;  // it may have completed an mbarrier's phase
}

// The warp goes on meanwhile. The multiply runs as fast as the tensor core multiplies or as shared memory can feed it.
void Sm::issue_warpgroup_mma(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  Counters& counters = *warp.launch->counters;
  u32 passes = 0;
  while (const RecordedAccess access = warp.burst.take_access(op.pc)) passes += access.record->passes;
  const u32 multiplying = std::get<TensorTime>(op.detail).cycles;
  const Cycle start = std::max(now, scheduler.tensor_free);
  // All the SM's tensor cores are taken to be reading shared memory at once.
  const Cycle feeding = FineCycles::of(config_.l1.cycles_per_pass * passes * config_.sm.schedulers).cycle();
  scheduler.tensor_free = start + std::max<Cycle>(multiplying, feeding);
  scheduler.pipes.keep_busy_until(op.pipe, scheduler.warpgroup_mmas.add(start));
  warp.async()[AsyncGroup::warpgroup].add_done_at(scheduler.tensor_free + op.latency);
  counters[Count::tensor_cycles] += multiplying;
  counters[Count::warpgroup_passes] += passes;
}

// The unit compares the lanes with one of their distinct values after another.
void Sm::issue_match(Scheduler& scheduler, TimedWarp& warp, Cycle now) const {
  const TimedOp& op = *warp.op;
  const MatchRecord* record = warp.burst.take_match(op.pc);
  const MatchRecord match = record != nullptr ? *record : MatchRecord{};
  const u32 busy = op.interval * match.distinct_values * match.words_per_value;
  scheduler.pipes.keep_busy_until(op.pipe, now + busy);
  (*warp.launch->counters)[Count::match_extra_cycles] += busy - op.interval;
  const u32 latency = op.latency + config_.sm.match_latency_per_value * (match.distinct_values - 1);
  set_results(warp, op, Availability::at(now + latency, Stall::short_scoreboard));
}

// One unit counts the arrivals of all the SM's warps, each once its earlier accesses have gone through.
void Sm::issue_barrier(TimedWarp& warp, Cycle now) {
  const Cycle each = config_.sm.barrier_cycles_per_warp;
  const Cycle counted =
      std::max({now, warp.accesses_through, barrier_unit_.reserve(turn_start_, FineCycles::at(each))});
  wake_time_ = counted + each + warp.op->latency;
  warp.hold_until(wake_time_, Stall::barrier);
}

// A fence beyond the block makes two trips to L2, and the second follows the answers to the warp's stores.
void Sm::issue_fence(TimedWarp& warp, Cycle now) const {
  const TimedOp& op = *warp.op;
  const bool is_wide = std::holds_alternative<FenceBeyondBlock>(op.detail);
  warp.hold_until(std::max(now, warp.accesses_through) + (is_wide ? op.latency : config_.shared.latency),
                  Stall::membar);
  if (is_wide) warp.obligation = Obligation::stores;
  warp.fence_latency = op.latency / 2;
}

void Sm::issue_variable_latency(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  switch (op.op_class) {
    case OpClass::memory: return issue_accesses(scheduler, warp, now);
    case OpClass::warpgroup_mma:
      return std::holds_alternative<OnTensorMemory>(op.detail) ? issue_on_tensor_memory(scheduler, warp, now)
                                                               : issue_warpgroup_mma(scheduler, warp, now);
    case OpClass::warp_match: return issue_match(scheduler, warp, now);
    case OpClass::shuffle:  // takes a pass through shared memory's banks
      now = lsu_.occupy(enter_access_queue(scheduler, now), 1);
      scheduler.pipes.keep_busy_until(Pipe::lsu, scheduler.accesses.add(now));
      ++(*warp.launch->counters)[Count::l1_passes];
      break;
    case OpClass::barrier: issue_barrier(warp, now); break;
    case OpClass::fence: issue_fence(warp, now); break;
    case OpClass::sleep:
      if (const SleepRecord* sleep = warp.burst.take_sleep(op.pc)) {
        const Cycle asleep = config_.clocks().whole_cycles(Nanoseconds(sleep->nanoseconds));
        warp.hold_until(now + op.latency + asleep, Stall::sleeping);
      }
      break;
    case OpClass::group_commit: warp.async()[std::get<GroupCommit>(op.detail).group].commit(); break;
    case OpClass::group_wait:
      warp.obligation = Obligation::group;
      warp.group_wait = std::get<GroupWait>(op.detail);
      if (warp.group_wait.commits_first) warp.async()[warp.group_wait.group].commit();
      break;
    default: break;
  }
  set_results(warp, op, Availability::at(now + op.latency, Stall::short_scoreboard));
}

// Takes the scheduler's cycle and the instruction's pipe, and queues the warp for its next instruction. Returns the
// cycle of the issue, which a conflict in the register banks makes later than `now`.
[[gnu::always_inline]] inline Cycle Sm::issue(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  ReadyQueue& queue = scheduler.queue;
  InstructionCounters& profile = warp.launch->profile[op.pc];
  if (op.has_fixed_latency) {
    const Cycle conflict = scheduler.banks.read(op.bank_reads, now, config_.sm);
    profile.stalls[Stall::dispatch_stall] += conflict;
    for (const Cycle late = now + conflict; now != late;) queue.move_to(++now);
  }
  ++profile.executed;
  profile.active_lanes += warp.lane_count;
  const bool is_at_half_rate = op.shares_port_with_xu && scheduler.pipes.free_at(Pipe::xu) > now + 1;
  scheduler.pipes.keep_busy_until(op.pipe, now + op.interval + (is_at_half_rate ? 1 : 0));
  scheduler.last = warp.slot;
  if (warp.watched) [[unlikely]] {
    report_issue(warp, now);
  }
  if (!op.has_fixed_latency) issue_variable_latency(scheduler, warp, now);
  warp.issued = now;
  queue.move_to(now + 1);
  while (queue.now() < now + op.issue_cycles) queue.move_to(queue.now() + 1);
  if (++warp.op != warp.segment_end) {
    queue_next(warp);
  } else {
    enter_next_segment(warp);
  }
  return now;
}

// The warp has been picked, and its pipe is free. It may still fail to issue, which costs the scheduler no cycle.
[[gnu::always_inline]] inline void Sm::try_to_issue(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  StallCycles& stalls = warp.launch->profile[op.pc].stalls;
  // Since it became ready, it has waited for its pipe or been passed over.
  const Cycle waited = now - warp.ready;
  const Cycle for_pipe = scheduler.pipes.remove_user(op.pipe, warp.slot, waited);

  const bool needs_burst = warp.segment_end == nullptr;
  if (needs_burst && !run_burst(warp, now)) {
    // If it is back in the queue for the same instruction, its wait goes on, and is charged when it does issue.
    if (warp.op == &op && warp.state == State::queued && warp.ready == now) {
      warp.ready -= waited;
      if (for_pipe != 0) scheduler.pipes.resume_delay(warp.slot);
    } else {
      stalls[Stall::not_selected] += waited;
    }
    return;
  }
  stalls[Stall::not_selected] += waited - for_pipe;
  if (for_pipe != 0) stalls[pipe_stall_of(warp)] += for_pipe;
  if (!op.has_fixed_latency && lsu_.l1.is_full() && must_await_l1(warp)) [[unlikely]] {
    warp.ready = now;
    wake_warps(now);
    return;
  }

  const Cycle issued = issue(scheduler, warp, now);
  // The burst may have released other warps, by arriving at a barrier or by exiting.
  if (needs_burst && !executor_.woken.empty()) wake_warps(std::max(wake_time_, issued + 1));
}

// One scheduler's turn. Its queue keeps its clock, and jumps over the cycles in which no warp is ready.
void Sm::run(Scheduler& scheduler, Cycle until) {
  ReadyQueue& queue = scheduler.queue;
  if (queue.now() < turn_start_) queue.move_to(std::min(queue.next(), turn_start_));
  scheduler.policy->wake_if_due(queue.now());
  while (queue.now() < until) {
    if (queue.ready() == 0) {
      const Cycle next = queue.next();
      if (next >= until) return;
      queue.move_to(next);
      continue;
    }
    const Cycle now = queue.now();
    const u32 slot = scheduler.policy->pick(queue.ready(), scheduler.last, now);
    if (slot >= kMostWarpsPerScheduler || (queue.ready() >> slot & 1U) == 0) [[unlikely]] {
      pass_over(scheduler, slot);
      continue;
    }
    TimedWarp& warp = *scheduler.warps[slot];
    const Pipe pipe = warp.op->pipe;
    if (scheduler.pipes.free_at(pipe) > now) {
      // No ready warp that needs this pipe can issue, so all are put off at once, and the policy picks again.
      const WarpSet delayed = scheduler.pipes.delay_users(pipe, queue.ready(), now);
      queue.take(delayed);
      queue.add_all(delayed, scheduler.pipes.free_at(pipe));
    } else {
      queue.take(WarpSet{1} << slot);
      try_to_issue(scheduler, warp, now);
    }
  }
}

}  // namespace warpsim
