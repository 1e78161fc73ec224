// The axes of a sweep that names none.
#pragma once

#include "frontend/sweep/space.h"
#include "sim/config/config.h"

namespace warpsim {

// For each number that describes the chip or its DRAM: half of it, itself and twice it, as far as those are valid.
std::vector<Variation> halve_and_double_every_key(const Config& config);

}  // namespace warpsim
