#include "sim/gpu/loop_shortcut.h"

#include <algorithm>
#include <cmath>

#include "isa/lower/operands.h"
#include "sim/gpu/occupancy.h"
#include "sim/gpu/trial.h"

namespace warpsim {
namespace {

constexpr u32 kFewestTrips = 3;  // the first few fill the pipeline
// Of an SM's work in a wave's loops. With less, more trips only fill the waits around the loop, and seem to be free.
constexpr double kLeastCyclesInLoop = 3000;
constexpr u64 kFewestTripsWorthCutting = 32;
// Carrying a difference on multiplies any error of sampling in it, and with so few waves sampling saves little.
constexpr u64 kMostWavesTimedWhole = 10;
constexpr double kLeastShareInLoop = 0.8;  // of the instructions
constexpr double kLeastUtilisation = 0.6;  // of the busiest pipe

struct Loop {
  u32 branch = 0;  // the op that jumps back
  u64 trips = 0;
  bool operator==(const Loop&) const = default;
};

bool may_close_loop(const Program& program, u32 pc) {
  const Op& op = program.ops[pc];
  return op.action == Action::branch && op.target <= pc && is_guarded(op);
}

// Every warp of the block must go through it once, whole, and with as many trips as the others.
std::optional<Loop> find_long_loop(const Grid& grid, const Timing& block) {
  const Program& program = grid.program;
  for (u32 pc = 0; pc + 2 < program.ops.size(); ++pc) {
    if (!may_close_loop(program, pc)) continue;
    const u32 first = program.ops[program.ops[pc].target].machine, end = program.ops[pc + 1].machine;
    if (end == first || end == block.instructions.size()) continue;
    const InstructionCounters& jump = block.instructions[end - 1];
    u64 inside = 0;
    for (u32 i = first; i < end; ++i) inside += block.instructions[i].executed;
    const u64 trips = jump.executed / grid.warps;
    if (trips >= kFewestTripsWorthCutting && jump.executed % grid.warps == 0 &&
        jump.active_lanes == trips * grid.threads && block.instructions[end].executed == grid.warps &&
        static_cast<double>(inside) >= kLeastShareInLoop * static_cast<double>(block.counters[Count::instructions]))
      return Loop{pc, trips};
  }
  return std::nullopt;
}

// `flags` has the trips that are allowed.
void jump_back_if_allowed(const Op& op, Frame& frame, LaneMask /*active*/) {
  const Executor& executor = Executor::of(frame);
  Path& path = executor.warp().paths.current();
  path.pc =
      ++executor.warp().cut_loop_trips < op.flags ? executor.grid().program.jump_tables[op.target][0] : path.pc + 1;
}

std::shared_ptr<const Program> with_trips(const Program& whole, const Loop& loop, u32 trips) {
  auto program = std::make_shared<Program>(whole);
  Op& op = program->ops[loop.branch];
  program->jump_tables.push_back({op.target, loop.branch + 1});
  op.action = Action::indexed_branch;
  op.run = jump_back_if_allowed;
  op.guard = Slot::predicate(0);
  op.target = static_cast<u32>(program->jump_tables.size() - 1);
  op.flags = trips;
  return program;
}

std::optional<Timing> run_apart(const GpuUnits& gpu, const Config& config, Launch launch, Launch::Trial trial) {
  System system(config, options_for_trials(gpu.options));
  copy_variables(launch, gpu.world.memory, system.memory());
  for (const Region* buffer : gpu.world.memory.pointed_into_by(launch.parameters)) {
    system.memory().allocate_at(buffer->address, buffer->bytes, buffer->kind);
    if (gpu.share_in_l2(buffer->address, buffer->bytes, 0) > 0.5)
      system.note_copy_to(0, buffer->address, buffer->bytes);
  }
  LaunchResult result = run_trial(system, std::move(launch), trial);
  if (result.fault) return std::nullopt;
  return timing_of(std::move(result), gpu.config);
}

// Fewer trips read less, which would stay in L2 from wave to wave where the whole does not. So L2 shrinks in
// proportion.
Config config_for_part(const GpuUnits& gpu, const Launch& launch, double part) {
  Config config = gpu.config;
  L2Config& l2 = config.l2;
  u64 bytes = 0;
  for (const Region* buffer : gpu.world.memory.pointed_into_by(launch.parameters)) bytes += buffer->bytes;
  if (bytes <= l2.size.count) return config;
  const u64 one_set_each = u64{kLineBytes} * l2.ways * l2.slices_per_partition * l2.partitions;
  l2.size.count = round_up(static_cast<u64>(std::ceil(static_cast<double>(l2.size.count) * part)), one_set_each);
  return config;
}

// For how long it keeps the busiest pipe of an SM, or its schedulers.
double busy_cycles(const Timing& timing, const TimedCode& code, const Config& config) {
  std::array<u64, kPipeNames.size()> pipes{};
  for (size_t pc = 0; pc < timing.instructions.size(); ++pc)
    pipes[static_cast<size_t>(code.ops[pc].pipe)] += timing.instructions[pc].executed * code.ops[pc].interval;
  const u64 busiest =
      std::max({std::ranges::max(pipes), timing.counters[Count::tensor_cycles], timing.counters[Count::instructions]});
  return static_cast<double>(busiest) / config.sm.schedulers;
}

// In the trips by which the two runs differ.
double utilisation(const Timing& shorter, const Timing& longer, const TimedCode& code, const Config& config) {
  const double active = static_cast<double>(longer.counters[Count::sm_active_cycles]) -
                        static_cast<double>(shorter.counters[Count::sm_active_cycles]);
  return (busy_cycles(longer, code, config) - busy_cycles(shorter, code, config)) / std::max(active, 1.0);
}

}  // namespace

std::shared_ptr<const Timing> time_with_short_loop(const GpuUnits& gpu, const Grid& grid, const TimedCode& code) {
  const Program& program = grid.program;
  bool has_loop = false;
  for (u32 pc = 0; pc < program.ops.size(); ++pc) has_loop |= may_close_loop(program, pc);
  if (!has_loop || program.functions.size() > 1 || grid.launch.cluster.volume() > 1) return nullptr;

  const std::optional<Timing> first = run_apart(gpu, gpu.config, grid.launch, {.only_block = 0});
  const std::optional<Loop> loop = first ? find_long_loop(grid, *first) : std::nullopt;
  if (!loop) return nullptr;
  const double wave_cycles = busy_cycles(*first, code, gpu.config) * occupancy_of(gpu.config, grid.launch).blocks;
  const u32 fewer_trips = std::max(
      kFewestTrips, static_cast<u32>(std::ceil(kLeastCyclesInLoop * static_cast<double>(loop->trips) / wave_cycles)));
  const u32 more_trips = 3 * fewer_trips;
  if (loop->trips < 4 * u64{more_trips}) return nullptr;
  const std::optional<Timing> last =
      run_apart(gpu, gpu.config, grid.launch, {.only_block = grid.launch.grid.volume() - 1});
  if (!last || loop != find_long_loop(grid, *last)) return nullptr;

  const u64 wave = u64{occupancy_of(gpu.config, grid.launch).blocks} * gpu.config.layout.sm_count();
  const bool has_few_waves = grid.launch.grid.volume() <= kMostWavesTimedWhole * wave;
  const Config config = config_for_part(gpu, grid.launch, more_trips / static_cast<double>(loop->trips));
  const auto run_with = [&](u32 trips) {
    Launch launch = grid.launch;
    launch.program = with_trips(program, *loop, trips);
    return run_apart(gpu, config, std::move(launch), {.is_timed_whole = has_few_waves});
  };
  const std::optional<Timing> shorter = run_with(fewer_trips), longer = shorter ? run_with(more_trips) : std::nullopt;
  if (!longer || utilisation(*shorter, *longer, code, gpu.config) < kLeastUtilisation) return nullptr;
  const double steps = static_cast<double>(loop->trips - more_trips) / (more_trips - fewer_trips);
  Timing timing = carry_on(*shorter, *longer, steps, gpu.config);
  timing.ran_whole = false;
  timing.touched_sectors =
      static_cast<double>(timing.counters[Count::dram_read_sectors] + timing.counters[Count::dram_write_sectors]);
  return std::make_shared<const Timing>(std::move(timing));
}

}  // namespace warpsim
