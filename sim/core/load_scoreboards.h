// A warp has only a few scoreboards, each a count of results still to come. Loads that share one are awaited together.
#pragma once

#include <vector>

#include "isa/lower/program.h"

namespace warpsim {

// For each instruction, the registers of all far loads that share a scoreboard with one whose result it needs.
// Approximation: loads share only within a stretch of straight code, which starts wherever `is_target`.
std::vector<std::vector<u16>> loads_awaited_together(const std::vector<MachineInstruction>& code,
                                                     const std::vector<bool>& is_target, u32 scoreboards);

}  // namespace warpsim
