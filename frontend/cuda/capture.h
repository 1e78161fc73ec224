#pragma once

#include <string>
#include <vector>

#include "sim/exec/address_space.h"
#include "sim/exec/launch.h"

namespace warpsim::cuda {

// Saves a launch that is about to start as FOLDER/launch_ID.yaml, with its PTX, the buffers that its arguments point
// into, and its module's variables. Returns messages for the user. Throws InputError if it cannot write.
std::vector<std::string> capture_launch(const Launch& launch, const AddressSpace& memory, const std::string& folder);

}  // namespace warpsim::cuda
