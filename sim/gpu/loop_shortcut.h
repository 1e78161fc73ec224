// Estimates a launch that spends its time in one long loop, as a matrix product does, from two runs in which that loop
// is cut short. The runs are on a GPU apart, with zeros for data.
#pragma once

#include <memory>

#include "sim/gpu/gpu_units.h"

namespace warpsim {

// No loaded value may steer the kernel. Null if it has no such loop, or if memory sets the loop's pace, which a short
// loop shows only roughly.
std::shared_ptr<const Timing> time_with_short_loop(const GpuUnits& gpu, const Grid& grid, const TimedCode& code);

}  // namespace warpsim
