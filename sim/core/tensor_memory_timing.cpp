// The time of tcgen05. An SM's tensor cores take products, copies and commits from one queue, in order, and each
// scheduler has a port to its quarter of tensor memory.
#include <algorithm>

#include "sim/core/sm.h"

namespace warpsim {
namespace {

// Each element of D takes 32 bytes of each factor, whatever their type.
constexpr u64 kMultiplyAddsInCell = 16;

}  // namespace

void Sm::issue_on_tensor_memory(Scheduler& scheduler, TimedWarp& warp, Cycle now) {
  using Kind = TensorRecord::Kind;
  const TimedOp& op = *warp.op;
  const TensorMemoryConfig& memory = config_.tensor_memory;
  while (const TensorRecord* record = warp.backlog.take<TensorRecord>(op.pc)) {
    if (record->kind == Kind::move) {
      scheduler.tensor_memory_free = std::max(now, scheduler.tensor_memory_free) +
                                     FineCycles::of(memory.cycles_per_column * record->columns).cycle();
      const Cycle done = scheduler.tensor_memory_free + memory.load_latency;
      set_results(warp, op, Availability::at(done, Stall::short_scoreboard));
      warp.async()[AsyncGroup::warpgroup].add_done_at(done);
      continue;
    }
    const Cycle start = std::max(now, tensor_work_free_);
    warp.hold_until(tensor_work_.add(start), Stall::gmma);
    if (record->kind == Kind::commit) {
      lsu_.schedule_ticket(warp, record->ticket, std::max(tensor_work_done_, now + config_.shared.latency));
      continue;
    }
    const auto passes = [&](u32 count) { return FineCycles::of(config_.l1.cycles_per_pass * count).cycle(); };
    const Cycle multiplying = FineCycles::of(static_cast<double>(kMultiplyAddsInCell * kWarpSize * record->columns) /
                                             config_.sm.warpgroup_fmas_per_cycle)
                                  .cycle();
    tensor_work_free_ = start + std::max(multiplying, passes(record->passes));
    const Cycle done =
        start + passes(record->passes_of_a) + std::max(multiplying, passes(record->passes - record->passes_of_a));
    tensor_work_done_ = std::max(tensor_work_done_, done + op.latency + (record->is_paired ? memory.pair_latency : 0));

    // The peer's tensor cores keep step with these, and have no work of their own.
    const u32 sms = record->is_paired ? 2 : 1;
    Counters& counters = *warp.launch->counters;
    counters[Count::tensor_cycles] += sms * config_.sm.schedulers * multiplying;
    counters[Count::tensor_memory_multiply_adds] += kMultiplyAddsInCell * sms * record->lanes * record->columns;
    counters[Count::warpgroup_passes] += sms * record->passes;
  }
}

}  // namespace warpsim
