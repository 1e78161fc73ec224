// Which shared or local array each instruction means to touch. Arrays lie end to end, so an overrun of one is a valid
// address in the next; but the PTX shows whose address it began with.
#pragma once

#include <map>

#include "sim/sanitizer/op_traits.h"

namespace warpsim {

using PlaceInText = std::pair<u32, u32>;  // a line of the PTX, and a column

std::map<PlaceInText, NamedArray> find_named_arrays(const Program& program);

}  // namespace warpsim
