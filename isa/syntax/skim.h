// Quick passes over PTX text, many times faster than its tokens could be read.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "isa/syntax/module.h"

namespace warpsim::ptx {

struct SkimmedBlock {
  size_t end = 0;  // just past the closing brace
  u32 line_ends = 0;
};

// Finds the end of the block whose opening brace is just before `text[begin]`. Gives nothing if the block must be
// parsed now: it may declare something that belongs to the module, or it leaves a brace, a string or a comment open.
std::optional<SkimmedBlock> skim_block(std::string_view text, size_t begin);

// Indices into Module::functions of every function that takes the address of one, and perhaps of a few more.
std::vector<u32> functions_that_may_take_addresses(const Module& module);

}  // namespace warpsim::ptx
