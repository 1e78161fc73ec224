// What each name means at the point that the parser has reached.
#pragma once

#include <unordered_map>

#include "isa/syntax/lexer.h"
#include "isa/syntax/module.h"

namespace warpsim::ptx {

struct Symbol {
  static constexpr u32 kUnused = ~0U;

  Operand::Kind kind = Operand::Kind::reg;
  u32 index = kUnused;  // a register gets one when it is first named
  Type type = Type::b32;
  u32 elements = 1;  // of a vector register
  u32 count = 0;     // of a range of registers: %r<count>
};

class Scopes {
 public:
  explicit Scopes(const Lexer& lexer) : lexer_(lexer), scopes_(1) {}

  // `function` must stay where it is until it is closed.
  void open_function(Function& function);
  void close_function();
  void open_block() { scopes_.emplace_back(); }
  void close_block();
  Function* function() const { return function_; }

  void declare(const Token& name, const Symbol& symbol);
  void declare_label(const Token& name, Operand::Kind kind, size_t index);

  // Anything but a label or a table. A register that is found has its index.
  const Symbol* find(std::string_view name);
  // Labels and tables may be named before they are declared, so the operand is right only once the function is closed.
  Operand refer_to_label(const Token& name);
  [[noreturn]] void fail_undeclared(std::string_view name, Location where) const;

 private:
  using Symbols = std::unordered_map<std::string_view, Symbol>;
  struct Scope {
    Symbols symbols;
    Symbols ranges;
    Symbols labels;
    std::vector<u32> unresolved;  // indexes references_
  };
  struct Reference {
    Token name;
    Symbol target;
  };

  static Symbol* find_in(Scope& scope, std::string_view name);
  void insert(Symbols& symbols, const Token& name, const Symbol& symbol) const;

  const Lexer& lexer_;
  std::vector<Scope> scopes_;  // the module's first
  std::vector<Reference> references_;
  Function* function_ = nullptr;
};

}  // namespace warpsim::ptx
