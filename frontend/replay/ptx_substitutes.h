// `exec --ptx`: a program runs on the modules that `optimize` has rewritten, in place of its own.
#pragma once

#include <map>
#include <string>

#include "isa/syntax/module.h"
#include "sim/exec/launch.h"

namespace warpsim {

// For the programs that this process starts. Throws InputError if the folder holds none.
void use_substitutes(const std::string& folder);

// For each module that a program loads. `registers` has the counts of its cubin, and loses those that no longer hold.
void substitute_module(ptx::Module& module, const void* image, std::map<std::string, u32>& registers);

// Gives the launch the block size that its module's remarks ask for, if its threads can be grouped so.
void regroup_threads(Launch& launch);

}  // namespace warpsim
