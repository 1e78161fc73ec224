#pragma once

#include <limits>

#include "sim/exec/hot_code.h"

namespace warpsim {

// While one lasts, kernels that are launched for the first time are compiled at once for that set, or else never.
class Compiling {
 public:
  explicit Compiling(std::optional<simd::InstructionSet> set) {
    HotCode::settings() = {set ? 0 : std::numeric_limits<u64>::max(), set};
  }
  ~Compiling() { HotCode::settings() = {}; }
};

}  // namespace warpsim
