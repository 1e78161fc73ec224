// Where native code writes down what a warp does, for a caller that needs to know.
#pragma once

#include "support/types.h"

namespace warpsim::native {

// A jump writes three words: its Step::heading, a word that is left open, and the lanes. The open word is for the
// machine instruction at which the code that follows ends, and the next jump fills it in. An access that is made in
// line writes two: its Step::heading, and its Window::note or Step::note_of_run.
struct Trail {
  static constexpr u32 kJumpWords = 3, kAccessWords = 2;

  u32* next = nullptr;
  u32* latest_jump = nullptr;
  // From here on, the run ends before any jump. Accesses check nothing, so there must be room for all of the program's
  // beyond both this and `next`.
  const u32* full = nullptr;
};

}  // namespace warpsim::native
