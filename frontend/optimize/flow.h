// Where control and values go in a PTX function, as it is written.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/syntax/module.h"

namespace warpsim {

// Of a register or an operand, such as a vector, that holds some.
template <class Visit>
void for_each_register(const ptx::Operand& operand, const Visit& visit) {
  if (operand.kind == ptx::Operand::Kind::reg) visit(operand.index);
  for (const ptx::Operand& part : operand.parts) for_each_register(part, visit);
}

inline bool is_register(const ptx::Operand& operand) { return operand.kind == ptx::Operand::Kind::reg; }

std::vector<u32> written_by(const ptx::Instruction& instruction);
std::vector<u32> read_by(const ptx::Instruction& instruction);

// Its results depend on its operands alone, and it does nothing else.
bool is_pure(const ptx::Instruction& instruction);
// A load or a store that orders nothing, and takes no cache policy.
bool is_plain_access(const ptx::Instruction& instruction);
// The operand in brackets, if there is one.
const ptx::Operand* address_in(const ptx::Instruction& instruction);
ptx::Space space_of(const ptx::Instruction& instruction);

class Flow {
 public:
  using Instructions = std::vector<const ptx::Instruction*>;
  struct Block {
    u32 begin = 0;
    u32 end = 0;
  };

  explicit Flow(const ptx::Definition& function);

  const std::vector<Block>& blocks() const { return blocks_; }
  u32 place_of(const ptx::Instruction& instruction) const { return &instruction - function_.body.data(); }
  u32 block_at(u32 place) const { return block_at_[place]; }
  u32 block_of(const ptx::Instruction& instruction) const { return block_at_[place_of(instruction)]; }
  std::span<const ptx::Instruction> code_of(const Block& block) const {
    return std::span(function_.body).subspan(block.begin, block.end - block.begin);
  }
  // The place that a bra leads to; the body's size for its very end.
  u32 target_of(const ptx::Instruction& branch) const { return function_.labels[branch.operands[0].index].instruction; }

  const Instructions& writers(u32 reg) const { return writers_[reg]; }
  const Instructions& readers(u32 reg) const { return readers_[reg]; }
  // Whether anything after `first` in the text, and before `last`, writes the register.
  bool is_written_between(u32 reg, const ptx::Instruction& first, const ptx::Instruction& last) const;
  // The one instruction that gave the operand the value which `reader` sees, if there is only one.
  const ptx::Instruction* source_of(const ptx::Instruction& reader, const ptx::Operand& operand) const;
  // The same for operand `place` of an instruction that may be null, if its source has this opcode.
  const ptx::Instruction* source_of(const ptx::Instruction* reader, size_t place, ptx::Opcode opcode) const;
  // The bits of a literal, or of a register that was given one.
  std::optional<u64> constant_of(const ptx::Instruction& reader, const ptx::Operand& operand) const;

 private:
  const ptx::Definition& function_;
  std::vector<Block> blocks_;
  std::vector<u32> block_at_;
  std::vector<Instructions> writers_;
  std::vector<Instructions> readers_;
};

}  // namespace warpsim
