// What the passes know about an instruction's name.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/ops/decode.h"

namespace warpsim::ir {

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
};
// clang-format on

struct Mnemonic {
  std::string text;  // "mad.wide.s32"
  std::string opcode;
  std::vector<std::string> modifiers;
  ptx::Type type = ptx::Type::b32;    // the first that it names
  ptx::Type source = ptx::Type::b32;  // the last
  Kind kind = Kind::other;
  bool crosses_lanes = false;

  bool has(std::string_view modifier) const;
  bool has_rounding() const;
  u32 bits() const { return ptx::bits_of(type); }
  bool is_signed() const { return ptx::is_signed(type); }
};

// Keeps one Mnemonic for each name, and decodes the instructions that passes make up.
class Mnemonics {
 public:
  struct Prototype {
    const Mnemonic* mnemonic = nullptr;
    Decoded decoded;  // a Word's index plus its plane counts the planes of all operands before it
  };

  Mnemonics(const ptx::Module& module, const Target& target);

  const ptx::Module& module() const { return source_; }
  const Mnemonic* of(const ptx::Function& function, const ptx::Instruction& instruction, const Decoded& decoded);
  // `shape` has a letter for each operand: h, w and d for 16, 32 and 64 bits, p for a predicate, a for an address.
  const Prototype& decode(std::string_view text, std::string_view shape);

 private:
  const ptx::Module& source_;
  ptx::Module module_;  // only the header of the real one
  Target target_;
  std::map<std::pair<std::string, Kind>, Mnemonic> known_;
  std::map<std::string, Prototype, std::less<>> prototypes_;
};

}  // namespace warpsim::ir
