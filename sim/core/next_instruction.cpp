// Which instruction a warp issues next, and the first cycle in which it can. Each cycle that the warp waits is charged
// to that instruction and to one reason.
#include <algorithm>
#include <bit>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

using State = TimedWarp::State;
using Obligation = TimedWarp::Obligation;

void set_lanes(TimedWarp& warp, LaneMask lanes) {
  warp.lanes = lanes;
  warp.lane_count = static_cast<u8>(std::popcount(lanes));
}

}  // namespace

// The warp has been picked to issue an instruction that had not been computed. Returns whether that one does come next.
// If not, as when it ran only operations that ptxas folds away, the warp is queued or set aside anew.
bool Sm::confirm_next(TimedWarp& warp, Cycle now) {
  const auto is_ready = [&] { return warp.warp != nullptr && warp.warp->state == WarpState::ready; };
  const auto is_still_expected = [&] {
    return is_ready() && warp.launch->grid().ops[warp.warp->paths.current().pc].machine == warp.op->pc;
  };
  if (warp.backlog.seek() == RecordKind::none && is_ready()) {
    do compute(warp, now);
    while (warp.backlog.seek() == RecordKind::none && is_still_expected());
  }
  if (warp.backlog.next_kind() == RecordKind::segment && warp.backlog.next<Segment>().begin() == warp.op->pc) {
    set_lanes(warp, warp.backlog.next<Segment>().active);
    enter_segment(warp);
    return true;
  }
  IssueBoard& board = schedulers_[warp.scheduler].board;
  warp.launch->profile[warp.op->pc].stalls[Stall::not_selected] += now - board.ready_at(warp.slot);
  board.remove(warp.slot);
  // The warp has waited until now already, so whatever does come next has no stall count left to wait for.
  warp.issued = now - 1;
  warp.jumped = true;
  enter_next_segment(warp);
  return false;
}

// That which is next in the backlog, and starts with `warp.op`.
inline void Sm::enter_segment(TimedWarp& warp) {
  const Segment& segment = warp.backlog.take<Segment>();
  warp.segment_end = warp.launch->ops + segment.end;
  warp.may_issue_simply = !warp.watched && !asks_policy_;
  (*warp.launch->counters)[Count::instructions] += segment.end - segment.begin();
  lsu_.read_ahead_for(warp.backlog);
}

// The warp has issued the last instruction of a segment, or has been woken.
void Sm::enter_next_segment(TimedWarp& warp) {
  const RecordKind kind = warp.backlog.seek();
  if (kind == RecordKind::arrival) return wait_at_barrier(warp);
  if (kind == RecordKind::segment) {
    set_next(warp, warp.backlog.next<Segment>().begin(), warp.backlog.next<Segment>().active);
    enter_segment(warp);
    return work_out_waits(warp);
  }
  if (warp.warp == nullptr) return exit(warp, warp.issued + 1);
  const Warp& source = *warp.warp;
  if (source.state != WarpState::ready) {
    warp.state = State::blocked;
    return;
  }
  // The next burst runs only when the warp is picked, so that its first operation happens in the right cycle.
  const Path& path = source.paths.current();
  const Op& next = warp.launch->grid().ops[path.pc];
  if (next.action != Action::barrier) source.read_ahead_registers();
  set_next(warp, next.machine, path.lanes);
  warp.segment_end = nullptr;
  warp.may_issue_simply = false;
  work_out_waits(warp);
}

void Sm::wait_at_barrier(TimedWarp& warp) {
  warp.backlog.take<BarrierArrival>();
  TimedBlock& block = *warp.block;
  warp.state = State::at_barrier;
  schedulers_[warp.scheduler].at_barrier |= WarpSet{1} << warp.slot;
  block.at_barrier[block.warps_at_barrier++] = warp.id;
  release_barrier_if_full(block, std::max(wake_time_, warp.issued + 1));
}

void Sm::release_barrier_if_full(TimedBlock& block, Cycle time) {
  if (block.warps_at_barrier < block.live_warps) return;
  const auto waiting = block.at_barrier;  // a warp that is released may come straight to another
  for (u32 left = std::exchange(block.warps_at_barrier, 0); left != 0; --left) {
    TimedWarp& warp = *warps_by_id_[waiting[left - 1]];
    schedulers_[warp.scheduler].at_barrier &= ~(WarpSet{1} << warp.slot);
    warp.hold_until(time, Stall::barrier);
    enter_next_segment(warp);
  }
}

// Going anywhere but straight on costs a taken branch, and more if lanes that were waiting take over.
inline void Sm::set_next(TimedWarp& warp, u32 pc, LaneMask lanes) {
  const bool has_other_lanes = (lanes & ~warp.lanes) != 0;
  if (pc != warp.op->pc || has_other_lanes) {
    const Cycle cost = Cycle{config_.sm.taken_branch_latency} + (has_other_lanes ? config_.sm.divergence_latency : 0);
    warp.jumped = true;
    warp.hold_until(warp.issued + cost, Stall::branch_resolving);
  }
  warp.op = warp.launch->ops + pc;
  set_lanes(warp, lanes);
}

// Queues the warp for the cycle in which `warp.op` can issue, or sets it aside if that is not yet known.
void Sm::work_out_waits(TimedWarp& warp) {
  const TimedOp& op = *warp.op;
  Availability operands = first_operands_of(warp, op);
  if (op.waits > op.first_waits.size()) {
    for (const u16 entry : warp.launch->code().waited_by(op)) operands.put_off_to(warp.scoreboard[entry]);
  }
  if (!operands.is_known() || (warp.obligation != Obligation::none && !settle_obligation(warp))) {
    warp.state = State::awaiting_memory;
    awaiting_l1_.withdraw_admission(warp);
    return;
  }

  // The waits overlap, and each is charged only with the cycles by which it outlasts those before it.
  StallCycles& stalls = warp.launch->profile[op.pc].stalls;
  Cycle ready = warp.issued + 1;
  const bool is_watched = warp.watched;
  const auto wait_for = [&](Cycle time, Stall reason) {
    const Cycle wait = std::max<Cycle>(time - ready, 0);
    stalls[reason] += wait;
    ready += wait;
    if (is_watched && wait != 0) [[unlikely]]
      warp.last_stall = reason;
  };
  wait_for(warp.jumped ? 0 : warp.issued + op.delay, Stall::wait);
  wait_for(warp.hold.time(), warp.hold.reason());
  FetchPath& fetch_path = lsu_.fetch_path;
  if (!fetch_path.has_instructions(warp.launch->id, op.line, op.fetch_set, ready) && (op.starts_line || warp.jumped))
    wait_for(fetch_path.instructions(warp.launch->id, op.line, ready), Stall::no_instruction);
  if (const auto* read = std::get_if<ConstantRead>(&op.detail))
    wait_for(fetch_path.constant(read->address, ready), Stall::imc_miss);
  wait_for(operands.time(), operands.reason());
  warp.hold = {};
  warp.jumped = false;
  enqueue(warp, ready);
}

// Turns the obligation into a hold. False if what it waits for is still in flight, so that its end is not yet known.
bool Sm::settle_obligation(TimedWarp& warp) {
  if (warp.obligation == Obligation::stores) {
    if (warp.stores != 0) return false;
    warp.hold_until(std::max(warp.issued, warp.stores_done) + warp.rare().fence_latency, Stall::membar);
  } else {
    const AsyncGroup kind = warp.rare().group_wait.group;
    const Cycle done = warp.async()[kind].wait(warp.rare().group_wait.most_pending);
    if (done == kNever) return false;
    warp.hold_until(done + config_.timing_of(OpClass::group_wait).latency,
                    kind == AsyncGroup::warpgroup ? Stall::gmma : Stall::long_scoreboard);
  }
  warp.obligation = Obligation::none;
  return true;
}

void Sm::admit_to_l1(Cycle time) {
  while (TimedWarp* warp = awaiting_l1_.admit(lsu_.l1.room())) {
    const Cycle since = warp->hold.time();
    warp->launch->profile[warp->op->pc].stalls[Stall::lg_throttle] += std::max<Cycle>(time - since, 0);
    warp->hold = {};
    enqueue(*warp, std::max(time, since));
  }
}

}  // namespace warpsim
