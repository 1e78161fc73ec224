#pragma once

#include "sim/exec/address_space.h"
#include "sim/gpu/launch_result.h"

namespace warpsim {

// Gives a timed launch a share of toggling bits for every Signal. Where its warps gave no sample, or it did not run
// on the program's values (`ran_on_values`), the share is that of the buffers which it was given.
void complete_toggles(LaunchResult& result, const AddressSpace& memory, bool ran_on_values);

}  // namespace warpsim
