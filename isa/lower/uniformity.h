#pragma once

#include <vector>

#include "isa/lower/ir.h"

namespace warpsim::ir {

enum class Uniformity : u8 {
  scalar,   // the uniform datapath can compute it, once for the warp
  uniform,  // the same in every lane
  varying,
};

// By register, in SSA form. It also sets BasicBlock::divergent and Routine::has_divided_shuffles.
std::vector<Uniformity> find_uniformity(Routine& routine);

}  // namespace warpsim::ir
