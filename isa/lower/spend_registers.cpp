// How many registers ptxas gives a routine, and what it gets for them.
#include <algorithm>
#include <utility>

#include "isa/lower/passes.h"
#include "isa/lower/register_budget.h"

namespace warpsim::ir {
namespace {

// The registers that spilled values pass through, on their way to and from memory.
constexpr u32 kWordsForSpilling = 2;

// ptxas puts no accumulator of a warpgroup's product below R24, however few other values there are.
constexpr u32 kWordsBelowAccumulators = 23;

u32 words_up_to_accumulators(const Routine& routine) {
  u32 words = 0;
  for (const BasicBlock& block : routine.blocks) {
    for (const Instruction& instruction : block.code) {
      if (instruction.op.action == Action::warpgroup_mma)
        words = std::max(words, kWordsBelowAccumulators + instruction.op_results);
    }
  }
  return words;
}

// An allowance may be a little below the need, as ptxas recomputes more than the model does.
u32 words_for(const RegisterBudget& budget, u32 allowed, u32 needed) {
  return std::max(allowed, std::min(needed, budget.limit()));
}

// ptxas gives up a step of occupancy if the global loads that it can then start early make a warp much quicker,
// but never half of it.
u32 allowance_that_pays(const Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32 needed) {
  const u32 allowed = budget.allowance(needed), next = budget.allowance_after(allowed);
  if (next == allowed || next >= 2 * allowed) return allowed;
  const auto speedup_with = [&](u32 more) {
    return speedup_from_words(routine, keeps_accesses, words_for(budget, allowed, needed),
                              words_for(budget, more, needed));
  };
  if (speedup_with(next) > budget.habits().speedup_worth_occupancy) return next;
  // Where the gain comes only with the step after, ptxas is likelier to take one step than none or two.
  const u32 beyond = budget.allowance_after(next);
  return beyond < 2 * allowed && speedup_with(beyond) > budget.habits().speedup_of_two_steps ? next : allowed;
}

}  // namespace

u32 spend_registers(Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32& spill_bytes) {
  const u32 least = words_up_to_accumulators(routine), held = std::max(least, peak_pressure(routine));
  const auto is_short = [&](u32 allowed) {
    return held + budget.habits().words_before_recomputing > budget.most_at_occupancy_of(allowed);
  };
  u32 needed = held, allowed = budget.allowance(0);
  if (is_short(allowed)) {
    Routine lean = routine;
    recompute_cheap_values(lean);
    schedule_for_latency(lean, keeps_accesses, std::nullopt);
    needed = std::clamp(peak_pressure(lean), least, held);
    allowed = allowance_that_pays(lean, keeps_accesses, budget, needed);
    if (needed < held && is_short(allowed)) routine = std::move(lean);
  }
  if (needed > budget.limit())
    spill_bytes += spill(routine, RegisterFile::general, budget.limit() - kWordsForSpilling, spill_bytes);
  schedule_for_latency(routine, keeps_accesses, words_for(budget, allowed, needed));
  return budget.registers(peak_pressure(routine), least, allowed);
}

}  // namespace warpsim::ir
