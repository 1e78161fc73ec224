// Vector handlers for the forms that programs spend their time in. Each gives the bits of the scalar handler in isa/ops
// that it replaces, and reads the same operands and flags.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "isa/ops/decode.h"

namespace warpsim::simd {

// One of Highway's target bits.
using InstructionSet = s64;

struct HotForm {
  std::string_view mnemonics;  // apart by spaces, with alternatives in braces: "mul{,.rn}.f32"
  u16 results;                 // planes and predicates, as in Op
  u16 inputs;
  Handler run;
};

// A file of isa/simd declares its forms with one of these for each instruction set.
struct HotForms {
  HotForms(InstructionSet set, std::span<const HotForm> forms);
};

struct Shape {
  std::string_view mnemonic;
  size_t results;
  size_t inputs;
};

// Those that this host can run, the fastest first.
const std::vector<InstructionSet>& instruction_sets();
std::span<const HotForm> hot_forms_of(InstructionSet set);
// Null if it has none.
Handler handler_for(const Shape& shape, InstructionSet set);
// Likewise, and always on a host without vectors.
Handler fastest_handler_for(const Shape& shape);

// Replaces the handler with the fastest that the host has for that instruction.
void use_fastest_handler(const ptx::Mnemonic& mnemonic, Decoded& decoded);

}  // namespace warpsim::simd
