// How many registers ptxas gives a routine, and what it gets for them.
#include <algorithm>
#include <utility>

#include "isa/lower/passes.h"
#include "isa/lower/register_budget.h"

namespace warpsim::ir {
namespace {

// The registers that spilled values pass through, on their way to and from memory.
constexpr u32 kWordsForSpilling = 2;

// An allowance may be a little below the need, as ptxas recomputes more than the model does.
WordBudget words_for(const RegisterBudget& budget, u32 allowed, u32 needed) {
  const u32 words = std::max(allowed, std::min(needed, budget.limit()));
  return {words, std::max(words, budget.stretched(allowed))};
}

// ptxas gives up a step of occupancy if the global loads that it can then start early make a warp much quicker.
u32 allowance_that_pays(const Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32 needed) {
  u32 allowed = budget.allowance(needed);
  if (budget.allowance_after(allowed) <= allowed) return allowed;  // which saves scheduling it to compare
  const WordBudget first = words_for(budget, allowed, needed);
  const auto cycles_with = [&](u32 tried) {
    return cycles_if_scheduled(routine, keeps_accesses, words_for(budget, tried, needed), first);
  };
  for (double cycles = cycles_with(allowed);;) {
    const u32 next = budget.allowance_after(allowed);
    if (next <= allowed) break;
    const double cycles_next = cycles_with(next);
    if (cycles <= budget.habits().speedup_worth_occupancy * cycles_next) break;
    allowed = next;
    cycles = cycles_next;
  }
  return allowed;
}

}  // namespace

u32 spend_registers(Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32& spill_bytes) {
  const u32 held = peak_pressure(routine);
  const auto is_short = [&](u32 allowed) {
    return held + budget.habits().words_before_recomputing > budget.most_at_occupancy_of(allowed);
  };
  u32 needed = held, allowed = budget.allowance(0);
  bool recomputes = false;
  if (is_short(allowed)) {
    Routine lean = routine;
    recompute_cheap_values(lean);
    schedule_for_latency(lean, keeps_accesses, {});
    needed = std::min(held, peak_pressure(lean));
    allowed = allowance_that_pays(lean, keeps_accesses, budget, needed);
    recomputes = needed < held && is_short(allowed);
    if (recomputes) routine = std::move(lean);
  }
  if (needed > budget.limit())
    spill_bytes += spill(routine, RegisterFile::general, budget.limit() - kWordsForSpilling, spill_bytes);
  WordBudget words = words_for(budget, allowed, needed);
  // Recomputing has already made the room that a load could take. But ptxas found some within a known count.
  if (recomputes) words.for_loads = words.words;
  if (budget.is_known()) words.for_loads = std::max(words.words, budget.stretched(words.words));
  schedule_for_latency(routine, keeps_accesses, words);
  return budget.registers(peak_pressure(routine), allowed);
}

}  // namespace warpsim::ir
