// How many registers ptxas gives a routine, and what it gets for them.
#include <algorithm>
#include <utility>

#include "isa/lower/passes.h"
#include "isa/lower/register_budget.h"

namespace warpsim::ir {
namespace {

// The registers that spilled values pass through, on their way to and from memory.
constexpr u32 kWordsForSpilling = 2;

// ptxas gives up a step of occupancy if the loads that it can then start early make a warp much quicker.
u32 allowance_that_pays(const Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32 needed) {
  const auto cycles_with = [&](u32 words) {
    return cycles_if_scheduled(routine, keeps_accesses, std::max(words, std::min(needed, budget.limit())),
                               budget.stretched(words));
  };
  const RegisterHabits& habits = budget.habits();
  u32 allowed = std::max(budget.allowance(needed), std::min(needed, budget.limit()));
  for (u32 tried = allowed; tried < needed + habits.ample_words;) {
    const u32 next = budget.allowance_after(tried);
    if (next <= tried) break;
    if (cycles_with(allowed) > habits.speedup_worth_occupancy * cycles_with(next)) allowed = next;
    tried = next;
  }
  return allowed;
}

}  // namespace

u32 spend_registers(Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32& spill_bytes) {
  const u32 held = peak_pressure(routine), room = budget.habits().words_before_recomputing;
  u32 needed = held, allowed = budget.allowance(0);
  if (held + room > allowed) {
    Routine lean = routine;
    recompute_cheap_values(lean);
    schedule_for_latency(lean, keeps_accesses, 0, 0);
    needed = std::min(held, peak_pressure(lean));
    allowed = allowance_that_pays(lean, keeps_accesses, budget, needed);
    if (needed < held && held + room > allowed) routine = std::move(lean);
  }
  if (needed > budget.limit())
    spill_bytes += spill(routine, RegisterFile::general, budget.limit() - kWordsForSpilling, spill_bytes);
  schedule_for_latency(routine, keeps_accesses, allowed, std::max(allowed, budget.stretched(allowed)));
  return budget.registers(peak_pressure(routine), allowed);
}

}  // namespace warpsim::ir
