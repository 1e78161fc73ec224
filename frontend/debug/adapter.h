// The Debug Adapter Protocol, on stdin and stdout. Its threads are the warps of the block that has the focus.
#pragma once

#include <string>
#include <vector>

namespace warpsim::debug {

// `flags` and `subject` make warpsim run the program; a launch request may add flags, and name another subject.
void serve_adapter(const std::vector<std::string>& flags, const std::vector<std::string>& subject);

}  // namespace warpsim::debug
