// What vector_pass.cu and its planner agree on.
#pragma once

#include <cstdint>

namespace warpsim {

struct VectorPassArguments {
  static constexpr unsigned kThreads = 256;

  struct Vector {
    uint64_t start;  // 0 if there is none
    uint64_t step_bytes;
  };

  Vector inputs[2];
  Vector outputs[2];
  uint64_t sums;  // if not 0, each block writes its sum there
  uint64_t length;
  uint32_t rounds;  // in each, every thread takes one element
  uint32_t unused;
};

}  // namespace warpsim
