// The rules about a PyTorch program as a whole. They read the order and times of its launches, and their origins.
#pragma once

#include "frontend/report/report.h"

namespace warpsim {

// Each cost is a share of the time for which the GPU ran launches or waited for the next to be made. Where the gain
// follows from those times, the finding has it as its what-if.
std::vector<Finding> diagnose_operators(const Report& report);

}  // namespace warpsim
