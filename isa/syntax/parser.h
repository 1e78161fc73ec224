#pragma once

#include "isa/syntax/module.h"

namespace warpsim::ptx {

// Checks grammar and names, and throws InputError at the first fault. What an instruction means is for isa/ops.
Module parse(SourceText source);

}  // namespace warpsim::ptx
