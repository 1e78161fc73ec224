#include <cmath>

#include "frontend/optimize/passes.h"

namespace warpsim {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Operand;
using ptx::Type;

bool is_float_division(const FunctionEdit& code, const Instruction& instruction) {
  const ptx::Mnemonic& name = instruction.mnemonic;
  return name.is(Opcode::div) && is_float(name.type) && name.has(Modifier::rn) && code.allows(instruction);
}

// Nothing if the divisor is no literal, or its reciprocal is not a normal number.
std::string literal_reciprocal(const FunctionEdit& code, const Instruction& division) {
  const Instruction* move = code.flow.source_of(&division, 2, Opcode::mov);
  const Operand& divisor = move != nullptr ? move->operands[1] : division.operands[2];
  if (divisor.kind != Operand::Kind::f32 && divisor.kind != Operand::Kind::f64) return "";
  const double inverse = 1 / (divisor.kind == Operand::Kind::f32 ? std::bit_cast<float>(static_cast<u32>(divisor.value))
                                                                 : std::bit_cast<double>(divisor.value));
  if (division.mnemonic.type == Type::f32)
    return std::isnormal(static_cast<float>(inverse)) ? float_literal(inverse) : "";
  return std::isnormal(inverse) ? fmt::format("0d{:016X}", std::bit_cast<u64>(inverse)) : "";
}

// Granlund and Montgomery's method, for an unsigned dividend and a divisor from 2 to 2^31 - 1.
std::string quotient_by_constant(FunctionEdit& code, const std::string& quotient, const std::string& n, u32 divisor) {
  const u32 bits = std::bit_width(divisor - 1);
  if (std::has_single_bit(divisor)) return statement("shr.u32", {quotient, n, std::to_string(bits)});
  const u64 multiplier = (((u64{1} << bits) - divisor) << 32U) / divisor + 1;
  const std::string high = code.fresh(32);
  return statement("mul.hi.u32", {high, n, std::to_string(multiplier)}) + statement("sub.s32", {quotient, n, high}) +
         statement("shr.u32", {quotient, quotient, "1"}) + statement("add.s32", {quotient, quotient, high}) +
         statement("shr.u32", {quotient, quotient, std::to_string(bits - 1)});
}

std::optional<u32> usual_divisor(const FunctionEdit& code, const Instruction& division) {
  if (const auto literal = code.flow.constant_of(division, division.operands[2])) return static_cast<u32>(*literal);
  const Instruction* load = code.flow.source_of(&division, 2, Opcode::ld);
  if (load == nullptr || !is_register(load->operands[0]) || load->mnemonic.bits() != 32) return {};
  const std::optional<u32> offset = parameter_offset(code.function, load->operands[1]);
  return offset ? code.facts.constant_word(*offset) : std::nullopt;
}

// The quick way is taken if the divisor is as expected and the dividend is not negative; otherwise the old one.
void add_quick_division(FunctionEdit& code, const Instruction& division) {
  const std::optional<u32> usual = usual_divisor(code, division);
  if (usual ? static_cast<s32>(*usual) < 2 : code.setting == 0) return;
  const bool divides = division.mnemonic.is(Opcode::div);
  const std::string n = code.text(division.operands[1]), d = code.text(division.operands[2]);
  const std::string result = code.fresh(32), is_quick = code.fresh(1), done = code.fresh_label();
  std::string text;
  if (usual) {
    text = quotient_by_constant(code, result, n, *usual);
    if (!divides) text += statement("mad.lo.s32", {result, result, std::to_string(-s64{*usual}), n});
    text += statement("setp.eq.u32", {is_quick, d, std::to_string(*usual)});
    code.result.details.insert(fmt::format("by {}", *usual));
  } else {
    const std::string mask = code.fresh(32), spare = code.fresh(32);
    text = statement("add.s32", {mask, d, "-1"}) + statement("and.b32", {spare, d, mask}) +
           statement("setp.eq.u32", {is_quick, spare, "0"}) +
           statement("setp.gt.and.s32", {is_quick, d, "0", is_quick});
    text += divides ? statement("popc.b32", {spare, mask}) + statement("shr.u32", {result, n, spare})
                    : statement("and.b32", {result, n, mask});
    code.result.details.insert("by a power of two");
  }
  if (division.mnemonic.is_signed()) text += statement("setp.ge.and.s32", {is_quick, n, "0", is_quick});
  text += fmt::format("@{} bra {}; ", is_quick, done) + statement(division.mnemonic.text, {result, n, d}) + done + ": ";
  code.replace(division, text + statement("mov.b32", {code.text(division.operands[0]), result}));
}

}  // namespace

void multiply_by_reciprocals(FunctionEdit& code) {
  std::map<u32, std::string> inverses;  // by the divisor's register
  const auto inverse_of = [&](const Instruction& division) {
    const Operand& divisor = division.operands[2];
    if (!is_register(divisor) || code.flow.writers(divisor.index).size() != 1) return std::string();
    const auto [entry, is_new] = inverses.try_emplace(divisor.index);
    const Instruction& writer = *code.flow.writers(divisor.index)[0];
    double divisions = 0;
    for (const Instruction* reader : is_new ? code.flow.readers(divisor.index) : Flow::Instructions{}) {
      if (is_float_division(code, *reader) && is_register(reader->operands[2]) &&
          reader->operands[2].index == divisor.index)
        divisions += code.weight(*reader);
    }
    if (divisions > 1.5 * code.weight(writer)) {
      entry->second = code.fresh(division.mnemonic.bits());
      code.edit.append(writer, statement(fmt::format("rcp.rn.{}", name_of(division.mnemonic.type)),
                                         {entry->second, code.text(divisor)}));
    }
    return entry->second;
  };
  for (const Instruction& division : code.function.body) {
    if (!is_float_division(code, division)) continue;
    std::vector<std::string> operands = code.operands(division);
    operands[2] = code.flow.constant_of(division, division.operands[2]) ? literal_reciprocal(code, division)
                                                                        : inverse_of(division);
    if (!operands[2].empty())
      code.replace(division, code.guard(division) + statement("mul" + division.mnemonic.text.substr(3), operands));
  }
}

void approximate_division(FunctionEdit& code) {
  for (const Instruction& instruction : code.function.body) {
    const ptx::Mnemonic& name = instruction.mnemonic;
    // A directed rounding was asked for on purpose.
    if (!name.is_any({Opcode::div, Opcode::rcp, Opcode::sqrt}) || name.type != Type::f32 || !name.has(Modifier::rn) ||
        !code.allows(instruction)) {
      continue;
    }
    const std::string rough =
        fmt::format("{}.approx{}.f32", name_of(name.opcode), name.has(Modifier::ftz) ? ".ftz" : "");
    code.replace(instruction, code.guard(instruction) + statement(rough, code.operands(instruction)));
  }
}

void simplify_integer_division(FunctionEdit& code) {
  for (const Instruction& instruction : code.function.body) {
    const ptx::Mnemonic& name = instruction.mnemonic;
    if (name.is_any({Opcode::div, Opcode::rem}) && (name.type == Type::s32 || name.type == Type::u32) &&
        !instruction.guard && code.weight(instruction) > 0) {
      add_quick_division(code, instruction);
    }
  }
}

}  // namespace warpsim
