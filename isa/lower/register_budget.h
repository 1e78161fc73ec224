// How many registers ptxas gives a thread.
#pragma once

#include "isa/lower/lower.h"

namespace warpsim::ir {

// "Words" are the values live at once in general registers; "registers" is the count that ptxas reports.
class RegisterBudget {
 public:
  RegisterBudget(const Program& program, const Target& target, const LowerOptions& options);

  // The words beyond which values are spilled.
  u32 limit() const;
  // The words that the scheduler may use, in code that needs `least`.
  u32 allowance(u32 least) const;
  // That of the next lower occupancy, or the same if there is none.
  u32 allowance_after(u32 allowed) const;
  // A known count may lie well below the step of occupancy that ptxas had in mind.
  u32 most_at_occupancy_of(u32 allowed) const;
  // The count that is reported, if `words` are live at once and some lie as high as `highest`.
  u32 registers(u32 words, u32 highest, u32 allowed) const;
  const RegisterHabits& habits() const { return target_.habits; }

 private:
  u32 free_allowance(u32 least) const;

  Target target_;
  std::optional<u32> known_;
  u32 cap_;
  u32 block_warps_ = 0;           // 0 unless the kernel states its block size
  u32 most_warps_ = ~0U;          // on each scheduler, that such blocks' static shared memory leaves room for
  bool fills_cap_ = false;        // the kernel has said what occupancy it wants
  bool uses_setmaxnreg_ = false;  // its warps hand registers to one another
};

}  // namespace warpsim::ir
