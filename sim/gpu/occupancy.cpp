#include "sim/gpu/occupancy.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/address_map.h"
#include "isa/syntax/readable_name.h"

namespace warpsim {
namespace {

constexpr u64 kKiB = 1024;
constexpr Dim3 kLargestGrid{0x7fff'ffff, 65535, 65535};
constexpr Dim3 kLargestBlock{1024, 1024, 64};
constexpr u64 kMostLocalBytes = 512 * kKiB;

u64 own_shared_bytes(const Launch& launch) {
  const Program& program = *launch.program;
  if (launch.dynamic_shared_bytes == 0) return program.static_shared_bytes;
  return u64{program.dynamic_shared_begin} - address_map::kSharedBegin + launch.dynamic_shared_bytes;
}

// A size that leaves L1 no room cannot be chosen.
u64 carve_out_for(const Config& config, u64 wanted) {
  u64 chosen = 0;
  for (const u32 size : config.shared.carve_outs) {
    if (size * kKiB + config.l1.reserved.count >= config.l1.size.count) break;
    chosen = size * kKiB;
    if (chosen >= wanted) break;
  }
  return chosen;
}

// The driver leaves room to spare, as the card's launch__shared_mem_config_size shows: about twice what the resident
// blocks need, up to 132 KiB, and for small needs four times.
u64 wanted_carve_out(u64 needed) {
  return std::max({needed, std::min(2 * needed, 132 * kKiB), std::min(4 * needed, 32 * kKiB)});
}

std::string shape_text(Dim3 shape) { return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z); }

bool exceeds(Dim3 shape, Dim3 most) { return shape.x > most.x || shape.y > most.y || shape.z > most.z; }

std::optional<std::string> find_shape_problem(const Config& config, const Launch& launch) {
  const ptx::Function& kernel = *launch.program->kernel;
  if (std::min({launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z}) == 0) {
    return "a grid or block cannot have a dimension of 0";
  }
  if (launch.block.volume() > config.sm.max_threads_per_block) {
    return fmt::format("a block of {} threads is too large: the most is {}", launch.block.volume(),
                       config.sm.max_threads_per_block);
  }
  if (exceeds(launch.block, kLargestBlock)) {
    return fmt::format("a block of {} is too large: the most is {}", shape_text(launch.block),
                       shape_text(kLargestBlock));
  }
  if (exceeds(launch.grid, kLargestGrid)) {
    return fmt::format("a grid of {} is too large: the most is {}", shape_text(launch.grid), shape_text(kLargestGrid));
  }
  if (kernel.required_threads && *kernel.required_threads != launch.block) {
    return fmt::format("{} requires a block of {} (.reqntid), not {}", readable_name(kernel.name),
                       shape_text(*kernel.required_threads), shape_text(launch.block));
  }
  if (kernel.max_threads && launch.block.volume() > kernel.max_threads->volume()) {
    return fmt::format("{} allows at most {} threads a block (.maxntid), not {}", readable_name(kernel.name),
                       kernel.max_threads->volume(), launch.block.volume());
  }
  return std::nullopt;
}

std::optional<std::string> find_cluster_problem(const Config& config, const Launch& launch, u32 blocks_per_sm) {
  const Dim3 &cluster = launch.cluster, &grid = launch.grid;
  const ptx::Function& kernel = *launch.program->kernel;
  if (kernel.required_cluster && *kernel.required_cluster != cluster) {
    return fmt::format("{} requires clusters of {}, not {}", readable_name(kernel.name),
                       shape_text(*kernel.required_cluster), shape_text(cluster));
  }
  if (kernel.explicit_cluster && !launch.explicit_cluster) {
    return fmt::format("{} must be launched with a cluster's shape (.explicitcluster)", readable_name(kernel.name));
  }
  if (cluster == Dim3{}) return std::nullopt;
  if (std::min({cluster.x, cluster.y, cluster.z}) == 0 ||
      grid.x % cluster.x + grid.y % cluster.y + grid.z % cluster.z != 0) {
    return fmt::format("a grid of {} is not a whole number of clusters of {}", shape_text(grid), shape_text(cluster));
  }
  u32 most_tpcs = 0;
  for (u32 gpc = 0; gpc < config.layout.gpcs; ++gpc) most_tpcs = std::max(most_tpcs, config.layout.tpcs_in(gpc));
  const u32 most = std::min({config.dispatch.max_cluster_blocks, most_tpcs * config.layout.sms_per_tpc * blocks_per_sm,
                             kernel.max_cluster_rank.value_or(~0U)});
  if (cluster.volume() <= most) return std::nullopt;
  return fmt::format("a cluster of {} blocks is too large: the most is {}", cluster.volume(), most);
}

}  // namespace

std::string_view Occupancy::limiter() const {
  if (blocks == limit_warps) return "warps";
  if (blocks == limit_registers) return "registers";
  if (blocks == limit_blocks) return "blocks";
  return blocks == limit_barriers ? "barriers" : "shared memory";
}

Occupancy occupancy_of(const Config& config, const Launch& launch) {
  const SmConfig& sm = config.sm;
  Occupancy o;
  o.warps = static_cast<u32>(std::clamp<u64>(ceil_div(launch.block.volume(), kWarpSize), 1, 1U << 20U));
  o.registers_per_warp =
      static_cast<u32>(round_up(std::max(launch.program->registers, 1U) * kWarpSize, sm.register_granule));
  const u64 shared =
      round_up(own_shared_bytes(launch) + config.shared.reserved_per_block.count, config.shared.granule.count);
  o.shared_bytes = static_cast<u32>(std::min<u64>(shared, ~0U));

  o.limit_blocks = sm.max_blocks;
  o.limit_warps = std::min(sm.max_warps, sm.max_threads / kWarpSize) / o.warps;
  // Each scheduler has its own part of the register file.
  o.limit_registers = sm.registers / sm.schedulers / o.registers_per_warp * sm.schedulers / o.warps;
  // From compute capability 9.0, an SM has two named barriers for each block that it can hold (cuda_occupancy.h).
  const u32 barriers = config.compute_capability >= 90 ? launch.program->barriers : 0;
  o.limit_barriers = barriers != 0 ? std::max(1U, 2 * sm.max_blocks / barriers) : sm.max_blocks;
  const u32 others_allow = std::min({o.limit_blocks, o.limit_warps, o.limit_registers, o.limit_barriers});
  const u64 wanted =
      launch.shared_carve_out_percent
          ? std::max(shared, config.shared.carve_outs.back() * kKiB * *launch.shared_carve_out_percent / 100)
          : wanted_carve_out(shared *
                             std::min<u64>(others_allow, carve_out_for(config, ~u64{0}) / std::max<u64>(shared, 1)));
  o.carve_out = static_cast<u32>(carve_out_for(config, wanted));
  o.limit_shared = shared != 0 ? static_cast<u32>(o.carve_out / shared) : sm.max_blocks;
  o.blocks = std::min(others_allow, o.limit_shared);
  return o;
}

std::optional<LaunchProblem> find_launch_problem(const Config& config, const Launch& launch) {
  using Kind = LaunchProblem::Kind;
  if (const auto cause = find_shape_problem(config, launch)) return LaunchProblem{Kind::shape, *cause};
  const Occupancy occupancy = occupancy_of(config, launch);
  const Program& program = *launch.program;
  if (own_shared_bytes(launch) > config.shared.max_per_block.count || occupancy.limit_shared == 0) {
    const u64 fixed = own_shared_bytes(launch) - launch.dynamic_shared_bytes;
    return LaunchProblem{
        Kind::shared_memory,
        fmt::format("a block needs {} bytes of shared memory{}: the most is {}", own_shared_bytes(launch),
                    fixed != 0 && launch.dynamic_shared_bytes != 0 ? fmt::format(", {} of them static", fixed) : "",
                    config.shared.max_per_block.count)};
  }
  if (occupancy.blocks == 0) {
    return LaunchProblem{Kind::resources,
                         fmt::format("a block of {} threads with {} registers each does not fit an SM: too few {}",
                                     launch.block.volume(), program.registers, occupancy.limiter())};
  }
  if (program.functions[0].local_bytes > kMostLocalBytes) {
    return LaunchProblem{Kind::resources, fmt::format("a thread needs {} bytes of local memory: the most is {}",
                                                      program.functions[0].local_bytes, kMostLocalBytes)};
  }
  if (const auto cause = find_cluster_problem(config, launch, occupancy.blocks))
    return LaunchProblem{Kind::cluster, *cause};
  const u64 resident = u64{occupancy.blocks} * (launch.sm_count != 0 ? launch.sm_count : config.layout.sm_count());
  if (launch.cooperative && launch.grid.volume() > resident) {
    return LaunchProblem{Kind::cooperative,
                         fmt::format("a cooperative launch of {} blocks does not fit at once: the most is {}",
                                     launch.grid.volume(), resident)};
  }
  return std::nullopt;
}

}  // namespace warpsim
