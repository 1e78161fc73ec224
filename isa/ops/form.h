// What a family of instructions needs in order to declare its forms.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "isa/ops/decode.h"

namespace warpsim {

using ptx::Modifier;
using ptx::Opcode;

// Reads one instruction's modifiers and operands into a Decoded. A modifier that nothing takes is an error, so none
// is ever ignored by accident.
class Form {
 public:
  Form(const ptx::Module& module, const ptx::Function& function, const ptx::Instruction& instruction,
       const Target& target);

  Decoded decoded;

  const ptx::Mnemonic& mnemonic() const { return instruction_.mnemonic; }
  const ptx::Function& function() const { return function_; }
  const ptx::Module& module() const { return module_; }

  // Each of these takes the first modifier that fits and is not yet taken.
  bool take(const ptx::Suffix& suffix);
  std::optional<u32> take_one_of(std::initializer_list<Modifier> modifiers);  // its place in the list
  u32 require_one_of(std::initializer_list<Modifier> modifiers);
  ptx::MatrixShape take_shape();
  std::optional<ptx::Type> take_optional_type();
  ptx::Type take_type();
  ptx::Type take_type(std::initializer_list<ptx::Type> allowed);
  ptx::Space take_space();  // generic if there is none
  u32 take_vector();        // .v2, .v4 or .v8; else 1

  size_t operand_count() const { return instruction_.operands.size(); }
  const ptx::Operand& operand(size_t i) const;
  void expect_operands(size_t least, size_t most) const;
  void expect_operands(size_t count) const { expect_operands(count, count); }
  // The elements of a vector operand, which must number `count`. A lone operand counts as a vector of one.
  std::span<const ptx::Operand> elements(const ptx::Operand& operand, size_t count) const;
  s64 literal(const ptx::Operand& operand) const;
  // The planes of the register that the operand names, or of `type` if it names none.
  u32 register_planes(const ptx::Operand& operand, ptx::Type type) const;

  // Append the planes of a scalar of that type; a literal is converted to it. A register may be wider than the type.
  void result(const ptx::Operand& operand, ptx::Type type);
  void input(const ptx::Operand& operand, ptx::Type type);
  void input(Word word) { decoded.inputs.push_back(word); }
  // Appends two planes, and returns the offset that is to be added to them.
  s32 address(const ptx::Operand& operand, ptx::Space space);

  void require_capability(u32 least) const;
  // For what later GPUs need not have. The PTX must be for one of these with its `a`, as in sm_90a. With `or_family`,
  // it may have an `f` instead, and be for any GPU of the same major version.
  void require_specific_target(std::initializer_list<u32> targets, bool or_family = true) const;
  // Of the B200 and its kin, and not of GeForce cards.
  void require_tensor_memory() const { require_specific_target({100, 101, 110}); }
  void require_blackwell() const { require_specific_target({100, 101, 110, 120}); }
  u32 capability() const { return target_.compute_capability; }
  [[noreturn]] void fail(std::string_view cause, std::string_view hint = {}) const;
  [[noreturn]] void fail(const ptx::Operand& operand, std::string_view cause) const;
  // For an instruction that may be valid. Throws UnsupportedPtx.
  [[noreturn]] void refuse(std::string_view cause, std::string_view hint = {}) const;

  // Refuses any modifier that was not taken.
  Decoded finish();

 private:
  template <class Wanted, class Fits>
  std::optional<Wanted> take_if(Fits fits);
  void append_register(std::vector<Word>& words, const ptx::Operand& operand, ptx::Type type) const;

  const ptx::Module& module_;
  const ptx::Function& function_;
  const ptx::Instruction& instruction_;
  const Target& target_;
  u64 taken_ = 0;  // a bit for each suffix
};

struct Decoder {
  Opcode opcode;
  void (*decode)(Form&);
};

// A file of isa/ops or isa/tensor declares its opcodes with one of these at namespace scope.
struct Family {
  Family(std::initializer_list<Decoder> decoders);
};

}  // namespace warpsim
