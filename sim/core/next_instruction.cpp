// Which instruction a warp issues next, and the first cycle in which it can. Each cycle that the warp waits is charged
// to that instruction and to one reason.
#include <algorithm>
#include <bit>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

// Values are computed up to this many operations ahead of their timing, so that the host seldom has to fetch a warp's
// registers.
constexpr u32 kBurstOps = 512;

using State = TimedWarp::State;
using Obligation = TimedWarp::Obligation;

void set_lanes(TimedWarp& warp, LaneMask lanes) {
  warp.lanes = lanes;
  warp.lane_count = static_cast<u8>(std::popcount(lanes));
}

}  // namespace

// The warp has been picked to issue an instruction that has not yet been computed. Returns whether the burst does start
// with that one. If not, as when it ran only operations that ptxas folds away, the warp is queued or set aside anew.
bool Sm::run_burst(TimedWarp& warp, Cycle now) {
  Warp& source = *warp.warp;
  executor_.probe = warp.has_probe ? warp.probe.get() : nullptr;
  if (warp.has_probe) warp.probe->counters = warp.launch->counters;
  const u64 instructions =
      warp.watched ? executor_.run_one(source, now, written_) : executor_.run(source, now, kBurstOps);
  (*warp.launch->counters)[Count::instructions] += instructions;
  source.block->instructions += instructions;
  warp.burst = BurstReader(source.burst);
  lsu_.read_ahead_for(warp);
  const Segment* segment = warp.burst.take_segment();
  if (segment != nullptr && segment->begin == warp.op->pc) {
    warp.segment_end = warp.op + (segment->end - segment->begin);
    set_lanes(warp, segment->active);
    return true;
  }
  // The warp has waited until now already, so whatever does come next has no stall count left to wait for.
  warp.issued = now - 1;
  warp.jumped = true;
  warp.hold_until(now, Stall::wait);
  warp.burst = BurstReader(source.burst);
  enter_next_segment(warp);
  wake_warps(now);
  return false;
}

// The warp has issued the last instruction of a segment, or has been woken.
void Sm::enter_next_segment(TimedWarp& warp) {
  const Warp& source = *warp.warp;
  if (const Segment* segment = warp.burst.take_segment()) {
    set_next(warp, segment->begin, segment->active);
    warp.segment_end = warp.op + (segment->end - segment->begin);
  } else if (source.state == WarpState::ready) {
    // The next burst runs only when the warp is picked, so that its first operation happens in the right cycle.
    const Path& path = source.paths.current();
    const Op& next = warp.launch->grid().ops[path.pc];
    if (next.action != Action::barrier) source.read_ahead_registers();
    set_next(warp, next.machine, path.lanes);
    warp.segment_end = nullptr;
  } else if (source.state == WarpState::done) {
    return exit(warp, warp.issued + 1);
  } else {
    warp.state = State::blocked;
    return;
  }
  queue_next(warp);
}

// Going anywhere but straight on costs a taken branch, and more if lanes that were waiting take over.
void Sm::set_next(TimedWarp& warp, u32 pc, LaneMask lanes) {
  const bool has_other_lanes = (lanes & ~warp.lanes) != 0;
  if (pc != warp.op->pc || has_other_lanes) {
    const Cycle cost = Cycle{config_.sm.taken_branch_latency} + (has_other_lanes ? config_.sm.divergence_latency : 0);
    warp.jumped = true;
    warp.hold_until(warp.issued + cost, Stall::branch_resolving);
  }
  warp.op = &warp.launch->code().ops[pc];
  set_lanes(warp, lanes);
}

// The slow way of queue_next().
void Sm::work_out_waits(TimedWarp& warp) {
  const TimedOp& op = *warp.op;
  const TimedCode& code = warp.launch->code();
  Availability operands;
  for (const u16 entry : code.waited_by(op)) operands.put_off_to(warp.scoreboard[entry]);
  if (operands.time() == kNever || (warp.obligation != Obligation::none && !settle_obligation(warp))) {
    warp.state = State::awaiting_memory;
    return;
  }

  // The waits overlap, and each is charged only with the cycles by which it outlasts those before it.
  StallCycles& stalls = warp.launch->profile[op.pc].stalls;
  Cycle ready = warp.issued + 1;
  const auto wait_for = [&](Cycle time, Stall reason) {
    const Cycle wait = std::max<Cycle>(time - ready, 0);
    stalls[reason] += wait;
    ready += wait;
    warp.last_stall = wait != 0 ? reason : warp.last_stall;
  };
  wait_for(warp.jumped ? 0 : warp.issued + op.delay, Stall::wait);
  wait_for(warp.hold.time(), warp.hold.reason());
  if (op.starts_line || warp.jumped) {
    wait_for(lsu_.fetch_path.instructions(warp.launch->grid().launch.id, op.pc / code.ops_per_line, ready),
             Stall::no_instruction);
  }
  if (const auto* read = std::get_if<ConstantRead>(&op.detail))
    wait_for(lsu_.fetch_path.constant(read->address, ready), Stall::imc_miss);
  wait_for(operands.time(), operands.reason());
  warp.hold = {};
  warp.jumped = false;
  enqueue(warp, ready);
}

// Turns the obligation into a hold. False if what it waits for is still in flight, so that its end is not yet known.
bool Sm::settle_obligation(TimedWarp& warp) {
  if (warp.obligation == Obligation::stores) {
    if (warp.stores != 0) return false;
    warp.hold_until(std::max(warp.issued, warp.stores_done) + warp.fence_latency, Stall::membar);
  } else {
    const AsyncGroup kind = warp.group_wait.group;
    const Cycle done = warp.async()[kind].wait(warp.group_wait.most_pending);
    if (done == kNever) return false;
    warp.hold_until(done + config_.timing_of(OpClass::group_wait).latency,
                    kind == AsyncGroup::warpgroup ? Stall::gmma : Stall::long_scoreboard);
  }
  warp.obligation = Obligation::none;
  return true;
}

void Sm::resume_after_full_l1(Cycle time) {
  for (TimedWarp* warp : awaiting_l1_) {
    warp->launch->profile[warp->op->pc].stalls[Stall::lg_throttle] += std::max<Cycle>(time - warp->ready, 0);
    enqueue(*warp, std::max(time, warp->ready));
  }
  awaiting_l1_.clear();
}

}  // namespace warpsim
