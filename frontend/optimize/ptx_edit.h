// Changes to the text of a PTX module. Every line keeps its number, so the result can be compared with the original.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "isa/syntax/module.h"

namespace warpsim {

class PtxEdit {
 public:
  explicit PtxEdit(const ptx::Module& module);

  // Each takes whole statements. An instruction is replaced with its guard, and only once.
  void replace(const ptx::Instruction& instruction, const std::string& statements);
  void prepend(const ptx::Instruction& instruction, const std::string& statements);
  void append(const ptx::Instruction& instruction, const std::string& statements);

  // For these two, the function must have an instruction.
  void declare(const ptx::Definition& function, const std::string& statements);
  void set_register_cap(const ptx::Definition& kernel, u32 registers);

  // A word that no name in the module holds, from which to make new ones.
  const std::string& fresh_stem() const { return fresh_stem_; }
  bool empty() const { return changes_.empty(); }
  std::string text() const;

 private:
  size_t offset_of(Location where) const;
  size_t start_of(const ptx::Instruction& instruction) const;
  size_t end_of(const ptx::Instruction& instruction) const;
  size_t opening_brace(const ptx::Definition& function) const;

  const std::string& original_;
  std::string code_;  // the same, with comments and strings blanked
  std::string fresh_stem_;
  std::vector<size_t> line_starts_;
  std::vector<size_t> outer_braces_;
  // By the range that each replaces, and then by whether it belongs to the text that follows.
  std::multimap<std::tuple<size_t, size_t, bool>, std::string> changes_;
};

}  // namespace warpsim
