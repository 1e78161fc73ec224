// One function under one pass: what the pass may know of it, and how it writes its changes.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <set>

#include "frontend/optimize/flow.h"
#include "frontend/optimize/kernel_facts.h"
#include "frontend/optimize/ptx_edit.h"

namespace warpsim {

// The passes leave alone a function with indirect branches, or with operands that hide a computation.
bool can_be_edited(const ptx::Definition& function);

// The routines that libdevice does not inline.
inline bool is_libdevice(const ptx::Function& function) { return function.name.starts_with("__internal_"); }

// "mnemonic a, b, c; "
std::string statement(std::string_view mnemonic, const std::vector<std::string>& operands);
std::string float_literal(double value);

// What the search asks of a pass. Lines are those of the PTX, which no pass renumbers.
struct PassRequest {
  u32 setting = 0;               // which of the rewrite's variants
  std::set<u32> excluded_lines;  // that must keep their precision
};

// What a pass did.
struct PassResult {
  std::set<u32> lines;
  std::set<std::string> details;  // for people: "exp", "by 16"
  std::optional<u32> block_size;
  std::optional<u32> register_cap;
};

class FunctionEdit {
 public:
  using Renaming = std::map<u32, std::string>;  // by register

  FunctionEdit(const ptx::Module& code, const ptx::Definition& definition, PtxEdit& text, const FunctionFacts& known,
               const PassRequest& request, PassResult& done)
      : module(code),
        function(definition),
        flow(definition),
        edit(text),
        facts(known),
        setting(request.setting),
        result(done),
        excluded_lines_(request.excluded_lines) {}

  bool allows(const ptx::Instruction& instruction) const { return !excluded_lines_.contains(instruction.where.line); }
  // How many times warps ran it.
  double weight(const ptx::Instruction& instruction) const { return facts.runs_of(instruction.where.line); }
  // Whether it calls anything but libdevice and printf.
  bool has_calls() const;
  const ptx::Function* callee_of(const ptx::Instruction& instruction) const;
  u32 bits_of_register(u32 reg) const { return bits_of(function.registers[reg].type); }

  std::string text(const ptx::Operand& operand, const Renaming& renamed = {}) const;
  std::vector<std::string> operands(const ptx::Instruction& instruction) const;
  std::string guard(const ptx::Instruction& instruction) const;  // "@p ", or nothing
  // A new register; 1 bit makes a predicate.
  std::string fresh(u32 bits);
  std::string fresh_label() { return fmt::format("${}{}", edit.fresh_stem(), labels_++); }

  // Counts the instruction's line as changed.
  void note(const ptx::Instruction& instruction) { result.lines.insert(instruction.where.line); }
  // Notes it too.
  void replace(const ptx::Instruction& instruction, const std::string& statements);
  // Declares the new registers.
  void finish();

  const ptx::Module& module;
  const ptx::Definition& function;
  const Flow flow;
  PtxEdit& edit;
  const FunctionFacts& facts;
  const u32 setting;
  PassResult& result;

 private:
  const std::set<u32>& excluded_lines_;
  std::map<u32, u32> fresh_counts_;  // by bits
  u32 labels_ = 0;
};

}  // namespace warpsim
