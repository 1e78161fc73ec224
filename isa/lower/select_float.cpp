// Floating-point arithmetic, conversions and approximations.
#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

using ptx::Type;

std::string_view by_type(Type type, std::string_view half, std::string_view single, std::string_view twice) {
  return type == Type::f32 ? single : type == Type::f64 ? twice : half;
}

void define_step(Selector& s, std::string_view step, const Operands& operands) {
  s.define(s.instruction().op_results == 2 ? s.wide(step, operands) : s.word(step, operands));
}

Operands float_operands(Selector& s) {
  const Type type = s.name().source;
  Operands operands;
  for (size_t i = 0; i < s.instruction().op_inputs / planes_of(type); ++i)
    operands.push_back(float_operand(s, i, type));
  return operands;
}

void select_extreme(Selector& s) {
  const Type type = s.name().type;
  if (type != Type::f64) return define_step(s, type == Type::f32 ? "FMNMX" : "HMNMX2", float_operands(s));
  const Value first = s.test("DSETP", float_operands(s));
  const Value high = s.word("FSEL", {s.word("MOV", {s.in(1)}), s.word("MOV", {s.in(3)}), first});
  s.define({s.word("SEL", {s.in(0), s.in(2), first}), s.when(first, "LOP3", high)});
}

// The special-function unit flushes subnormals, so without .ftz they are scaled on the way in and out.
void select_approximation(Selector& s) {
  const Mnemonic& name = s.name();
  Value x = float_operand(s, 0, Type::f32).low;
  if (name.type == Type::f16x2 || name.type == Type::bf16x2) {
    return s.define(s.word("PRMT", {s.word("MUFU", {x}), s.word("MUFU", {x})}));
  }
  if (name.opcode == "sin" || name.opcode == "cos") {
    return s.define(s.word("MUFU", s.once("turns", x, [&] { return Operands{s.word("FMUL", {x, kLiteral})}; })));
  }
  if (name.has("ftz") || name.opcode == "tanh" || name.type != Type::f32) return s.define(s.word("MUFU", {x}));
  const Value is_tiny = s.test("FSETP", {x, kLiteral});
  if (name.opcode == "rcp") {
    const Value scale = s.word("FSEL", {s.word("FSEL", {s.word("MOV", {}), is_tiny}), s.test("FSETP", {x, kLiteral})});
    return s.define(s.word("FMUL", {s.word("MUFU", {s.word("FMUL", {x, scale})}), scale}));
  }
  x = s.word("MUFU", {s.when(is_tiny, "FMUL", x)});
  s.define(s.when(is_tiny, name.opcode == "lg2" ? "FADD" : "FMUL", x));
}

// The word that an integer conversion reads. It can pick out a byte or a half itself.
Operand integer_source(Selector& s) {
  const Instruction* widening = s.foldable(s.input(0), Kind::convert, false);
  if (widening != nullptr && widening->op_results == 1) return s.twin(widening->inputs[0]);
  return s.operand(0, s.name().source);
}

// Whether a 16-bit value has a register to itself, with zeros above it.
bool is_zero_extended(Selector& s, const Value& value) {
  const Instruction* writer = s.writer(value);
  if (writer == nullptr) return false;
  if (writer->op.action != Action::load) return writer->kind() == Kind::bit_and && writer->inputs[1].is_immediate();
  const Access& access = writer->op.access;
  return !is_signed(access.type) && (access.elements == 1 || bits_of(access.type) == 8);
}

// The conversion to an integer can do any rounding itself.
Operands before_rounding(Selector& s) {
  const Recipe* rounding = s.recipe(s.input(0), "FRND", false);
  return rounding != nullptr ? rounding->operands : float_operands(s);
}

void select_conversion(Selector& s) {
  const Mnemonic& name = s.name();
  const Instruction& instruction = s.instruction();
  const bool is_slow = instruction.op_class == OpClass::transcendental;
  if (name.source == Type::u16 && name.type == Type::f32 && is_zero_extended(s, s.input(0)))
    return define_step(s, "I2FP", {s.in(0)});
  if (!is_float(name.source)) return define_step(s, is_slow ? "I2F" : "I2FP", {integer_source(s)});
  if (name.type == Type::f32 && name.source == Type::bf16) return define_step(s, "IMAD.SHL", {s.in(0), kLiteral});
  if (!is_float(name.type)) return define_step(s, "F2I", before_rounding(s));
  const Operands operands = float_operands(s);
  if (is_slow) return define_step(s, name.type == name.source ? "FRND" : "F2F", operands);
  if (name.type == Type::tf32)
    return s.define(s.word("LOP3", {s.when(s.test("FSETP", operands), "IADD3.2", operands[0].low)}));
  if (name.type == Type::f32 && name.source == Type::f16) return define_step(s, "HADD2.F32", operands);
  if (name.type != name.source) return define_step(s, "F2FP", operands);
  // Arithmetic can saturate its own result.
  for (const std::string_view step : {"FFMA", "FMUL", "FADD"}) {
    if (const Recipe* recipe = s.recipe(s.input(0), step)) return define_step(s, step, recipe->operands);
  }
  define_step(s, by_type(name.type, "HADD2", "FADD", "DADD"), operands);
}

}  // namespace

Operand float_operand(Selector& s, size_t i, Type type) {
  const size_t planes = planes_of(type);
  const Value* words = &s.input(i * planes);
  for (;;) {
    const Instruction* sign = s.foldable(words[0], false);
    if (sign == nullptr || (sign->kind() != Kind::float_neg && sign->kind() != Kind::float_abs)) break;
    if (sign->op_results != planes) break;
    words = sign->inputs.data();
  }
  if (planes == 2) return {s.twin(words[0]), s.twin(words[1])};
  return bits_of(type) == 16 ? s.holder(words[0]) : s.twin(words[0]);
}

bool select_float(Selector& s) {
  const Mnemonic& name = s.name();
  const std::string& opcode = name.opcode;
  if (s.instruction().op.action != Action::compute || (!is_float(name.type) && !is_float(name.source))) return false;
  if (opcode == "add" || opcode == "sub" || opcode == "neg" || opcode == "abs") {
    define_step(s, by_type(name.type, "HADD2", "FADD", "DADD"), float_operands(s));
  } else if (opcode == "mul") {
    define_step(s, by_type(name.type, "HMUL2", "FMUL", "DMUL"), float_operands(s));
  } else if (opcode == "fma" || opcode == "mad") {
    define_step(s, by_type(name.type, "HFMA2", "FFMA", "DFMA"), float_operands(s));
  } else if (opcode == "min" || opcode == "max") {
    select_extreme(s);
  } else if (opcode == "copysign") {
    const size_t top = s.instruction().op_results - 1;
    s.define(0, s.in(top + 1));
    s.define(top, s.word("LOP3", {s.in(top), s.in(2 * top + 1)}));
  } else if (opcode == "cvt") {
    select_conversion(s);
  } else if (name.has("approx") && name.type == Type::f64) {
    s.define({s.word("MOV", {}), s.word("MUFU", {s.in(1)})});
  } else if (name.has("approx")) {
    select_approximation(s);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsim::ir
