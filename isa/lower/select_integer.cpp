// Integer arithmetic, shifts and conversions.
#include <array>

#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

bool is_power_of_two(const Value& value) { return value.is_immediate() && std::has_single_bit(value.index); }

// The amount of a shift is part of LEA's name, and leaves room for a constant operand.
const Instruction* constant_shift(Selector& s, const Value& value, Kind kind, bool only_use) {
  const Instruction* shift = s.foldable(value, kind, only_use);
  return shift != nullptr && shift->mnemonic->bits() == 32 && shift->inputs[1].is_immediate() ? shift : nullptr;
}

Value negated_source(Selector& s, const Value& value) {
  const Instruction* negation = s.foldable(value, Kind::neg, false);
  return s.machine_value(negation != nullptr && negation->op_results == 1 ? negation->inputs[0] : value);
}

Value add_words(Selector& s, const Value& a, const Value& b) {
  const std::array<std::pair<Value, Value>, 2> orders{{{a, b}, {b, a}}};
  for (const auto& [term, other] : orders) {
    // The end of one word and the start of the next are a funnel shift.
    const Instruction *left = constant_shift(s, term, Kind::shl, true),
                      *right = constant_shift(s, other, Kind::shr, true);
    if (left != nullptr && right != nullptr && !right->mnemonic->is_signed() &&
        right->inputs[1].is(32 - left->inputs[1].index))
      return s.word(Sass::shf, {s.machine_value(right->inputs[0]), s.machine_value(left->inputs[0]), kLiteral});
  }
  for (const auto& [term, other] : orders) {
    if (const Instruction* mul = s.foldable(term, Kind::mul, true); mul != nullptr && mul->op_results == 1) {
      const Derivation* product = s.made_by(term, Sass::imad);
      const Operands factors = product != nullptr
                                   ? product->operands
                                   : Operands{s.machine_value(mul->inputs[0]), s.machine_value(mul->inputs[1])};
      return s.word(Sass::imad, {factors[0], factors[1], s.machine_value(other)});
    }
    if (const Derivation* scaled = s.made_by(term, Sass::imad_shl))
      return s.word(Sass::lea, {scaled->operands[0], s.machine_value(other)});
    const Instruction* shift = constant_shift(s, term, Kind::shl, false);
    if (shift == nullptr) shift = constant_shift(s, term, Kind::shr, true);
    if (shift != nullptr) return s.word(Sass::lea, {s.machine_value(shift->inputs[0]), s.machine_value(other)});
  }
  for (const auto& [term, other] : orders) {
    const Derivation* sum = s.made_by(term, Sass::iadd3_of_two);
    if (sum == nullptr || sum->operands.size() != 2 || (!sum->operands[1].low.is_reg() && !other.is_reg())) continue;
    return s.word(Sass::iadd3, {sum->operands[0], sum->operands[1], s.machine_value(other)});
  }
  return s.word(Sass::iadd3_of_two, {negated_source(s, a), negated_source(s, b)});
}

// If the upper plane only repeats the lower one's sign, the step reads the lower one instead.
Value upper_plane(Selector& s, const Value& low, const Value& high) {
  const Instruction* sign = s.foldable(high, Kind::shr, false);
  return s.machine_value(
      sign != nullptr && sign->op_results == 1 && sign->inputs[0] == low && sign->inputs[1].is(31) ? low : high);
}

// A step for each plane. The second waits for the first's carry.
Operand carry_chain(Selector& s, Sass step, Operands lows, Operands highs) {
  // Both planes of a constant come from one load.
  for (size_t i = 0; i < lows.size() && !s.architecture().reads_parameters_in_place; ++i) {
    if (!lows[i].low.in_constant_bank() || !highs[i].low.in_constant_bank()) continue;
    const Operand loaded = s.in_uniform_registers({lows[i].low, highs[i].low});
    lows[i] = loaded.low;
    highs[i] = loaded.high;
  }
  const Value low = s.word(step, lows);
  highs.emplace_back(low);
  return {low, s.word(step == Sass::iadd3 && highs.size() == 3 ? Sass::iadd3_of_two : step, highs)};
}

Operand multiply_pairs(Selector& s, const Operand& a, const Operand& b, const Operand& addend) {
  const Operand product = s.wide(Sass::imad_wide, {a.low, b.low, addend});
  Operands cross;
  if (!a.high.is(0)) cross = {s.word(Sass::imad, {a.high, b.low})};
  if (!b.high.is(0)) cross = {s.word(Sass::imad, {a.low, b.high, cross.empty() ? Operand() : cross[0]})};
  return {product.low, cross.empty() ? product.high : s.word(Sass::iadd3_of_two, {product.high, cross[0]})};
}

Operand choose_pair(Selector& s, const Value& chooser, const Operand& a, const Operand& b) {
  const Value low = s.word(Sass::sel, {a.low, b.low, chooser});
  return {low, s.word(Sass::sel, {a.high, b.high, chooser})};
}

Operand machine_pair(Selector& s, const Instruction& instruction, size_t i) {
  return {s.machine_value(instruction.inputs[i]), s.machine_value(instruction.inputs[i + 1])};
}

std::optional<Operand> add_to_product(Selector& s, size_t term, size_t other) {
  // One IMAD.WIDE beats two adds, even if the product does not change in the loop.
  const Instruction* writer = s.writer_of_pair(s.input(term), s.input(term + 1));
  if (writer == nullptr) return {};
  const std::vector<Value>& inputs = writer->inputs;
  if (writer->kind() == Kind::mul_wide)
    return s.wide(Sass::imad_wide, {s.machine_value(inputs[0]), s.machine_value(inputs[1]), s.pair(other)});
  if (s.foldable(s.input(term), false) == nullptr) return {};
  const bool is_only_use = s.foldable(s.input(term), true) != nullptr;
  if (writer->kind() == Kind::shl && inputs[2].is_immediate() && inputs[2].index < 32 &&
      (is_only_use || s.uniformity(inputs[0]) == Uniformity::scalar)) {
    return carry_chain(s, Sass::lea, {s.machine_value(inputs[0]), s.in(other)},
                       {s.machine_value(inputs[1]), s.in(other + 1)});
  }
  if (writer->kind() != Kind::mul || !is_only_use) return {};
  return multiply_pairs(s, machine_pair(s, *writer, 0), machine_pair(s, *writer, 2), s.pair(other));
}

// nvcc writes a rotation as the sum of two shifts, and ptxas makes a funnel shift of each plane.
std::optional<Operand> rotate_pair(Selector& s) {
  const Instruction *left = s.writer_of_pair(s.input(0), s.input(1)), *right = s.writer_of_pair(s.input(2), s.input(3));
  if (left == nullptr || right == nullptr) return {};
  if (left->kind() == Kind::shr) std::swap(left, right);
  if (left->kind() != Kind::shl || right->kind() != Kind::shr || right->mnemonic->is_signed()) return {};
  const std::vector<Value>&a = left->inputs, &b = right->inputs;
  if (a[0] != b[0] || a[1] != b[1] || !a[2].is_immediate() || !b[2].is(64 - a[2].index)) return {};
  const Operand source = machine_pair(s, *left, 0);
  if (a[2].is(32)) return Operand{source.high, source.low};
  return Operand{s.word(Sass::shf, {source.low, source.high, kLiteral}),
                 s.word(Sass::shf, {source.high, source.low, kLiteral})};
}

Operand add_pairs(Selector& s) {
  if (const std::optional<Operand> rotated = s.name().kind == Kind::add ? rotate_pair(s) : std::nullopt)
    return *rotated;
  for (const size_t term : {2, 0}) {
    if (s.name().kind != Kind::add) break;
    if (const std::optional<Operand> sum = add_to_product(s, term, 2 - term)) return *sum;
  }
  if (s.input(2).is(0) && s.name().kind == Kind::add) return {s.in(0), s.word(Sass::iadd3_of_two, {s.in(1), s.in(3)})};
  if (s.architecture().has_wide_add) return s.wide(Sass::iadd_wide, {s.pair(0), s.pair(2)});
  for (const size_t term : {0, 2}) {
    const Derivation* inner = s.made_by(s.input(term + 1), Sass::iadd3_of_two);
    const Instruction* add = s.writer_of_pair(s.input(term), s.input(term + 1));
    if (inner == nullptr || inner->operands.size() != 3 || add == nullptr || add->kind() != Kind::add) continue;
    if (!add->inputs[2].is_reg() && !s.input(2 - term).is_reg()) continue;
    return carry_chain(s, Sass::iadd3,
                       {s.machine_value(add->inputs[0]), s.machine_value(add->inputs[2]), s.in(2 - term)},
                       {s.machine_value(add->inputs[1]), s.machine_value(add->inputs[3]), s.in(3 - term)});
  }
  return carry_chain(s, Sass::iadd3, {s.in(0), s.in(2)},
                     {upper_plane(s, s.input(0), s.input(1)), upper_plane(s, s.input(2), s.input(3))});
}

Operand shift_pair(Selector& s) {
  const Value amount = s.in(2);
  const bool is_left = s.name().kind == Kind::shl;
  if (amount.is_immediate() && amount.index >= 32) {
    const Value source = s.in(is_left ? 0 : 1);
    const Value moved = amount.is(32) ? source : s.word(Sass::shf, {source, amount});
    if (is_left) return {Value::immediate(0), moved};
    return {moved, s.name().is_signed() ? s.word(Sass::shf, {source, amount}) : Value::immediate(0)};
  }
  const Value low = s.word(is_left && amount.is_immediate() ? Sass::imad_shl : Sass::shf,
                           {s.in(0), is_left ? Value{} : s.in(1), amount});
  return {low, s.word(Sass::shf, {is_left ? s.in(0) : Value{}, s.in(1), amount})};
}

bool select_on_pairs(Selector& s) {
  switch (s.name().kind) {
    case Kind::add:
    case Kind::sub: s.define(add_pairs(s)); return true;
    case Kind::neg: s.define(carry_chain(s, Sass::iadd3, {s.in(0)}, {s.in(1)})); return true;
    case Kind::mul: s.define(multiply_pairs(s, s.pair(0), s.pair(2), {})); return true;
    case Kind::mad: s.define(multiply_pairs(s, s.pair(0), s.pair(2), s.pair(4))); return true;
    case Kind::shl:
    case Kind::shr: s.define(shift_pair(s)); return true;
    case Kind::min:
    case Kind::max: {
      const Value less = s.test(Sass::isetp, {s.in(1), s.in(3), s.test(Sass::isetp, {s.in(0), s.in(2)})});
      s.define(choose_pair(s, less, s.pair(0), s.pair(2)));
      return true;
    }
    default: return false;
  }
}

// Whether the value's register holds it already as a word of that signedness would.
bool is_extended(Selector& s, const Value& value, ptx::Type type) {
  const Instruction* writer = s.writer(value);
  if (writer == nullptr) return !value.is_reg();
  if (writer->op.action == Action::load && writer->op_results == 1) {
    const ptx::Type loaded = writer->op.access.type;
    return is_signed(loaded) ? is_signed(type) : !is_signed(type) || bits_of(loaded) < bits_of(type);
  }
  if (const ptx::Type from = writer->mnemonic->source; writer->kind() == Kind::convert && bits_of(from) < bits_of(type))
    return is_signed(type) || !is_signed(from);
  const bool is_masked = writer->kind() == Kind::bit_and && writer->inputs[1].is_immediate() &&
                         writer->inputs[1].index >> (bits_of(type) - (is_signed(type) ? 1 : 0)) == 0;
  return is_masked || writer->kind() == Kind::shr;
}

Value extreme(Selector& s) {
  if (s.name().bits() == 16) return s.word(Sass::vimnmx, {extended(s, 0), extended(s, 1)});
  // Any of these can also cut its result off at zero.
  const bool cuts_off = s.name().kind == Kind::max && s.name().is_signed() && s.input(1).is(0);
  for (const Sass step : {Sass::vimnmx, Sass::vimnmx3, Sass::viaddmnmx}) {
    const Derivation* inner = cuts_off && s.architecture().has_add_with_extreme ? s.made_by(s.input(0), step) : nullptr;
    if (inner != nullptr) return s.word(step, inner->operands);
  }
  const bool is_only_use = s.name().kind != Kind::select;  // whose comparison is another
  for (const size_t term : {0, 1}) {
    const Derivation* sum = s.made_by(s.input(term), Sass::iadd3_of_two, is_only_use);
    if (sum != nullptr && sum->operands.size() == 2 && s.architecture().has_add_with_extreme)
      return s.word(Sass::viaddmnmx, {sum->operands[0], sum->operands[1], s.in(1 - term)});
    const Derivation* inner = s.made_by(s.input(term), Sass::vimnmx);
    if (inner != nullptr && s.architecture().has_add_with_extreme && s.name().kind != Kind::select &&
        s.writer(s.input(term))->mnemonic == &s.name())
      return s.word(Sass::vimnmx3, {inner->operands[0], inner->operands[1], s.in(1 - term)});
  }
  return s.word(Sass::vimnmx, {s.in(0), s.in(1)});
}

bool select_on_words(Selector& s) {
  const auto define = [&](const Operand& machine) {
    s.define(machine);
    return true;
  };
  switch (s.name().kind) {
    case Kind::add:
    case Kind::sub: return define(add_words(s, s.input(0), s.input(1)));
    case Kind::neg: return define(s.word(Sass::iadd3_of_two, {s.in(0)}));
    case Kind::mul:
      return define(
          s.word(is_power_of_two(s.input(1)) ? Sass::imad_shl : Sass::imad, {extended(s, 0), extended(s, 1)}));
    case Kind::mad:
      if (s.name().bits() == 16) return define(s.word(Sass::imad, {extended(s, 0), extended(s, 1), s.in(2)}));
      return define(s.word(Sass::imad, {negated_source(s, s.input(0)), negated_source(s, s.input(1)), s.in(2)}));
    case Kind::mul_wide: return define(s.wide(Sass::imad_wide, s.inputs()));
    case Kind::mad_wide:
      // LEA can take the base from uniform registers and still shift.
      if (is_power_of_two(s.input(1)) && s.input(2).in_constant_bank())
        return define(carry_chain(s, Sass::lea, {s.in(0), s.in(2)}, {s.in(0), s.in(3)}));
      return define(s.wide(Sass::imad_wide, {s.in(0), s.in(1), s.pair(2)}));
    case Kind::shl: return define(s.word(s.input(1).is_immediate() ? Sass::imad_shl : Sass::shf, s.inputs()));
    case Kind::shr: return define(s.word(Sass::shf, {extended(s, 0), s.in(1)}));
    case Kind::min:
    case Kind::max:
    case Kind::select: return define(extreme(s));
    case Kind::bit_or:
    case Kind::bit_xor: return define(add_words(s, s.input(0), s.input(1)));
    default: return false;
  }
}

void select_integer_conversion(Selector& s) {
  const KnownMnemonic& name = s.name();
  if (name.has(Modifier::pack)) return s.define(s.word(Sass::i2ip, s.inputs()));
  const Value low = name.has(Modifier::sat) ? s.word(Sass::vimnmx, {s.in(0), kLiteral}) : extended(s, 0);
  s.define(0, low);
  if (s.instruction().op_results < 2) return;
  s.define(1, s.instruction().op_inputs > 1 ? s.in(1)
              : is_signed(name.source)      ? s.word(Sass::shf, {low, kLiteral})
                                            : Value::immediate(0));
}

// The unsigned product's upper half, less the other factor for each that is negative.
Operand upper_half_of_product(Selector& s) {
  const Operand lowest = s.wide(Sass::imad_wide, {s.in(0), s.in(2)});
  const Operand middle = s.wide(Sass::imad_wide, {s.in(0), s.in(3), s.wide(Sass::imad_wide, {s.in(1), s.in(2)})});
  const Operand carried{s.word(Sass::mov, {middle.high}), s.word(Sass::iadd3_of_two, {middle.high})};
  Operand upper = s.wide(Sass::imad_wide, {s.in(1), s.in(3), carried, s.test(Sass::iadd3, {lowest.high, middle.low})});
  for (const size_t factor : {0, 2}) {
    if (!s.name().is_signed() || s.input(factor + 1).is_immediate()) continue;
    const Operand less = carry_chain(s, Sass::iadd3, {upper.low, s.in(2 - factor)}, {upper.high, s.in(3 - factor)});
    upper = choose_pair(s, s.test(Sass::isetp, {s.in(factor + 1)}), less, upper);
  }
  return upper;
}

// The forms with a carry, the upper half of a product, or packed operands.
void select_rare_arithmetic(Selector& s) {
  const KnownMnemonic& name = s.name();
  const Instruction& instruction = s.instruction();
  const bool multiplies = name.is_any({Opcode::mul, Opcode::mad, Opcode::madc, Opcode::mul24, Opcode::mad24});
  Operands operands = s.inputs();
  if (name.is_any({Opcode::mul24, Opcode::mad24})) {
    for (size_t i = 0; i < 2; ++i) operands[i] = s.word(Sass::sgxt, {operands[i]});
  }
  if (name.bits() == 64 && multiplies) {
    Operand sum;
    for (size_t part = 0; part < 3; ++part) sum = s.wide(Sass::imad_wide, {s.in(part % 2), s.in(2 + part / 2), sum});
    operands = {s.word(Sass::iadd3, {s.word(Sass::iadd3, {sum.low}), sum.high}), s.in(1), s.in(3)};
  }
  const Sass step = !multiplies ? Sass::iadd3 : name.has(Modifier::hi) ? Sass::imad_hi : Sass::imad;
  const Value first = s.word(step, operands);
  for (size_t i = 0; i < instruction.op_results; ++i)
    s.define(i, i == 1 && name.bits() == 64 ? s.word(Sass::iadd3, {first}) : first);
}

}  // namespace

Value extended(Selector& s, size_t i) {
  const ptx::Type type = s.name().source;
  if (bits_of(type) >= 32 || is_extended(s, s.input(i), type)) return s.in(i);
  // nvcc widens a byte in steps, where ptxas picks it out of its word at once.
  const Instruction* writer = s.writer(s.input(i));
  const bool is_second_step = writer != nullptr && writer->kind() == Kind::convert && writer->inputs[0].is_reg() &&
                              bits_of(type) <= std::min(bits_of(writer->mnemonic->source), writer->mnemonic->bits());
  return s.word(Sass::prmt, {s.containing_word(is_second_step ? writer->inputs[0] : s.input(i)), kLiteral});
}

bool select_integer(Selector& s) {
  const KnownMnemonic& name = s.name();
  if (s.instruction().op.action != Action::compute) return false;
  if (name.is(Opcode::cvt)) {
    select_integer_conversion(s);
    return true;
  }
  if (name.bits() == 64 ? select_on_pairs(s) : select_on_words(s)) return true;
  if (name.is(Opcode::abs) && name.bits() <= 32) {
    s.define(s.word(Sass::iabs, s.inputs()));
  } else if (name.is_any({Opcode::dp4a, Opcode::dp2a})) {
    s.define(s.word(Sass::idp, s.inputs()));
  } else if (name.is(Opcode::abs)) {
    const Value is_negative = s.test(Sass::isetp, {s.in(1)});
    s.define(choose_pair(s, is_negative, carry_chain(s, Sass::iadd3, {s.in(0)}, {s.in(1)}), s.pair(0)));
  } else if (name.is(Opcode::mul) && name.has(Modifier::wide)) {
    s.define(s.word(s.input(1).is_immediate() ? Sass::imad_shl : Sass::imad, {extended(s, 0), extended(s, 1)}));
  } else if (name.is(Opcode::mul) && name.has(Modifier::hi) && name.bits() == 64) {
    s.define(upper_half_of_product(s));
  } else if (name.is_any({Opcode::min, Opcode::max})) {
    s.define(extreme(s));
  } else if (name.is(Opcode::add) && (name.type == ptx::Type::s16x2 || name.type == ptx::Type::u16x2)) {
    s.define(s.word(Sass::iadd3_of_two, s.inputs()));
  } else if (name.is_any({Opcode::add, Opcode::addc, Opcode::sub, Opcode::subc, Opcode::mul, Opcode::mul24, Opcode::mad,
                          Opcode::madc, Opcode::mad24})) {
    select_rare_arithmetic(s);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsim::ir
