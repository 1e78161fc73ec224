// The usual loads and stores of native code, each as one function of vectors. Where the addresses turn out to be
// unusual, or wrong, it leaves the whole access to the op's handler.
#pragma once

#include "isa/native/native_code.h"

namespace warpsim {

// Each is null if there is none for the op. They know nothing of the sanitizer.
struct QuickAccess {
  native::Call call = nullptr;
  native::Aim aim = nullptr;
  native::Shortcut shortcut = native::Shortcut::none;
};

QuickAccess quick_access_for(const Op& op, bool is_recorded, simd::InstructionSet set);

}  // namespace warpsim
