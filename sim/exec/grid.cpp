#include "sim/exec/grid.h"

#include <algorithm>
#include <cstring>

#include "isa/address_map.h"

namespace warpsim {
namespace {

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
      const u64 address = launch.variable_addresses[constant.index] + value;
      const Region* region = memory.find(address);
      if (region != nullptr && region->holds(address, sizeof word))
        std::memcpy(&word, region->host_of(address), sizeof word);
      return word;
    }
    case Constant::Kind::special: value = grid.special(static_cast<ptx::Special>(constant.index)); break;
    case Constant::Kind::module_variable: value += launch.variable_addresses[constant.index]; break;
  }
  return static_cast<u32>(value >> (32U * constant.plane));
}

// Warpgroups' products are left to their handler, which must still say what they read.
std::vector<Op> without_products(const BoundCode& code) {
  std::vector<Op> ops = code.ops;
  for (size_t pc = 0; pc < ops.size(); ++pc) {
    if (ops[pc].action == Action::compute && code.plans[pc].aligned) ops[pc].run = [](const Op&, Frame&, LaneMask) {};
  }
  return ops;
}

u32 axis_of(Dim3 dims, u32 axis) { return axis == 0 ? dims.x : axis == 1 ? dims.y : dims.z; }

}  // namespace

Dim3 unflatten(u64 index, Dim3 shape) {
  if (shape.y == 1 && shape.z == 1) return {static_cast<u32>(index), 0, 0};
  return {static_cast<u32>(index % shape.x), static_cast<u32>(index / shape.x % shape.y),
          static_cast<u32>(index / shape.x / shape.y)};
}

Grid::Grid(const Config& config, const AddressSpace& memory, const BoundCode& code, Launch launch_to_run,
           bool needs_products)
    : config(config),
      launch(std::move(launch_to_run)),
      program(*launch.program),
      ops(code.ops),
      plans(code.plans),
      hot_code(code.hot),
      runs_past_barriers(code.runs_past_barriers),
      needs_products(needs_products),
      threads(static_cast<u32>(launch.block.volume())),
      warps(static_cast<u32>(ceil_div(threads, kWarpSize))),
      shared_end(launch.dynamic_shared_bytes != 0 ? program.dynamic_shared_begin + launch.dynamic_shared_bytes
                                                  : address_map::kSharedBegin + program.static_shared_bytes) {
  if (!needs_products) ops = idle_ops = without_products(code);
  // A card leaves room for the stack even if nothing is called, and frames that far apart conflict in L1.
  local_words =
      static_cast<u32>(ceil_div(u64{program.functions[0].local_bytes} + launch.stack_bytes + program.spill_bytes, 4));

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
    case Special::reserved_smem_1: return address_map::kSharedScratchBegin;
    case Special::reserved_smem_end: return address_map::kSharedScratchEnd;
    case Special::reserved_smem_cap: return address_map::kSharedBegin;
    case Special::envreg1: return launch.grid_workspace >> 32U;
    case Special::envreg2: return static_cast<u32>(launch.grid_workspace);
    default: return 0;
  }
}

}  // namespace warpsim
