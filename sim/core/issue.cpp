// A scheduler's loop: pick a ready warp, and issue its instruction.
#include <algorithm>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

using State = TimedWarp::State;
using Obligation = TimedWarp::Obligation;

// Whether its next instruction touches lines of memory, as one of shared memory does not.
const AccessRecord* access_of_lines(const TimedWarp& warp) {
  const auto* record = warp.backlog.peek<AccessRecord>(warp.op->pc);
  return record != nullptr && record->lines != 0 ? record : nullptr;
}

void charge(InstructionCounters& profile, IssueBoard::Waited waited, Stall for_pipe) {
  profile.stalls[Stall::not_selected] += waited.in_all - waited.for_pipe;
  profile.stalls[for_pipe] += waited.for_pipe;
}

}  // namespace

// L1 is full, or others wait for it. Sets the warp aside if its instruction would send L1 a request.
bool Sm::must_await_l1(TimedWarp& warp, Cycle now) {
  const AccessRecord* record = access_of_lines(warp);
  if (record == nullptr || record->route == Route::constant) return false;
  IssueBoard& board = schedulers_[warp.scheduler].board;
  charge(warp.launch->profile[warp.op->pc], board.waited(warp.slot, warp.op->pipe, now), Stall::lg_throttle);
  board.remove(warp.slot);
  warp.state = State::awaiting_l1;
  warp.hold_until(now, Stall::lg_throttle);
  awaiting_l1_.add(warp);
  return true;
}

Cycle Sm::enter_access_queue(Scheduler& scheduler, Cycle now) const {
  const Cycle arrival = std::max(now, scheduler.access_free);
  scheduler.access_free = arrival + config_.l1.issue_interval;
  return arrival;
}

// For what goes through shared memory's banks without touching them. Returns when it does.
Cycle Sm::take_pass(Scheduler& scheduler, const TimedWarp& warp, Cycle now) {
  const Cycle start = lsu_.take_empty_pass(warp, enter_access_queue(scheduler, now));
  scheduler.board.keep_busy_until(Pipe::lsu, scheduler.accesses.add(start));
  return start;
}

inline void Sm::issue_accesses(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const Cycle arrival = enter_access_queue(scheduler, now);
  Cycle start = arrival;
  // Generic addresses can give one instruction records of both kinds.
  const u32 pc = warp.op->pc;
  bool has_lanes = false;
  for (Backlog& backlog = warp.backlog;; has_lanes = true) {
    if (const auto* shared = backlog.take<SharedRecord>(pc)) {
      start = lsu_.access_shared(warp, shared->use, arrival);
    } else if (const auto* access = backlog.take<AccessRecord>(pc)) {
      const bool has_rivals = access->kind == AccessKind::store && !awaiting_l1_.empty();
      start = lsu_.access(warp, *access, arrival,
                          has_rivals ? awaiting_l1_.lines_stored_between(warp.scheduler, config_.sm.schedulers) : 0);
    } else {
      break;
    }
  }
  if (!has_lanes) {
    start = std::holds_alternative<IndexedConstant>(warp.op->detail) ? lsu_.take_constant_turns(1, arrival)
                                                                     : lsu_.take_empty_pass(warp, arrival);
  }
  lsu_.read_ahead_for(warp.backlog);
  scheduler.board.keep_busy_until(Pipe::lsu, scheduler.accesses.add(start));
  wake_time_ = start + config_.shared.latency;  // it may have completed an mbarrier's phase
}

// The warp goes on meanwhile. The multiply runs as fast as the tensor core multiplies or as shared memory can feed it.
void Sm::issue_warpgroup_mma(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  Counters& counters = *warp.launch->counters;
  u32 passes = 0;
  while (const auto* shared = warp.backlog.take<SharedRecord>(op.pc)) passes += shared->use.passes;
  const u32 multiplying = std::get<TensorTime>(op.detail).cycles;
  const Cycle start = std::max(now, scheduler.tensor_free);
  // All the SM's tensor cores are taken to be reading shared memory at once.
  const Cycle feeding = FineCycles::of(config_.l1.cycles_per_pass * passes * config_.sm.schedulers).cycle();
  scheduler.tensor_free = std::max(start + std::max<Cycle>(multiplying, feeding), lsu_.feed_tensor_core(passes));
  scheduler.board.keep_busy_until(op.pipe, scheduler.warpgroup_mmas.add(start));
  warp.async()[AsyncGroup::warpgroup].add_done_at(scheduler.tensor_free + op.latency);
  counters[Count::tensor_cycles] += multiplying;
  counters[Count::warpgroup_passes] += passes;
}

// The unit compares the lanes with one of their distinct values after another.
void Sm::issue_match(Scheduler& scheduler, TimedWarp& warp, Cycle now) const {
  const TimedOp& op = *warp.op;
  const auto* record = warp.backlog.take<MatchRecord>(op.pc);
  const MatchRecord match = record != nullptr ? *record : MatchRecord{};
  const u32 busy = op.interval * match.distinct_values * match.words_per_value;
  scheduler.board.keep_busy_until(op.pipe, now + busy);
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
void Sm::issue_fence(TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  const bool is_wide = std::holds_alternative<FenceBeyondBlock>(op.detail);
  const Cycle arrival = std::max(now, warp.accesses_through);
  const Cycle far_trip = config_.far_l2_round_trip();
  warp.hold_until(is_wide ? fence_unit_.join(arrival, far_trip) + op.latency : arrival + config_.shared.latency,
                  Stall::membar);
  if (is_wide) warp.obligation = Obligation::stores;
  warp.rare().fence_latency = op.latency / 2;
}

void Sm::issue_variable_latency(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  switch (op.op_class) {
    case OpClass::warpgroup_mma:
      return std::holds_alternative<OnTensorMemory>(op.detail) ? issue_on_tensor_memory(scheduler, warp, now)
                                                               : issue_warpgroup_mma(scheduler, warp, now);
    case OpClass::warp_match: return issue_match(scheduler, warp, now);
    case OpClass::special_read:
    case OpClass::shuffle: now = take_pass(scheduler, warp, now); break;
    case OpClass::barrier: issue_barrier(warp, now); break;
    case OpClass::fence: issue_fence(warp, now); break;
    case OpClass::sleep:
      if (const auto* sleep = warp.backlog.take<SleepRecord>(op.pc)) {
        const Cycle asleep = config_.clocks().whole_cycles(Nanoseconds(sleep->nanoseconds));
        warp.hold_until(now + op.latency + asleep, Stall::sleeping);
      }
      break;
    case OpClass::group_commit: {
      const AsyncGroup group = std::get<GroupCommit>(op.detail).group;
      if (group == AsyncGroup::copy) take_pass(scheduler, warp, now);  // it follows the copies through the unit
      warp.async()[group].commit();
      break;
    }
    case OpClass::group_wait:
      warp.obligation = Obligation::group;
      warp.rare().group_wait = std::get<GroupWait>(op.detail);
      if (warp.rare().group_wait.commits_first) warp.async()[warp.rare().group_wait.group].commit();
      break;
    default: break;
  }
  set_results(warp, op, Availability::at(now + op.latency, Stall::short_scoreboard));
}

// The warp issues, and takes its pipe. Returns the cycle, which a conflict in the register banks makes later than
// `now`.
template <bool kSimply>
[[gnu::always_inline]] inline Cycle Sm::take_cycle(Scheduler& scheduler, TimedWarp& warp, InstructionCounters& profile,
                                                   Cycle now, Stall for_pipe) {
  const TimedOp& op = *warp.op;
  const u32 slot = warp.slot;
  const Pipe pipe = op.pipe;
  IssueBoard& board = scheduler.board;
  charge(profile, board.waited(slot, pipe, now), for_pipe);
  ++profile.executed;
  profile.active_lanes += warp.lane_count;
  if (kSimply || op.has_fixed_latency) {
    if (const Cycle conflict = scheduler.banks.read(op.bank_reads, now); conflict != 0) [[unlikely]] {
      profile.stalls[Stall::dispatch_stall] += conflict;
      now += conflict;
    }
  }
  if (!kSimply && warp.watched) report_issue(warp, now);
  board.issue(slot, pipe, now, now + op.interval, now + op.issue_cycles);
  warp.issued = now;
  return now;
}

// Queues the warp for the instruction after the one that it has issued. Which warp comes next is chance to the host, so
// the usual waits are worked out with no branch, and the rest are left to work_out_waits().
[[gnu::always_inline]] inline void Sm::move_on(IssueBoard& board, TimedWarp& warp, StallCycles& stalls, bool is_held) {
  const TimedOp& op = *++warp.op;
  if (&op == warp.segment_end) [[unlikely]] {
    board.remove(warp.slot);
    return enter_next_segment(warp);
  }
  const Availability operands = first_operands_of(warp, op);
  const Cycle counted = warp.issued + op.delay, ready = std::max(counted, operands.time());
  const Cycle wait = ready - warp.issued;
  if (is_held || wait >= op.usual_wait_limit) [[unlikely]] {
    if (is_held || wait >= op.wait_limit_once_fetched ||
        !lsu_.fetch_path.has_instructions(warp.launch->id, op.line, op.fetch_set, counted)) {
      board.remove(warp.slot);
      return work_out_waits(warp);
    }
  }
  board.replace(warp.slot, op.pipe, ready);
  stalls[Stall::wait] += op.delay - 1U;
  stalls[operands.reason()] += ready - counted;
}

// Returns whether it has sent lines to L1.
[[gnu::noinline]] bool Sm::issue_confirmed(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  const TimedOp& op = *warp.op;
  const bool has_lines = access_of_lines(warp) != nullptr;
  const bool meets_queue = has_lines && warp.admitted_accesses == 0 && (lsu_.l1.is_full() || !awaiting_l1_.empty());
  if (meets_queue && must_await_l1(warp, now)) return false;
  InstructionCounters* const profile = &warp.launch->profile[op.pc];
  now = take_cycle<false>(scheduler, warp, *profile, now, has_lines ? Stall::lg_throttle : op.pipe_stall);
  if (op.op_class == OpClass::memory) {
    issue_accesses(scheduler, warp, now);
    if (has_lines && warp.admitted_accesses != 0) {
      awaiting_l1_.note_issue(warp);
      admit_to_l1(now);
    }
  } else if (!op.has_fixed_latency) {
    issue_variable_latency(scheduler, warp, now);
  }
  if (op.interval >= IssueBoard::kNearCycles) scheduler.board.keep_busy_until(op.pipe, now + op.interval);
  move_on(scheduler.board, warp, profile[1].stalls,
          warp.watched || warp.hold.is_set() || warp.obligation != Obligation::none);
  return has_lines;
}

// The warp that is picked may yet fail to issue, which costs the scheduler no cycle.
[[gnu::noinline]] bool Sm::issue_with_care(Scheduler& scheduler) {
  const Cycle now = scheduler.board.first_time();
  const u32 slot = asks_policy_ ? ask_policy(scheduler, now) : scheduler.board.first_slot();
  if (slot == kNoWarp) return false;
  TimedWarp& warp = *scheduler.warps[slot];
  const bool is_confirmed = warp.segment_end != nullptr || confirm_next(warp, now);
  const bool has_lines = is_confirmed && issue_confirmed(scheduler, warp, now);
  // A burst may have released other warps, by arriving at a barrier or by exiting.
  if (!executor_.woken.empty()) wake_warps(is_confirmed ? std::max(wake_time_, now + 1) : now);
  return has_lines;
}

[[gnu::always_inline]] inline bool Sm::issue_next(Scheduler& scheduler) {
  IssueBoard& board = scheduler.board;
  TimedWarp& warp = *scheduler.warps[board.first_slot()];
  bool has_lines = false;
  if (warp.op->is_simple && warp.may_issue_simply) [[likely]] {
    InstructionCounters* const profile = &warp.launch->profile[warp.op->pc];
    take_cycle<true>(scheduler, warp, *profile, board.first_time(), warp.op->pipe_stall);
    move_on(board, warp, profile[1].stalls, false);
  } else {
    has_lines =
        warp.may_issue_simply ? issue_confirmed(scheduler, warp, board.first_time()) : issue_with_care(scheduler);
  }
  return has_lines;
}

[[gnu::noinline]] void Sm::finish_turn_alone(Scheduler& scheduler, Cycle until) {
  for (scheduler.board.choose(); scheduler.board.has_one_before(until); scheduler.board.choose()) issue_next(scheduler);
}

// The schedulers issue in rotation. One that has sent lines to L1 goes on to the end of the turn, and so its accesses
// reach L1 together.
void Sm::run_turn(Cycle until) {
  Scheduler *const first = schedulers_.data(), *const end = first + schedulers_.size();
  // The host stalls if it loads a vector of which it has just stored a part. So the board that has changed last is left
  // to choose until another scheduler has issued, or until it must.
  Scheduler* changed = end - 1;
  for (Scheduler* scheduler = first;; scheduler = scheduler + 1 != end ? scheduler + 1 : first) {
    if (scheduler == changed) [[unlikely]] {
      scheduler->board.choose();
      if (!scheduler->board.has_one_before(until)) return;
    } else if (!scheduler->board.has_one_before(until)) {
      continue;
    }
    const bool has_lines = issue_next(*scheduler);
    if (scheduler != changed) changed->board.choose();
    changed = scheduler;
    if (has_lines) [[unlikely]]
      finish_turn_alone(*scheduler, until);
  }
}

}  // namespace warpsim
