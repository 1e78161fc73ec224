// Floating-point arithmetic, conversions and approximations.
#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

using ptx::Type;

Sass by_type(Type type, Sass half, Sass single, Sass twice) {
  return type == Type::f32 ? single : type == Type::f64 ? twice : half;
}

void define_step(Selector& s, Sass step, const Operands& operands) {
  s.define(s.instruction().op_results == 2 ? s.wide(step, operands) : s.word(step, operands));
}

Operands float_operands(Selector& s) {
  const Type type = s.name().source;
  Operands operands;
  for (size_t i = 0; i < s.instruction().op_inputs / planes_of(type); ++i)
    operands.push_back(float_operand(s, i, type));
  return operands;
}

void select_pair(Selector& s) {
  const bool fuses = s.name().is(Opcode::fma), multiplies = s.name().is(Opcode::mul);
  if (s.architecture().has_float_pairs)
    return define_step(s, fuses ? Sass::ffma2 : multiplies ? Sass::fmul2 : Sass::fadd2, float_operands(s));
  for (size_t plane = 0; plane < 2; ++plane) {
    Operands operands;
    for (size_t i = plane; i < s.instruction().op_inputs; i += 2) operands.emplace_back(s.in(i));
    s.define(plane, s.word(fuses ? Sass::ffma : multiplies ? Sass::fmul : Sass::fadd, operands));
  }
}

void select_extreme(Selector& s) {
  const Type type = s.name().type;
  if (type == Type::f32 && s.instruction().op_inputs == 3) {
    if (s.architecture().has_extreme_of_three) return define_step(s, Sass::fmnmx3, float_operands(s));
    return define_step(s, Sass::fmnmx, {s.word(Sass::fmnmx, {s.in(0), s.in(1)}), s.in(2)});
  }
  for (size_t side = 0; side < 2 && s.architecture().has_extreme_of_three; ++side) {
    const Derivation* inner = s.made_by(s.input(side), Sass::fmnmx);
    if (inner != nullptr && s.writer(s.input(side))->mnemonic == &s.name())
      return define_step(s, Sass::fmnmx3, {inner->operands[0], inner->operands[1], float_operand(s, 1 - side, type)});
  }
  if (type != Type::f64) return define_step(s, type == Type::f32 ? Sass::fmnmx : Sass::hmnmx2, float_operands(s));
  const Value first = s.test(Sass::dsetp, float_operands(s));
  const Value high = s.word(Sass::fsel, {s.word(Sass::mov, {s.in(1)}), s.word(Sass::mov, {s.in(3)}), first});
  s.define({s.word(Sass::sel, {s.in(0), s.in(2), first}), s.when(first, Sass::lop3, high)});
}

// The special-function unit flushes subnormals, so without .ftz they are scaled on the way in and out.
void select_approximation(Selector& s) {
  const KnownMnemonic& name = s.name();
  Value x = float_operand(s, 0, Type::f32).low;
  if (name.type == Type::f16x2 || name.type == Type::bf16x2) {
    return s.define(s.word(Sass::prmt, {s.word(Sass::mufu, {x}), s.word(Sass::mufu, {x})}));
  }
  if (name.is_any({Opcode::sin, Opcode::cos})) {
    return s.define(
        s.word(Sass::mufu, s.once("turns", x, [&] { return Operands{s.word(Sass::fmul, {x, kLiteral})}; })));
  }
  if (name.has(Modifier::ftz) || name.is(Opcode::tanh) || name.type != Type::f32)
    return s.define(s.word(Sass::mufu, {x}));
  const Value is_tiny = s.test(Sass::fsetp, {x, kLiteral});
  if (name.is(Opcode::rcp)) {
    const Value scale =
        s.word(Sass::fsel, {s.word(Sass::fsel, {s.word(Sass::mov, {}), is_tiny}), s.test(Sass::fsetp, {x, kLiteral})});
    return s.define(s.word(Sass::fmul, {s.word(Sass::mufu, {s.word(Sass::fmul, {x, scale})}), scale}));
  }
  x = s.word(Sass::mufu, {s.when(is_tiny, Sass::fmul, x)});
  s.define(s.when(is_tiny, name.is(Opcode::lg2) ? Sass::fadd : Sass::fmul, x));
}

// The word that an integer conversion reads. It can pick out a byte or a half itself.
Operand integer_source(Selector& s) {
  const Instruction* widening = s.foldable(s.input(0), Kind::convert, false);
  if (widening != nullptr && widening->op_results == 1) return s.machine_value(widening->inputs[0]);
  // The step can read either half of a word.
  return bits_of(s.name().source) == 16 ? s.containing_word(s.input(0)) : s.operand(0, s.name().source);
}

// Whether a 16-bit value has a register to itself, with zeros above it.
bool is_zero_extended(Selector& s, const Value& value) {
  const Instruction* writer = s.writer(value);
  if (writer == nullptr) return false;
  if (writer->op.action != Action::load) return writer->kind() == Kind::bit_and && writer->inputs[1].is_immediate();
  const Access& access = writer->op.access;
  return !is_signed(access.type) && (access.elements == 1 || bits_of(access.type) == 8);
}

// The word of which the value is the lowest or the highest byte or half, if it is. The slow conversion picks that out.
std::optional<Value> word_around(Selector& s, const Value& value) {
  const Instruction* field = s.foldable(value, false);
  if (field == nullptr || field->mnemonic->bits() != 32) return {};
  const auto second_is = [&](u32 a, u32 b) { return field->inputs[1].is(a) || field->inputs[1].is(b); };
  const bool is_lowest = field->kind() == Kind::bit_and && second_is(0xff, 0xffff) &&
                         s.foldable(field->inputs[0], Kind::shr, false) == nullptr;
  const bool is_highest = field->kind() == Kind::shr && !field->mnemonic->is_signed() && second_is(16, 24);
  return is_lowest || is_highest ? std::optional(s.machine_value(field->inputs[0])) : std::nullopt;
}

// The conversion to an integer can do any rounding itself.
Operands before_rounding(Selector& s) {
  const Derivation* rounding = s.made_by(s.input(0), Sass::frnd, false);
  return rounding != nullptr ? rounding->operands : float_operands(s);
}

void select_conversion(Selector& s) {
  const KnownMnemonic& name = s.name();
  const Instruction& instruction = s.instruction();
  const bool is_slow = instruction.op_class == OpClass::transcendental;
  if (name.source == Type::u16 && name.type == Type::f32 && is_zero_extended(s, s.input(0)))
    return define_step(s, Sass::i2fp, {s.in(0)});
  if (const auto word = name.source == Type::u32 ? word_around(s, s.input(0)) : std::nullopt)
    return define_step(s, Sass::i2f, {*word});
  if (!is_float(name.source)) return define_step(s, is_slow ? Sass::i2f : Sass::i2fp, {integer_source(s)});
  if (name.type == Type::f32 && name.source == Type::bf16) return define_step(s, Sass::imad_shl, {s.in(0), kLiteral});
  if (!is_float(name.type)) return define_step(s, Sass::f2i, before_rounding(s));
  const Operands operands = float_operands(s);
  if (is_slow) return define_step(s, name.type == name.source ? Sass::frnd : Sass::f2f, operands);
  if (name.type == Type::tf32)
    return s.define(s.word(Sass::lop3, {s.when(s.test(Sass::fsetp, operands), Sass::iadd3_of_two, operands[0].low)}));
  if (name.type == Type::f32 && name.source == Type::f16) return define_step(s, Sass::hadd2_f32, operands);
  if (name.type != name.source) return define_step(s, Sass::f2fp, operands);
  // Arithmetic can saturate its own result.
  for (const Sass step : {Sass::ffma, Sass::fmul, Sass::fadd}) {
    if (const Derivation* derivation = s.made_by(s.input(0), step)) return define_step(s, step, derivation->operands);
  }
  define_step(s, by_type(name.type, Sass::hadd2, Sass::fadd, Sass::dadd), operands);
}

}  // namespace

Operand float_operand(Selector& s, size_t i, Type type) {
  const size_t planes = planes_of(type);
  const Value* words = &s.input(i * planes);
  for (;;) {
    const Instruction* sign = s.writer(words[0]);
    if (sign == nullptr || (sign->kind() != Kind::float_neg && sign->kind() != Kind::float_abs)) break;
    if (sign->op_results != planes) break;
    words = sign->inputs.data();
  }
  if (planes == 2) return {s.machine_value(words[0]), s.machine_value(words[1])};
  return bits_of(type) == 16 ? s.containing_word(words[0]) : s.machine_value(words[0]);
}

bool select_float(Selector& s) {
  const KnownMnemonic& name = s.name();
  const Opcode opcode = name.opcode;
  if (s.instruction().op.action != Action::compute || (!is_float(name.type) && !is_float(name.source))) return false;
  if (name.type == Type::f32x2) {
    select_pair(s);
  } else if (opcode == Opcode::add || opcode == Opcode::sub || opcode == Opcode::neg || opcode == Opcode::abs) {
    define_step(s, by_type(name.type, Sass::hadd2, Sass::fadd, Sass::dadd), float_operands(s));
  } else if (opcode == Opcode::mul) {
    define_step(s, by_type(name.type, Sass::hmul2, Sass::fmul, Sass::dmul), float_operands(s));
  } else if (opcode == Opcode::fma || opcode == Opcode::mad) {
    define_step(s, by_type(name.type, Sass::hfma2, Sass::ffma, Sass::dfma), float_operands(s));
  } else if (opcode == Opcode::min || opcode == Opcode::max) {
    select_extreme(s);
  } else if (opcode == Opcode::copysign) {
    const size_t top = s.instruction().op_results - 1;
    s.define(0, s.in(top + 1));
    s.define(top, s.word(Sass::lop3, {s.in(top), s.in(2 * top + 1)}));
  } else if (opcode == Opcode::cvt) {
    select_conversion(s);
  } else if (name.has(Modifier::approx) && name.type == Type::f64) {
    s.define({s.word(Sass::mov, {}), s.word(Sass::mufu, {s.in(1)})});
  } else if (name.has(Modifier::approx)) {
    select_approximation(s);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsim::ir
