// nvcc -G writes DWARF into PTX as lists of bytes and symbols. This assembles them into an ELF image, as libdw wants.
#pragma once

#include <functional>
#include <string>

#include "isa/syntax/module.h"

namespace warpsim::debug {

// Of the unit that has the function. Empty if it has no debug information.
std::string assemble_debug_sections(const ptx::Module& module, const ptx::Function& function,
                                    const std::function<u64(std::string_view symbol)>& address_of);

}  // namespace warpsim::debug
