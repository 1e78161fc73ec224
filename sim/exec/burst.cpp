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
    // Lanes that wait for lanes of their own warp need them released; those that wait on an mbarrier do not.
    const auto on_mbarrier = [](const Path& path) {
      return path.wait == Wait::mbarrier || path.wait == Wait::tensor_memory;
    };
    if (whole_warp_waits || std::ranges::any_of(paths.all(), on_mbarrier) || !paths.release_waiting()) {
      warp.state = WarpState::blocked;
      return false;
    }
  }
  return true;
}

void Executor::record_segment(u32 begin, u32 end, LaneMask lanes) {
  warp_->burst.add_segment({grid_->ops[begin].machine, grid_->ops[end].machine, lanes});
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

inline void Executor::tell_native_of(LaneMask lanes, u32 join) {
  native_.lanes = lanes;
  native_.join = join;
  native_.is_converged = lanes == warp_->paths.alive();
}

// As run_plain, where `end` is that of the whole run.
inline u32 Executor::run_timed_straight(u32 pc, u32 end, LaneMask lanes) {
  const HotCode::Way way{.is_timed = true, .is_whole_warp = lanes == kAllLanes};
  const native::Code* code = grid_->hot_code.find(way);
  if (code == nullptr) grid_->hot_code.note_interpreted(way, end - pc);
  if (code == nullptr || !code->starts_at(pc)) return run_plain(pc, end, lanes);
  tell_native_of(lanes, end);
  return run_native(*code, pc);
}

// The fast path of a warp that is not timed: straight code, and branches on which all its lanes agree.
[[gnu::always_inline]] inline Executor::Halt Executor::run_freely(Warp& warp, u32 quantum, Progress& done) {
  const Op* const ops = grid_->ops.data();
  const OpPlan* const plans = grid_->plans.data();
  Path& path = warp.paths.current();
  const LaneMask lanes = path.lanes;
  const bool is_converged = lanes == warp.paths.alive();
  const u32 join = is_converged ? kNoReconvergence : warp.paths.join_pc();
  const HotCode::Way way{.is_timed = false, .is_whole_warp = lanes == kAllLanes};
  const native::Code* const code = grid_->hot_code.find(way);
  const auto is_awaited_at = [&](u32 pc) { return pc == join || (join == kAnyJoin && !warp.paths.can_go_on()); };
  for (u32 pc = path.pc;;) {
    if (code != nullptr && code->starts_at(pc)) {
      tell_native_of(lanes, join);
      path.pc = pc = run_native(*code, pc, quantum, done);
      if (interrupted_ || is_awaited_at(pc)) return Halt::for_other_lanes;
    }

    const u32 begin = pc;
    u32 end = plans[pc].run_end[is_converged ? 1 : 0];
    if (end != pc) {
      pc = end = run_plain(pc, end, lanes);
      if (code == nullptr) grid_->hot_code.note_interpreted(way, end - begin);
    } else {
      if (plans[pc].flow != Flow::branch) return Halt::at_other_op;
      const LaneMask taken = lanes & test(ops[pc].guard);
      if (taken != 0 && taken != lanes) return Halt::at_other_op;
      end = pc + 1;
      pc = taken != 0 ? ops[pc].target : end;
      interrupted_ = false;
    }
    path.pc = pc;
    done.issued += ops[end].machine - ops[begin].machine;
    done.ops += end - begin;
    if (pc <= begin && done.ops >= quantum) return Halt::quantum_used;
    if (interrupted_ || is_awaited_at(pc)) return Halt::for_other_lanes;
  }
}

// Runs straight code from the path's pc to `end`, or one op of any other kind. Returns the op after the last that ran,
// and sets `should_yield` if the burst is to end there.
template <bool kTimed>
[[gnu::always_inline]] inline u32 Executor::run_next(Warp& warp, Path& path, u32 end, bool is_whole_run,
                                                     bool& should_yield) {
  const u32 pc = path.pc;
  const Op* const ops = grid_->ops.data();
  const OpPlan& plan = grid_->plans[pc];
  const bool is_straight = end != pc || plan.flow == Flow::on_time;
  end = std::max(end, pc + 1);
  if (kTimed) record_segment(pc, end, path.lanes);
  if (is_straight) {
    warp.polled |= plan.polls;
    path.pc = end = kTimed && probe != nullptr                             ? run_probed(pc, end, path.lanes)
                    : kTimed && is_whole_run && plan.flow != Flow::on_time ? run_timed_straight(pc, end, path.lanes)
                                                                           : run_plain(pc, end, path.lanes);
    if (kTimed) warp.burst.latest_segment().end = ops[end].machine;  // in case it stopped sooner
  } else if (plan.block_barrier && warp.paths.converged()) {
    arrive_converged(*this, *plan.block_barrier);
    should_yield = !kTimed;  // even if it was the last, so that the warps keep their order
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
  const u32 next = run_next<kTimed>(warp, path, end, false, should_yield);
  if (stepper != nullptr) stepper->after_op(*this, op, active);
  should_yield |= stepper != nullptr;
  return next;
}

template <bool kTimed>
[[gnu::always_inline]] inline u32 Executor::run_burst(Warp& warp, u32 quantum, Progress done) {
  const Op* const ops = grid_->ops.data();
  const OpPlan* const plans = grid_->plans.data();
  const bool has_calls = grid_->program.functions.size() > 1;
  auto& [issued, ran] = done;
  for (bool should_yield = false; !should_yield;) {
    Path& path = warp.paths.current();
    if (has_calls) enter_current_frame();
    if (!kTimed && !warp.polled && !warp.is_stepped && !awaits_commit()) {
      if (const Halt halt = run_freely(warp, quantum, done); halt != Halt::at_other_op) {
        should_yield = (!warp.paths.can_go_on() && !select_path(warp)) || halt == Halt::quantum_used;
        continue;
      }
    }

    const u32 pc = path.pc;
    const OpPlan& plan = plans[pc];
    // A burst runs in the cycle of its first instruction, so an op whose moment others can tell must start one.
    if (kTimed && issued != 0 && (plan.flow == Flow::on_time || plan.flow == Flow::blocking)) break;
    if (!kTimed && ran != 0 && plan.lets_others_run) break;
    u32 end = plan.run_end[warp.paths.converged() ? 1 : 0];
    bool is_whole_run = true;
    if (has_logged_effects(warp) || quantum == 1) [[unlikely]] {
      if (has_logged_effects(warp) && must_wait_for_commit(ops[pc], plan)) {
        await_commit();
        break;
      }
      // While results are awaited, each op must be checked before it runs.
      is_whole_run = quantum != 1 && !awaits_commit();
      if (!is_whole_run) end = std::min(end, pc + 1);
    }

    end = warp.is_stepped ? step<kTimed>(warp, path, should_yield)
                          : run_next<kTimed>(warp, path, end, is_whole_run, should_yield);
    issued += ops[end].machine - ops[pc].machine;
    ran += end - pc;
    if (warp.state != WarpState::ready || (!warp.paths.can_go_on() && !select_path(warp))) break;
    if (kTimed ? ran >= quantum || warp.burst.is_full() : ran >= quantum && warp.paths.current().pc <= pc) break;
  }
  return issued;
}

void Executor::enter_current_frame() {
  const Path& path = warp_->paths.current();
  static_cast<Frame&>(*this) = frame_of(*warp_, path);
  native_.rows = &out(Slot::row(0));
  native_.predicates = warp_->predicates + warp_->frames[path.frame].first_predicate;
}

void Executor::enter(Block& block, Cycle now) {
  grid_ = block.grid;
  timed_ = block.timed;
  now_ = now;
  log.set_time(now);
  shared_variables_ = std::span(block.shared).subspan(address_map::kSharedBegin);
  native_.constants = grid_->constants.data();
  native_.ops = grid_->ops.data();
  native_.block_id = block.coordinates;
}

u32 Executor::run(Warp& warp, Cycle now, u32 quantum) {
  enter(*warp.block, now);
  enter(warp);
  warp.burst.clear();
  return run_burst<true>(warp, quantum, {});
}

// Only a jump back ends its quantum, so where native code stops for the interpreter makes no difference.
u32 Executor::run_untimed(Warp& warp, u32 quantum, Progress done) { return run_burst<false>(warp, quantum, done); }

u32 Executor::run_one(Warp& warp, Cycle now, std::vector<WrittenValue>& written) {
  const Op& op = warp.block->grid->ops[warp.paths.current().pc];
  const u32 issued = run(warp, now, 1);
  written.clear();
  if (warp.burst.empty() || awaits_commit()) return issued;
  for (u32 i = 0; i < op.results; ++i) {
    const bool is_flag = is_predicate(op, i);
    written.push_back({is_flag, is_flag ? Row{{test(op.result(i))}} : in(op.result(i))});
  }
  return issued;
}

}  // namespace warpsim
