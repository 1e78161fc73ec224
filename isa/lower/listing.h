#pragma once

#include <string>

#include "isa/lower/program.h"

namespace warpsim {

// The program as text: each machine instruction with its registers, beside the PTX that it came from.
std::string listing(const Program& program);

}  // namespace warpsim
