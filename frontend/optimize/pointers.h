// Which parameter or variable each address in a function comes from, and how it is aligned.
#pragma once

#include "frontend/optimize/function_edit.h"

namespace warpsim {

struct PointerRoot {
  const ptx::Variable* variable = nullptr;
  u32 parameter = 0;  // its offset, if there is no variable
  auto operator<=>(const PointerRoot&) const = default;
};

struct PointerRoots {
  std::set<PointerRoot> known;
  bool has_others = false;  // it may also be a pointer that was loaded or returned

  bool is_certain() const { return !known.empty() && !has_others; }
  bool operator==(const PointerRoots&) const = default;
};

class Pointers {
 public:
  Pointers(const ptx::Module& module, const ptx::Definition& function, const FunctionFacts& facts);

  // Of a register, a variable or an address in brackets.
  PointerRoots roots_of(const ptx::Operand& operand) const;
  // Whether the address is a multiple of `bytes`, given pointers that are aligned as in the original run.
  bool is_aligned(const ptx::Operand& address, u32 bytes) const;

 private:
  // A value is `low`, in its lowest `bits` bits.
  struct LowBits {
    u32 bits = 0;
    u64 low = 0;
    bool operator==(const LowBits&) const = default;
  };

  const ptx::Variable* variable_of(const ptx::Operand& operand) const;
  std::optional<u32> pointer_loaded_by(const ptx::Instruction& instruction, u32 element) const;
  PointerRoots roots_made_by(const ptx::Instruction& instruction, u32 element) const;
  // Nothing while a register has had no value.
  std::optional<LowBits> low_bits_of(const ptx::Operand& operand) const;
  std::optional<LowBits> low_bits_made_by(const ptx::Instruction& instruction, u32 element) const;
  void find_roots(bool with_others);
  void find_low_bits();

  const ptx::Module& module_;
  const ptx::Definition& function_;
  const FunctionFacts& facts_;
  std::vector<PointerRoots> roots_;  // by register
  std::vector<std::optional<LowBits>> low_bits_;
};

// Given pointers that are as distinct as they were in the original run.
bool may_overlap(const FunctionFacts& facts, const PointerRoots& a, const PointerRoots& b);

// Whether it may change memory through its address.
bool writes_memory(const ptx::Instruction& instruction);

}  // namespace warpsim
