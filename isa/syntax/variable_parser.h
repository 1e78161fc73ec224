#pragma once

#include <span>

#include "isa/syntax/scopes.h"

namespace warpsim::ptx {

struct Linkage {
  bool is_extern = false;
  bool is_visible = false;
};

// Reads the declarations of registers, variables and parameters, and adds them to the module or the open function.
class VariableParser {
 public:
  VariableParser(Lexer& lexer, Scopes& scopes, Module& module) : lexer_(lexer), scopes_(scopes), module_(module) {}

  bool at_declaration() const;
  // Up to and with the semicolon.
  void declaration(Linkage linkage);
  // A vector register counts as a parameter for each element, as it does in a call.
  void parameter(std::vector<Operand>& list);

 private:
  // What all the names of one declaration have in common.
  struct Head {
    Variable variable;
    u32 elements = 1;
  };

  Head head(Linkage linkage);
  void attributes(Variable& variable);
  u32 alignment();
  void declare_register(const Token& name, const Head& head);
  Operand declare_variable(const Token& name, const Head& head);
  u32 add_to_module(const Token& name, Variable variable, u32 elements);
  // `dims` are the extents still to be opened, and `offset` is where they start. Returns where the values ended.
  u64 initialiser(Variable& variable, std::span<const u64> dims, u64 offset);
  void initial_value(Variable& variable, u64 offset);
  Operand initial_address();

  Lexer& lexer_;
  Scopes& scopes_;
  Module& module_;
  u64 initialised_bytes_ = 0;
};

}  // namespace warpsim::ptx
