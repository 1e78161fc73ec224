#pragma once

#include <vector>

#include "isa/lower/ir.h"

namespace warpsim::ir {

enum class Spread : u8 {
  scalar,   // the uniform datapath can compute it, once for the warp
  uniform,  // the same in every lane
  varying,
};

// By register, in SSA form. It also sets Block::divergent.
std::vector<Spread> find_uniformity(Routine& routine);

}  // namespace warpsim::ir
