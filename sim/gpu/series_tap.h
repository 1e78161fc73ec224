#pragma once

#include "sim/gpu/launch_result.h"

namespace warpsim {

// Reads the counters of the launches that are timed throughout, while they run. It changes no result.
class SeriesTap {
 public:
  virtual ~SeriesTap() = default;

  // At the end of the first epoch of each interval. `so_far` has what the launch has counted, and ends now.
  virtual void on_reading(const LaunchResult& so_far) = 0;

  Cycle origin = 0;  // of the intervals
  Cycle interval = 1;
};

}  // namespace warpsim
