#pragma once

#include "isa/ops/form.h"

namespace warpsim {

// A cvt of 4- or 6-bit floats or of scales, or one that rounds at random. False if it is none of those.
bool decode_narrow_conversion(Form& form);

}  // namespace warpsim
