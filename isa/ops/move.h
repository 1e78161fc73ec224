#pragma once

#include "isa/ops/op.h"

namespace warpsim {

// Result i is input i, for at most kMostCopiedPlanes planes.
void copy_planes(const Op& op, Frame& frame, LaneMask active);
constexpr u32 kMostCopiedPlanes = 8;

}  // namespace warpsim
