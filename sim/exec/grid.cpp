#include "sim/exec/grid.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "isa/address_map.h"

namespace warpsim {
namespace {

struct Bound {
  Handler (*choose)(const Op& op) = nullptr;
  Handler handler = nullptr;
};

std::map<Action, Bound>& bindings() {
  static std::map<Action, Bound> table;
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

Step step_for(const Op& op) {
  switch (op.action) {
    case Action::collective: return {Flow::collective};
    case Action::load_matrix:
    case Action::store_matrix:
    case Action::load_fragment:
    case Action::store_fragment:
    case Action::warpgroup_mma: return {.flow = Flow::collective, .aligned = true};
    case Action::branch: return {Flow::branch};
    case Action::indexed_branch:
    case Action::call:
    case Action::ret:
    case Action::exit:
    case Action::trap: return {Flow::control};
    case Action::barrier:
    case Action::cluster_arrive:
    case Action::cluster_wait: return {Flow::blocking};
    case Action::mbarrier:
      return {.flow = Flow::blocking, .polls = static_cast<MbarrierOp>(op.flags) >= MbarrierOp::test_state};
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

std::vector<Step> plan_steps(const Program& program) {
  const std::vector<Op>& ops = program.ops;
  std::vector<Step> steps(ops.size());
  std::ranges::transform(ops, steps.begin(), step_for);
  steps.back().flow = Flow::control;
  for (size_t pc = 0; pc + 1 < ops.size(); ++pc) {
    if (ops[pc].machine == ops[pc + 1].machine) continue;
    const OpClass own = program.machine[ops[pc].machine].op_class;
    steps[pc].counts_values = own == OpClass::warp_match;
    steps[pc].recorded =
        own == OpClass::memory || own == OpClass::warpgroup_mma || own == OpClass::sleep || steps[pc].counts_values;
    if (ops[pc].inputs != 0 && ops[pc].results > 1 && (own == OpClass::tensor || own == OpClass::tensor_fp64)) {
      steps[pc] = {.flow = Flow::collective, .aligned = true};
    }
  }

  const bool has_global_atomics = std::ranges::any_of(
      ops, [](const Op& op) { return op.action == Action::atomic && op.access.space != ptx::Space::shared; });
  if (has_global_atomics && std::ranges::any_of(ops, reads_asynchronously)) {
    for (size_t pc = 0; pc < ops.size(); ++pc) {
      if (reads_asynchronously(ops[pc])) steps[pc].flow = Flow::on_time;
      steps[pc].after_own_atomics = reads_asynchronously(ops[pc]) || steps[pc].flow == Flow::blocking;
    }
  }

  std::vector<bool> is_join(ops.size());
  for (const Op& op : ops) {
    const bool branches = op.action == Action::branch || op.action == Action::indexed_branch;
    if (branches && op.reconverge != kNoReconvergence) is_join[op.reconverge] = true;
  }
  for (auto pc = static_cast<u32>(ops.size()); pc-- > 0;) {
    Step& step = steps[pc];
    for (const u32 converged : {0U, 1U}) {
      const bool plain =
          step.flow == Flow::plain || (converged != 0 && step.flow == Flow::collective && !step.counts_values);
      step.run_end[converged] = !plain                              ? pc
                                : is_join[pc + 1] && converged == 0 ? pc + 1
                                                                    : steps[pc + 1].run_end[converged];
    }
  }
  return steps;
}

u32 constant_word(const Grid& grid, const AddressSpace& memory, const Constant& constant) {
  const Launch& launch = grid.launch;
  auto value = static_cast<u64>(constant.value);
  switch (constant.kind) {
    case Constant::Kind::immediate: return static_cast<u32>(value);
    case Constant::Kind::parameter: {
      u32 word = 0;
      if (constant.index < launch.parameters.size()) {
        std::memcpy(&word, &launch.parameters[constant.index],
                    std::min(sizeof word, launch.parameters.size() - constant.index));
      }
      return word;
    }
    case Constant::Kind::constant_word: {
      u32 word = 0;
      const u64 address = launch.variable_addresses.at(constant.index) + value;
      const Region* region = memory.find(address);
      if (region != nullptr && region->holds(address, sizeof word))
        std::memcpy(&word, region->host_of(address), sizeof word);
      return word;
    }
    case Constant::Kind::special: value = grid.special(static_cast<ptx::Special>(constant.index)); break;
    case Constant::Kind::module_variable: value += launch.variable_addresses.at(constant.index); break;
  }
  return static_cast<u32>(value >> (32U * constant.plane));
}

Dim3 unflatten(u64 index, Dim3 shape) {
  if (shape.y == 1 && shape.z == 1) return {static_cast<u32>(index), 0, 0};
  return {static_cast<u32>(index % shape.x), static_cast<u32>(index / shape.x % shape.y),
          static_cast<u32>(index / shape.x / shape.y)};
}

u32 axis_of(Dim3 dims, u32 axis) { return axis == 0 ? dims.x : axis == 1 ? dims.y : dims.z; }

}  // namespace

Binding::Binding(Action action, Handler (*choose)(const Op& op)) { bindings()[action] = {choose, nullptr}; }
Binding::Binding(Action action, Handler handler) { bindings()[action] = {nullptr, handler}; }

Grid::Grid(const Config& config, const AddressSpace& memory, Launch launch_to_run)
    : config(config),
      launch(std::move(launch_to_run)),
      program(*launch.program),
      ops(program.ops),
      steps(plan_steps(program)),
      threads(static_cast<u32>(launch.block.volume())),
      warps(static_cast<u32>(ceil_div(threads, kWarpSize))),
      shared_end(launch.dynamic_shared_bytes != 0 ? program.dynamic_shared_begin + launch.dynamic_shared_bytes
                                                  : address_map::kSharedBegin + program.static_shared_bytes) {
  const u32 stack = program.functions.size() > 1 ? launch.stack_bytes : 0;
  local_words = static_cast<u32>(ceil_div(u64{program.functions[0].local_bytes} + stack + program.spill_bytes, 4));

  for (size_t pc = 0; pc + 1 < ops.size(); ++pc) {
    Op& op = ops[pc];
    op.run = handler_for(op);
    if (op.run == nullptr && op.action != Action::branch) {
      throw InputError(program.module->source, program.origins[op.origin].where, "this instruction is not supported");
    }
  }
  constants.resize(program.constants.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    std::ranges::fill(constants[i].lanes, constant_word(*this, memory, program.constants[i]));
  }
  thread_ids.resize(warps);
  for (u32 thread = 0; thread < threads; ++thread) {
    const Dim3 id = unflatten(thread, launch.block);
    for (u32 axis = 0; axis < 3; ++axis) thread_ids[thread / kWarpSize][axis][thread % kWarpSize] = axis_of(id, axis);
  }
}

Dim3 Grid::coordinates_of(u64 block) const { return unflatten(block, launch.grid); }

u64 Grid::block_of(u64 cluster, u32 rank) const {
  const Dim3 &grid = launch.grid, &shape = launch.cluster;
  if (shape.volume() == 1) return cluster;
  const Dim3 outer = unflatten(cluster, {grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
  const Dim3 inner = unflatten(rank, shape);
  return outer.x * shape.x + inner.x +
         u64{grid.x} * (outer.y * shape.y + inner.y + u64{grid.y} * (outer.z * shape.z + inner.z));
}

u64 Grid::special(ptx::Special name, u64 block) const {
  using ptx::Special;
  const auto axis_from = [name](Special x) { return static_cast<u32>(name) - static_cast<u32>(x); };
  const auto id = [&](u32 axis) { return axis_of(coordinates_of(block), axis); };
  const auto cluster = [&](u32 axis) { return axis_of(launch.cluster, axis); };
  if (const u32 axis = axis_from(Special::ctaid_x); axis < 3) return id(axis);
  if (const u32 axis = axis_from(Special::ntid_x); axis < 3) return axis_of(launch.block, axis);
  if (const u32 axis = axis_from(Special::nctaid_x); axis < 3) return axis_of(launch.grid, axis);
  if (const u32 axis = axis_from(Special::nclusterid_x); axis < 3) return axis_of(launch.grid, axis) / cluster(axis);
  if (const u32 axis = axis_from(Special::cluster_nctaid_x); axis < 3) return cluster(axis);
  if (const u32 axis = axis_from(Special::clusterid_x); axis < 3) return id(axis) / cluster(axis);
  if (const u32 axis = axis_from(Special::cluster_ctaid_x); axis < 3) return id(axis) % cluster(axis);
  switch (name) {
    case Special::cluster_nctarank: return launch.cluster.volume();
    case Special::cluster_ctarank:
      return id(0) % cluster(0) + cluster(0) * (id(1) % cluster(1) + cluster(1) * (id(2) % cluster(2)));
    case Special::is_explicit_cluster: return launch.explicit_cluster ? 1 : 0;
    case Special::nwarpid: return config.sm.max_warps;
    case Special::nsmid: return config.layout.sm_count();
    case Special::gridid: return launch.id + 1;
    case Special::dynamic_smem_size: return launch.dynamic_shared_bytes;
    case Special::total_smem_size: return round_up(shared_end - address_map::kSharedBegin, config.shared.granule.count);
    case Special::aggr_smem_size: return special(Special::total_smem_size) + config.shared.reserved_per_block.count;
    case Special::envreg1: return launch.grid_workspace >> 32U;
    case Special::envreg2: return static_cast<u32>(launch.grid_workspace);
    default: return 0;
  }
}

}  // namespace warpsim
