// The debugger's side within the process that simulates: it decides where to stop.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "isa/syntax/type.h"
#include "sim/options.h"

namespace warpsim::debug {

// If `warpsim debug` has started this process, gives the options a Stepper that lasts until it ends. An expression may
// name the `buffers`.
void attach_if_asked(SimOptions& options, std::map<std::string, ptx::Type, std::less<>> buffers = {});

}  // namespace warpsim::debug
