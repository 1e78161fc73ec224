// The loop that runs a warp's operations, a burst at a time. It computes values only; for a timed warp it also records
// what ran, for the timing model to issue afterwards.
#include <algorithm>

#include "isa/lower/operands.h"
#include "sim/exec/barriers.h"
#include "sim/exec/collectives.h"
#include "sim/exec/executor.h"
#include "sim/exec/spin_watch.h"
#include "sim/exec/stepper.h"
#include "sim/exec/tensor_allocation.h"

namespace warpsim {
namespace {

// Trips round a loop that polls, after which a path lets the warp's other lanes run: they may hold what it waits for.
// Assumed; CUDA promises only that they run in the end.
constexpr u32 kPollsBeforeYield = 16;
// Round a compare-and-swap, where ptxas puts a YIELD. Fitted to the instructions that an H100 runs in two hash tables.
constexpr u32 kSwapsBeforeYield = 2;

}  // namespace

// Makes a path that can run the current one. If there is none, it marks the warp as blocked or done, and returns false.
bool Executor::select_path(Warp& warp) {
  if (warp.state != WarpState::ready) return false;
  Paths& paths = warp.paths;
  if (paths.alive() == 0) {
    if (warp.block->live_warps == 0 && warp.block->tensor_memory.allocated != 0) fault_for_kept_columns(*this, warp);
    end_warp(warp);
    return false;
  }
  if (paths.is_one() && paths.current().wait == Wait::barrier && paths.converged()) {
    warp.state = WarpState::blocked;
    return false;
  }
  const bool whole_warp_waits = !independent_ && paths.current().wait != Wait::none;
  while (whole_warp_waits || !paths.select()) {
    // Lanes that wait for lanes of their own warp need them released; those that wait for other warps do not.
    const auto waits_for_others = [](const Path& path) {
      return path.wait == Wait::mbarrier || path.wait == Wait::tensor_memory || path.wait == Wait::warpgroup;
    };
    if (whole_warp_waits || std::ranges::any_of(paths.all(), waits_for_others) || !paths.release_waiting()) {
      warp.state = WarpState::blocked;
      return false;
    }
  }
  return true;
}

// Atomics and ordered loads of global memory get their results at the commit, and the warp runs on until it needs one.
bool Executor::must_wait_for_commit(const Op& op, const OpPlan& plan) const {
  if (plan.after_own_atomics && warp_->logged_atomic) return true;
  const std::vector<Slot>& awaited = warp_->awaited;
  if (awaited.empty()) return false;
  const std::span operands(op.operands, op.results + op.inputs);
  // A call or an exit may move the rows that the commit is to write.
  return plan.flow == Flow::control || std::ranges::find_first_of(operands, awaited) != operands.end();
}

// Runs ops [pc, end), which are straight code. Returns where it stopped: sooner, after an op that awaits its results.
inline u32 Executor::run_plain(u32 pc, u32 end, LaneMask lanes) {
  const Op* const ops = grid_->ops.data();
  const Op* op = ops + pc;
  interrupted_ = false;
  do {
    const LaneMask active = lanes & test(op->guard);
    if (active != 0) op->run(*op, *this, active);
  } while (++op != ops + end && !interrupted_);
  return static_cast<u32>(op - ops);
}

// As run_plain, and shows each op to the probe.
[[gnu::noinline]] u32 Executor::run_probed(u32 pc, u32 end, LaneMask lanes) {
  OpProbe* const probe = warp_->probe;
  do {
    const Op& op = grid_->ops[pc];
    const LaneMask active = lanes & test(op.guard);
    if (active != 0) probe->before(*this, op, active);
    run_plain(pc, pc + 1, lanes);
    if (active != 0 && !interrupted_) probe->after(*this, op, active);
  } while (++pc != end && !interrupted_);
  return pc;
}

// Returns whether the warp should let others run.
inline bool Executor::run_branch(const Op& op, Path& path) {
  const LaneMask taken = path.lanes & test(op.guard);
  const u32 next = ++path.pc;
  if (taken == 0) return false;
  Paths& paths = warp_->paths;
  if (taken == path.lanes) {
    path.pc = op.target;
  } else {
    if (op.flags != 0) paths.open_nested_joins(grid_->program.nested_joins[op.flags - 1]);
    const u32 reconverge = op.flags != 0 ? kNoReconvergence : op.reconverge;
    if (grid_->ops[op.target].action == Action::exit) {
      paths.split(taken, op.target, reconverge);  // exit first, which leaves the rest converged
    } else {
      path.pc = op.target;
      paths.split(path.lanes & ~taken, next, reconverge);
    }
  }
  return warp_->polled && op.target < next && after_poll(*warp_);
}

// The warp has gone round a loop that polls, and so ends its burst.
bool Executor::after_poll(Warp& warp) {
  warp.polled = false;
  ended_on_poll_ = true;
  note_poll(warp, world_.period);
  const u32 most_polls = std::exchange(warp.has_swapped, false) ? kSwapsBeforeYield : kPollsBeforeYield;
  if (independent_ && ++warp.polls >= most_polls) {
    warp.polls = 0;
    warp.paths.yield();
  }
  return true;
}

// The handler moves the path on. If a guard lets only some lanes take part, they first become a path of their own.
void Executor::run_control(const Op& op, Path& path) {
  const LaneMask active = path.lanes & test(op.guard);
  const u32 pc = path.pc;
  if (active == 0) {
    ++path.pc;
    return;
  }
  if (active != path.lanes && op.action != Action::exit) {
    ++path.pc;
    warp_->paths.split(active, pc, op.action == Action::ret ? kNoReconvergence : pc + 1);
  }
  op.run(op, *this, active);
}

// What a launch's first warp runs, one in each block is likely to; and if it is whole, all of them.
void Executor::note_interpreted(HotCode::Way way, u32 ops) const {
  constexpr u64 kMostBlocks = 1U << 20U;
  const bool is_first = warp_->index == 0 && block().index == 0 && !grid_->launch.trial;
  const u64 blocks = std::min(grid_->launch.grid.volume(), kMostBlocks);
  grid_->hot_code.note_interpreted(way, ops * (!is_first ? 1 : way.is_whole_warp ? blocks * grid_->warps : blocks));
}

// The fast path: straight code, and branches on which all the lanes agree. Native code leaves the same records as the
// rest of this does.
template <bool kTimed>
[[gnu::always_inline]] inline Executor::Halt Executor::run_freely(Warp& warp, u32 quantum, Progress& done) {
  const Op* const ops = grid_->ops.data();
  const OpPlan* const plans = grid_->plans.data();
  Path& path = warp.paths.current();
  const LaneMask lanes = native_.lanes = path.lanes;
  const bool is_converged = native_.is_converged = lanes == warp.paths.alive();
  const u32 join = native_.join = is_converged ? kNoReconvergence : warp.paths.join_pc();
  const bool is_probed = kTimed && warp.probe != nullptr;
  const HotCode::Way way{.is_timed = kTimed, .is_whole_warp = lanes == kAllLanes};
  const native::Code* const code = is_probed ? nullptr : grid_->hot_code.find(way);
  const auto is_awaited_at = [&](u32 pc) { return pc == join || (join == kAnyJoin && !warp.paths.can_go_on()); };
  if (kTimed) record_segment(path.pc, path.pc, lanes);
  for (u32 pc = path.pc;;) {
    if (code != nullptr && code->starts_at(pc)) {
      path.pc = pc = run_native<kTimed>(*code, pc, lanes, quantum, done);
      if (interrupted_ || is_awaited_at(pc)) return Halt::for_other_lanes;
    }

    const u32 begin = pc;
    u32 end = plans[pc].run_end[is_converged ? 1 : 0];
    bool jumps = false;
    if (end != pc) {
      end = is_probed ? run_probed(pc, end, lanes) : run_plain(pc, end, lanes);
      if (code == nullptr && !is_probed) note_interpreted(way, end - begin);
    } else {
      if (plans[pc].flow != Flow::branch) return Halt::at_other_op;
      const LaneMask taken = lanes & test(ops[pc].guard);
      if (taken != 0 && taken != lanes) return Halt::at_other_op;
      end = pc + 1;
      jumps = taken != 0;
      interrupted_ = false;
    }
    path.pc = pc = jumps ? ops[begin].target : end;
    done.issued += ops[end].machine - ops[begin].machine;
    done.ops += end - begin;
    if (kTimed) burst().latest_segment().end = ops[end].machine;
    if (pc <= begin && (done.ops >= quantum || (kTimed && burst().is_full()))) return Halt::quantum_used;
    if (kTimed && jumps) burst().open_segment(ops[pc].machine, lanes);
    if (interrupted_ || is_awaited_at(pc)) return Halt::for_other_lanes;
  }
}

// Runs straight code from the path's pc to `end`, or one op of any other kind. Returns the op after the last that ran,
// and sets `should_yield` if the burst is to end there.
template <bool kTimed>
[[gnu::always_inline]] inline u32 Executor::run_next(Warp& warp, Path& path, u32 end, bool& should_yield) {
  const u32 pc = path.pc;
  const Op* const ops = grid_->ops.data();
  const OpPlan& plan = grid_->plans[pc];
  const bool is_straight = end != pc || plan.flow == Flow::on_time;
  end = std::max(end, pc + 1);
  if (kTimed) record_segment(pc, end, path.lanes);
  if (is_straight) {
    warp.polled |= plan.polls;
    path.pc = end = kTimed && warp.probe != nullptr ? run_probed(pc, end, path.lanes) : run_plain(pc, end, path.lanes);
    if (kTimed) burst().latest_segment().end = ops[end].machine;  // in case it stopped sooner
  } else if (plan.block_barrier && warp.paths.converged()) {
    arrive_converged(*this, *plan.block_barrier);
    // Even if it was the last, so that the warps keep their order.
    should_yield = waits_for_block_ = !kTimed || grid_->runs_past_barriers;
  } else if (plan.flow == Flow::branch) {
    should_yield = run_branch(ops[pc], path);
  } else if (plan.flow == Flow::collective) {
    arrive_at_collective(*this);
  } else {
    warp.polled |= plan.polls;
    run_control(ops[pc], path);
  }
  return end;
}

// As run_next, for one op that is watched.
template <bool kTimed>
[[gnu::noinline]] u32 Executor::step(Warp& warp, Path& path, bool& should_yield) {
  const Op& op = grid_->ops[path.pc];
  const LaneMask active = path.lanes & test(op.guard);
  Stepper* const stepper = world_.options.stepper;
  if (stepper != nullptr) stepper->before_op(*this, op, active);
  if (checker() != nullptr) checker()->before_op(*this, op, path.lanes);
  const u32 end = std::min(grid_->plans[path.pc].run_end[warp.paths.converged() ? 1 : 0], path.pc + 1);
  const u32 next = run_next<kTimed>(warp, path, end, should_yield);
  if (stepper != nullptr) stepper->after_op(*this, op, active);
  should_yield |= stepper != nullptr;
  return next;
}

template <bool kTimed>
inline bool Executor::must_end_before(const OpPlan& plan, Progress done) {
  if (!kTimed) return plan.lets_others_run && done.ops != 0;
  if (is_on_time_ && done.issued == 0) return false;
  if (plan.keeps_time || !plan.lets_others_run) return plan.keeps_time;
  waits_for_block_ = done.ops != 0;
  return waits_for_block_ || !block_takes_turns_;
}

// Only a jump back ends a quantum, so where native code stops for the interpreter makes no difference.
template <bool kTimed>
u32 Executor::run_burst(Warp& warp, u32 quantum, Progress done) {
  const Op* const ops = grid_->ops.data();
  const OpPlan* const plans = grid_->plans.data();
  const bool has_calls = grid_->program.functions.size() > 1, is_one_op = kTimed && quantum == 1;
  for (bool should_yield = false; !should_yield;) {
    Path& path = warp.paths.current();
    if (has_calls) enter_current_frame();
    if (!is_one_op && !warp.polled && !warp.is_stepped && !awaits_commit()) {
      if (const Halt halt = run_freely<kTimed>(warp, quantum, done); halt != Halt::at_other_op) {
        should_yield = (!warp.paths.can_go_on() && !select_path(warp)) || halt == Halt::quantum_used;
        continue;
      }
    }

    const u32 pc = path.pc;
    const OpPlan& plan = plans[pc];
    if (must_end_before<kTimed>(plan, done)) break;
    u32 end = plan.run_end[warp.paths.converged() ? 1 : 0];
    if (has_logged_effects(warp) && must_wait_for_commit(ops[pc], plan)) [[unlikely]] {
      await_commit();
      break;
    }
    // While results are awaited, each op must be checked before it runs.
    if (is_one_op || awaits_commit()) end = std::min(end, pc + 1);

    end = warp.is_stepped ? step<kTimed>(warp, path, should_yield) : run_next<kTimed>(warp, path, end, should_yield);
    done.issued += ops[end].machine - ops[pc].machine;
    done.ops += end - pc;
    if (warp.state != WarpState::ready || (!warp.paths.can_go_on() && !select_path(warp)) || is_one_op) break;
    if (warp.paths.current().pc <= pc && (done.ops >= quantum || (kTimed && burst().is_full()))) break;
  }
  return done.issued;
}

template u32 Executor::run_burst<false>(Warp& warp, u32 quantum, Progress done);
template u32 Executor::run_burst<true>(Warp& warp, u32 quantum, Progress done);

void Executor::enter_current_frame() {
  const Path& path = warp_->paths.current();
  static_cast<Frame&>(*this) = frame_of(*warp_, path);
  native_.seat.rows = &out(Slot::row(0));
  native_.seat.predicates = warp_->predicates + warp_->frames[path.frame].first_predicate;
}

void Executor::enter(Block& block, Cycle now) {
  grid_ = block.grid;
  timed_ = block.timed;
  now_ = now;
  log.set_time(now);
  shared_variables_ = std::span(block.shared).subspan(address_map::kSharedBegin);
  native_.shared = shared_variables_.data();
  native_.shared_run_starts = static_cast<u32>(std::max(shared_variables_.size() + 1, sizeof(Row)) - sizeof(Row));
  native_.constants = grid_->constants.data();
  native_.ops = grid_->ops.data();
  native_.block_id = block.coordinates;
}

bool Executor::run_on_time(Warp& warp, Cycle now, u32 quantum) {
  enter(*warp.block, now);
  enter(warp);
  burst().start(grid_->ops.size());
  is_on_time_ = true;
  waits_for_block_ = block_takes_turns_ = false;
  warp.block->instructions += run_burst<true>(warp, quantum, {});
  is_on_time_ = false;
  return waits_for_block_;
}

bool Executor::run(Warp& warp, Cycle now) { return run_on_time(warp, now, kQuantum); }

bool Executor::run_one(Warp& warp, Cycle now, std::vector<WrittenValue>& written) {
  const Op& op = warp.block->grid->ops[warp.paths.current().pc];
  const bool waits_for_block = run_on_time(warp, now, 1);
  written.clear();
  if (burst().empty() || awaits_commit()) return waits_for_block;
  for (u32 i = 0; i < op.results; ++i) {
    const bool is_flag = is_predicate(op, i);
    written.push_back({is_flag, is_flag ? Row{{test(op.result(i))}} : in(op.result(i))});
  }
  return waits_for_block;
}

}  // namespace warpsim
