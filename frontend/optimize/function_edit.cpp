#include "frontend/optimize/function_edit.h"

#include <algorithm>

#include "support/text.h"

namespace warpsim {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Operand;

bool can_be_edited(const ptx::Definition& function) {
  const auto is_made_up = [](const ptx::Register& reg) { return reg.name.find_first_of(" .") != std::string::npos; };
  const auto jumps = [](const Instruction& instruction) { return instruction.mnemonic.is(Opcode::brx); };
  return !function.body.empty() && std::ranges::none_of(function.registers, is_made_up) &&
         std::ranges::none_of(function.body, jumps) && std::ranges::none_of(function.parameters, is_register) &&
         std::ranges::none_of(function.results, is_register);
}

std::string statement(std::string_view mnemonic, const std::vector<std::string>& operands) {
  return fmt::format("{} {}; ", mnemonic, join(operands, ", "));
}

std::string float_literal(double value) {
  return fmt::format("0f{:08X}", std::bit_cast<u32>(static_cast<float>(value)));
}

const ptx::Function* FunctionEdit::callee_of(const Instruction& instruction) const {
  const auto found = std::ranges::find(instruction.operands, Operand::Kind::function, &Operand::kind);
  const bool is_direct = instruction.mnemonic.is(Opcode::call) && found != instruction.operands.end();
  return is_direct ? &module.functions[found->index] : nullptr;
}

bool FunctionEdit::has_calls() const {
  return std::ranges::any_of(function.body, [&](const Instruction& instruction) {
    if (!instruction.mnemonic.is(Opcode::call)) return false;
    const ptx::Function* callee = callee_of(instruction);
    return callee == nullptr || !(is_libdevice(*callee) || callee->name == "vprintf");
  });
}

std::string FunctionEdit::text(const Operand& operand, const Renaming& renamed) const {
  std::vector<std::string> parts;
  parts.reserve(operand.parts.size());
  for (const Operand& part : operand.parts) parts.push_back(text(part, renamed));
  const std::string offset = operand.value != 0 ? fmt::format("+{}", operand.value) : "";
  using Kind = Operand::Kind;
  switch (operand.kind) {
    case Kind::reg: {
      const auto found = renamed.find(operand.index);
      return (operand.negated ? "!" : "") +
             (found != renamed.end() ? found->second : function.registers[operand.index].name);
    }
    case Kind::integer: return std::to_string(operand.value);
    case Kind::f32: return fmt::format("0f{:08X}", static_cast<u32>(operand.value));
    case Kind::f64: return fmt::format("0d{:016X}", static_cast<u64>(operand.value));
    case Kind::special: return std::string(ptx::special_names()[operand.index]);
    case Kind::variable: return function.variables[operand.index].name + offset;
    case Kind::module_variable: return module.variables[operand.index].name + offset;
    case Kind::function: return module.functions[operand.index].name;
    case Kind::label: return function.labels[operand.index].name;
    case Kind::table: return function.tables[operand.index].name;
    case Kind::sink: break;
    case Kind::vector: return '{' + join(parts, ", ") + '}';
    case Kind::pair: return join(parts, "|");
    case Kind::list: return '(' + join(parts, ", ") + ')';
    case Kind::address: return '[' + join(parts, ", ") + offset + ']';
  }
  return "_";
}

std::vector<std::string> FunctionEdit::operands(const Instruction& instruction) const {
  std::vector<std::string> texts;
  texts.reserve(instruction.operands.size());
  for (const Operand& operand : instruction.operands) texts.push_back(text(operand));
  return texts;
}

std::string FunctionEdit::guard(const Instruction& instruction) const {
  return instruction.guard ? '@' + text(*instruction.guard) + ' ' : "";
}

std::string FunctionEdit::fresh(u32 bits) {
  return fmt::format("%{}b{}_{}", edit.fresh_stem(), bits, fresh_counts_[bits]++);
}

void FunctionEdit::replace(const Instruction& instruction, const std::string& statements) {
  note(instruction);
  edit.replace(instruction, statements);
}

void FunctionEdit::finish() {
  if (edit.empty()) return;
  for (const auto& [bits, count] : fresh_counts_) {
    edit.declare(function, fmt::format(".reg .{} %{}b{}_<{}>;", bits == 1 ? "pred" : fmt::format("b{}", bits),
                                       edit.fresh_stem(), bits, count));
  }
}

}  // namespace warpsim
