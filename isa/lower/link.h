// Which functions a kernel needs, and where their variables lie.
#pragma once

#include <map>
#include <vector>

#include "isa/lower/ir.h"

namespace warpsim::ir {

// Indices into Module::functions of the kernel, then all that it can reach. An indirect call can reach every function
// whose address is taken.
std::vector<u32> reachable_functions(const ptx::Module& module, u32 kernel);

Builtin builtin_named(std::string_view name);

// Throws InputError if the instruction names a function or a variable that the module does not define.
void check_defined(const ptx::Module& module, const ptx::Instruction& instruction);

struct Layout {
  std::map<u32, u32> linked;                // by Module::functions: the index into Program::functions
  std::map<u32, u32> module_addresses;      // by Module::variables, of the shared and local ones that are named
  std::vector<std::vector<u32>> addresses;  // by Program::functions, then Function::variables; each in its own space
  bool runs_in_pairs = false;               // of blocks, by .cta_group::2
};

// Fills in the program's parameters, its shared sizes, and its functions' names, frames and spans.
Layout link(Program& program, u32 kernel);

// Takes room at the end of a function's frame.
FrameSpan reserve(LinkedFunction& function, u64 bytes, u32 alignment);

// The control-flow graph of Program::functions[index], whose calls it adds to the program.
Routine import_function(Program& program, const Layout& layout, u32 index, Mnemonics& mnemonics);

}  // namespace warpsim::ir
