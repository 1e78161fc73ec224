#include "sim/metrics/launch_totals.h"

#include "sim/core/timed_code.h"

namespace warpsim {

LaunchTotals::LaunchTotals(const Config& config, const LaunchResult& result)
    : config(config),
      result(result),
      blocks(static_cast<double>(result.launch.grid.volume())),
      sms(config.layout.sm_count()),
      cycles(static_cast<double>(result.end - result.start)),
      seconds(config.clocks().seconds(result.end - result.start) + result.energy.delay_ns * 1e-9) {
  if (!was_timed()) return;
  issue_slots = cycles * sms * config.sm.schedulers;
  tensor_cycles = (*this)[Count::tensor_cycles];
  const Program& program = *result.launch.program;
  const TimedCode& code = *result.timed_code;
  for (size_t pc = 0; pc < result.instructions.size(); ++pc) {
    const InstructionCounters& counters = result.instructions[pc];
    const TimedOp& op = code.ops[pc];
    const auto times = static_cast<double>(counters.executed);
    issued += times;
    lanes += static_cast<double>(counters.active_lanes);
    stalls += counters.stalls;
    pipe_instructions[op.pipe == Pipe::fma_heavy ? Pipe::fma : op.pipe] += counters.executed;
    pipe_cycles[op.pipe] += counters.executed * op.interval;
    // The tensor core's peak is the rate of wgmma, which mma does not reach.
    if (op.op_class == OpClass::tensor)
      tensor_cycles += times * tensor_work_of(program.machine[pc].detail, config) / config.sm.warpgroup_fmas_per_cycle;
    if (op.op_class == OpClass::tensor_fp64) tensor_cycles += times * op.interval;
  }
  pipe_cycles[pipe_named(config.timing_of(OpClass::warp_match).pipe)] += result.counters[Count::match_extra_cycles];
}

}  // namespace warpsim
