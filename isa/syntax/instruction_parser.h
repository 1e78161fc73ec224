#pragma once

#include "isa/syntax/scopes.h"

namespace warpsim::ptx {

// Reads instructions and their operands, in the function that `scopes` has open.
class InstructionParser {
 public:
  InstructionParser(Lexer& lexer, Scopes& scopes, const Module& module)
      : lexer_(lexer), scopes_(scopes), module_(module) {}

  // What follows the '@'.
  Operand guard();
  // What follows the opcode, up to and with the semicolon.
  Instruction instruction(const Token& opcode);
  // A label, or a function.
  Operand target();

 private:
  Operand operand(bool may_be_label, bool is_source);
  Operand plus_offset(const Operand& reg);
  Operand single(bool may_be_label);
  Operand group(Operand::Kind kind, std::string_view close);
  Operand address();
  Operand named(bool may_be_label);
  Operand register_operand(const Token& name, const Symbol& symbol);
  Operand variable_operand(const Token& name, const Symbol& symbol);
  std::optional<Operand> special_operand(const Token& name);
  bool at_name() const { return lexer_.at(Token::Kind::name) && !lexer_.at("WARP_SZ"); }
  bool at_suffix() const { return lexer_.at(Token::Kind::dotted) && lexer_.peek().attached; }

  Lexer& lexer_;
  Scopes& scopes_;
  const Module& module_;
};

}  // namespace warpsim::ptx
