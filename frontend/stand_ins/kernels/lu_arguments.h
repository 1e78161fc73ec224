// What lu.cu and its planner agree on.
#pragma once

#include <cstdint>

namespace warpsim {

struct LuArguments {
  static constexpr unsigned kThreads = 128;

  uint64_t matrices;
  uint32_t count;
  uint32_t side;
  uint32_t team;  // the threads that share a matrix: a power of two
  uint32_t steps;
  // Of the part that a step updates.
  uint32_t rows;
  uint32_t columns;
};

}  // namespace warpsim
