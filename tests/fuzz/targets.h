// What the fuzzer feeds. A target returns for any input: bad input may end in InputError or KernelFault, and in
// nothing else.
#pragma once

#include <map>
#include <string>

namespace warpsim::fuzz {

using Target = void (*)(const std::string& input);

std::map<std::string, Target>& targets();

struct RegisterTarget {
  RegisterTarget(const std::string& name, Target target) { targets().emplace(name, target); }
};

// Returns whether the input was accepted.
bool feed(Target target, const std::string& input);

}  // namespace warpsim::fuzz
