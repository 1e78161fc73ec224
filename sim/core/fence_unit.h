// An SM asks L2 about one fence at a time. Fences that come meanwhile wait for the answer, and then go together.
#pragma once

#include <algorithm>

#include "sim/time.h"

namespace warpsim {

class FenceUnit {
 public:
  // Returns when the fence's trip starts.
  Cycle join(Cycle arrival, Cycle trip) {
    if (arrival > latest_start_ + kCyclesToJoin) latest_start_ = std::max(arrival, latest_start_ + trip);
    return std::max(arrival, latest_start_);
  }

 private:
  static constexpr Cycle kCyclesToJoin = 4;  // an H100 takes a fence from each scheduler, and no second one
  Cycle latest_start_ = -kNever;
};

}  // namespace warpsim
