// What the passes know about an instruction's name.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/ops/decode.h"

namespace warpsim::ir {

using ptx::Modifier;
using ptx::Opcode;

// The operations that passes look for. Their inputs are their operands' planes, in the order written.
// clang-format off
enum class Kind : u8 {
  other,
  move,  // result i is input i
  // On scalar integers and predicates, without carry or saturation.
  add, sub, neg, mul, mul_wide, mad, mad_wide, min, max, shl, shr, bit_and, bit_or, bit_xor, bit_not,
  convert,
  // On floats.
  float_add, float_sub, float_mul, float_neg, float_abs,
  // On either.
  compare,  // setp, with one result and no third operand
  select,
  slow_path,  // not PTX: it computes nothing, and stands for the subroutine that divides unusual doubles
};
// clang-format on

// A mnemonic, with what the passes see in it.
struct KnownMnemonic : ptx::Mnemonic {
  Kind kind = Kind::other;
  bool crosses_lanes = false;

  // An exact division or root branches to a subroutine for unusual operands.
  bool has_slow_path() const {
    if (is(Opcode::rsqrt)) return type == ptx::Type::f64 && !has(Modifier::ftz);
    return is_any({Opcode::div, Opcode::rcp, Opcode::sqrt}) && is_float(type) &&
           !has_any({Modifier::approx, Modifier::full});
  }
};

// Keeps one KnownMnemonic for each name, and decodes the instructions that passes make up.
class Mnemonics {
 public:
  struct Prototype {
    const KnownMnemonic* mnemonic = nullptr;
    Decoded decoded;  // a Word's index plus its plane counts the planes of all operands before it
  };

  Mnemonics(const ptx::Module& module, const Target& target) : module_(module), target_(target) {}

  const ptx::Module& module() const { return module_; }
  // As decode() of isa/ops, but with the fastest handler.
  Decoded decode(const ptx::Function& function, const ptx::Instruction& instruction) const;
  const KnownMnemonic* of(const ptx::Function& function, const ptx::Instruction& instruction, const Decoded& decoded);
  // `shape` has a letter for each operand: h, w and d for 16, 32 and 64 bits, p for a predicate, a for an address.
  const Prototype& prototype(std::string_view text, std::string_view shape);

  const Target& target() const { return target_; }

 private:
  const ptx::Module& module_;
  Target target_;
  std::map<std::pair<std::string, Kind>, KnownMnemonic> known_;
  std::map<std::string, Prototype, std::less<>> prototypes_;
};

}  // namespace warpsim::ir
