#pragma once

#include "isa/ops/float_formats.h"
#include "isa/ops/op.h"

namespace warpsim {

// Runs a handler with the host's arithmetic rounding that way. Any rounding but nearest_away.
void run_with_rounding(Rounding rounding, Handler handler, const Op& op, Frame& frame, LaneMask active);

}  // namespace warpsim
