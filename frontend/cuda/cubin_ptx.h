#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsim::cuda {

// The PTX that ptxas copies into a cubin when asked for line numbers, with its source lines; several units if the cubin
// was linked, and none if it carries no PTX.
std::vector<std::string> ptx_carried_by(std::string_view cubin);

}  // namespace warpsim::cuda
