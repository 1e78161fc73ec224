#include "sim/exec/bound_code.h"

#include <algorithm>
#include <map>
#include <utility>

#include "isa/lower/operands.h"
#include "sim/exec/warpgroup.h"

namespace warpsim {
namespace {

struct HandlerSource {
  Handler (*choose)(const Op& op) = nullptr;
  Handler handler = nullptr;
};

std::map<Action, HandlerSource>& bindings() {
  static std::map<Action, HandlerSource> table;
  return table;
}

Handler handler_for(const Op& op) {
  if (op.run != nullptr || op.action == Action::branch) return op.run;
  const auto found = bindings().find(op.action);
  if (found == bindings().end()) return nullptr;
  return found->second.choose != nullptr ? found->second.choose(op) : found->second.handler;
}

bool reads_asynchronously(const Op& op) {
  return op.action == Action::copy_async || op.action == Action::copy_bulk || op.action == Action::copy_tensor;
}

OpPlan plan_for(const Op& op) {
  switch (op.action) {
    case Action::collective: return {Flow::collective};
    case Action::load_matrix:
    case Action::store_matrix:
    case Action::load_fragment:
    case Action::store_fragment:
    case Action::tensor_move:
    case Action::warpgroup_mma: return {.flow = Flow::collective, .aligned = true};
    case Action::branch: return {Flow::branch};
    case Action::indexed_branch:
    case Action::call:
    case Action::ret:
    case Action::exit:
    case Action::trap: return {Flow::control};
    case Action::barrier:
    case Action::cluster_arrive:
    case Action::tensor_allocate:
    case Action::cluster_wait: return {Flow::blocking};
    case Action::mbarrier:
      return {.flow = Flow::blocking, .polls = static_cast<MbarrierOp>(op.flags) >= MbarrierOp::test_state};
    case Action::cancel_cluster: return {Flow::on_time};
    case Action::sleep: return {.flow = Flow::on_time, .polls = true};
    case Action::read_special: {
      const bool is_clock = ptx::is_clock(static_cast<ptx::Special>(op.flags));
      return {.flow = is_clock ? Flow::on_time : Flow::plain, .polls = is_clock};
    }
    case Action::load:
    case Action::atomic: {
      const bool polls = op.access.ordered && op.results != 0;
      return {.flow = polls ? Flow::on_time : Flow::plain, .polls = polls};
    }
    case Action::store: return {op.access.ordered ? Flow::on_time : Flow::plain};
    default: return {};
  }
}

bool is_access(const Op& op, Action action, ptx::Space space) {
  return op.action == action && op.access.space == space;
}

// Many kernels use memory, load from global memory and overwrite what other warps used, with no barrier between. That
// is a race, but on a card the others finish their use while the load is out. So such a store waits for them. Uses of
// global memory are too common to follow, and are taken to come just after a barrier.
void hold_back_late_stores(const std::vector<Op>& ops, ptx::Space space, std::vector<OpPlan>& plans) {
  enum Since : u8 { nothing, use, global_load };  // the furthest that any path to an op has come
  const bool is_shared = space == ptx::Space::shared;
  std::vector<Since> since(ops.size(), nothing);
  std::vector<u32> pending;
  const auto reach = [&](u32 pc, Since state) {
    if (state > std::exchange(since[pc], std::max(since[pc], state))) pending.push_back(pc);
  };
  for (u32 pc = 0; pc + 1 < ops.size(); ++pc) {
    const bool is_use = is_access(ops[pc], Action::load, space) || is_access(ops[pc], Action::store, space);
    if (is_shared ? is_use : ops[pc].action == Action::barrier) reach(pc + 1, use);
  }
  while (!pending.empty()) {
    const u32 pc = pending.back();
    pending.pop_back();
    const Op& op = ops[pc];
    if (pc + 1 == ops.size() || plans[pc].flow == Flow::blocking) continue;
    // What is read-only is never overwritten.
    const bool loads = is_access(op, Action::load, ptx::Space::global) && (is_shared || !op.access.read_only);
    const Since state = loads ? global_load : since[pc];
    if (state == global_load && is_access(op, Action::store, space)) {
      plans[pc].flow = Flow::on_time;
      plans[pc].lets_others_run = true;
      continue;
    }
    if (op.action == Action::branch) reach(op.target, state);
    reach(pc + 1, state);
  }
}

bool waits_for_warpgroup(const Program& program, const Op& op) {
  return op.action == Action::nothing && program.mnemonic_of(op).is(ptx::Opcode::wgmma) &&
         program.mnemonic_of(op).has(ptx::Modifier::wait_group);
}

std::vector<OpPlan> plan_ops(const Program& program, bool is_checked) {
  const std::vector<Op>& ops = program.ops;
  std::vector<OpPlan> plans(ops.size());
  std::ranges::transform(ops, plans.begin(), plan_for);
  plans.back().flow = Flow::control;
  for (size_t pc = 0; pc + 1 < ops.size(); ++pc) {
    if (ops[pc].machine == ops[pc + 1].machine) continue;
    const OpClass own = program.machine[ops[pc].machine].op_class;
    plans[pc].counts_values = own == OpClass::warp_match;
    plans[pc].recorded =
        own == OpClass::memory || own == OpClass::warpgroup_mma || own == OpClass::sleep || plans[pc].counts_values;
    if (ops[pc].inputs != 0 && ops[pc].results > 1 && (own == OpClass::tensor || own == OpClass::tensor_fp64)) {
      plans[pc] = {.flow = Flow::collective, .aligned = true};
    }
  }

  // Without an mbarrier, a group's operands are freed at a barrier, which keeps it in step anyway.
  if (std::ranges::any_of(ops, [](const Op& op) { return op.action == Action::mbarrier; })) {
    for (size_t pc = 0; pc + 1 < ops.size(); ++pc) {
      if (waits_for_warpgroup(program, ops[pc])) plans[pc].flow = Flow::control;
    }
  }

  // An asynchronous copy reads memory directly, so it must wait until the warp's own atomics have left the log.
  const bool has_global_atomics = std::ranges::any_of(
      ops, [](const Op& op) { return op.action == Action::atomic && op.access.space != ptx::Space::shared; });
  if (has_global_atomics && std::ranges::any_of(ops, reads_asynchronously)) {
    for (size_t pc = 0; pc < ops.size(); ++pc) {
      if (reads_asynchronously(ops[pc])) plans[pc].flow = Flow::on_time;
      plans[pc].after_own_atomics = reads_asynchronously(ops[pc]) || plans[pc].flow == Flow::blocking;
    }
  }

  for (OpPlan& plan : plans) plan.keeps_time = plan.flow == Flow::on_time || plan.flow == Flow::blocking;
  for (const ptx::Space space : {ptx::Space::shared, ptx::Space::global}) hold_back_late_stores(ops, space, plans);

  // Straight runs are found backwards. A diverged warp's run also ends where its lanes may meet again.
  for (const Op& op : ops) {
    const bool branches = op.action == Action::branch || op.action == Action::indexed_branch;
    if (branches && op.reconverge != kNoReconvergence) plans[op.reconverge].is_join = true;
  }
  for (const std::vector<u32>& joins : program.nested_joins) {
    for (const u32 pc : joins) {
      if (pc != kNoReconvergence) plans[pc].is_join = true;
    }
  }
  for (auto pc = static_cast<u32>(ops.size()); pc-- > 0;) {
    OpPlan& plan = plans[pc];
    for (const u32 converged : {0U, 1U}) {
      const bool plain = plan.flow == Flow::plain || (converged != 0 && plan.is_straight_if_converged(is_checked));
      plan.run_end[converged] = !plain                                    ? pc
                                : plans[pc + 1].is_join && converged == 0 ? pc + 1
                                                                          : plans[pc + 1].run_end[converged];
    }
  }
  return plans;
}

std::optional<u8> block_barrier_of(const Program& program, const Op& op) {
  if (op.action != Action::barrier || static_cast<BarrierOp>(op.flags) != BarrierOp::sync || is_guarded(op))
    return std::nullopt;
  const std::optional<u32> id = immediate_at(program, op.input(0));
  if (!id || *id >= kBarriersInBlock || immediate_at(program, op.input(1)) != 0U) return std::nullopt;
  return static_cast<u8>(*id);
}

bool is_clock_read(const Op& op) {
  return op.action == Action::read_special && ptx::is_clock(static_cast<ptx::Special>(op.flags));
}

bool may_wait_for_other_blocks(const Op& op, const OpPlan& plan) {
  const bool is_in_block = op.action == Action::mbarrier || op.access.space == ptx::Space::shared;
  return (plan.polls && !is_in_block) || (op.action == Action::load && op.access.hint == CacheHint::bypass_l1);
}

}  // namespace

Binding::Binding(Action action, Handler (*choose)(const Op& op)) { bindings()[action] = {choose, nullptr}; }
Binding::Binding(Action action, Handler handler) { bindings()[action] = {nullptr, handler}; }

BoundCode::BoundCode(const Program& program, bool is_checked)
    : is_checked(is_checked), ops(program.ops), plans(plan_ops(program, is_checked)), hot(program, *this) {
  for (size_t pc = 0; pc + 1 < ops.size(); ++pc) {
    Op& op = ops[pc];
    op.run = plans[pc].flow == Flow::control && waits_for_warpgroup(program, op) ? await_warpgroup : handler_for(op);
    if (op.run == nullptr && op.action != Action::branch) {
      throw InputError(program.module->source, program.origins[op.origin].where, "this instruction is not supported");
    }
    if (!is_checked) plans[pc].block_barrier = block_barrier_of(program, op);
    cancels_clusters |= op.action == Action::cancel_cluster;
    reads_clock |= is_clock_read(op);
    polls_memory |= may_wait_for_other_blocks(op, plans[pc]);
  }
  const auto is_barrier = [](const Op& op) { return op.action == Action::barrier; };
  runs_past_barriers =
      std::ranges::all_of(ops, [&](const Op& op) { return !is_barrier(op) || block_barrier_of(program, op); });
  for (size_t pc = 0; pc < ops.size(); ++pc) plans[pc].keeps_time &= !(runs_past_barriers && is_barrier(ops[pc]));
}

}  // namespace warpsim
