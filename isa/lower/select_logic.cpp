// Bitwise logic, bit fields, packing, comparisons and selection.
#include <algorithm>

#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

bool is_logic(Kind kind) {
  return kind == Kind::bit_and || kind == Kind::bit_or || kind == Kind::bit_xor || kind == Kind::bit_not;
}

// LOP3 and PLOP3 compute any function of three operands, so they take in the logic that feeds them while it fits. Logic
// that something else reads stays anyway, so it is taken in only where that makes room.
Operands gather_leaves(Selector& s, Sass step, const std::vector<Value>& inputs) {
  Operands best;
  std::pair<int, size_t> least_cost{1, 0};
  for (u32 taken = 0; taken < 1U << inputs.size(); ++taken) {
    Operands leaves;
    int saved = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Derivation* inner = (taken >> i & 1U) != 0 ? s.made_by(inputs[i], step, false) : nullptr;
      saved += inner != nullptr && s.made_by(inputs[i], step) != nullptr ? 1 : 0;
      for (const Operand& leaf : inner != nullptr ? inner->operands : Operands{s.machine_value(inputs[i])}) {
        if (std::ranges::find(leaves, leaf) == leaves.end()) leaves.push_back(leaf);
      }
    }
    const auto constants = std::ranges::count_if(leaves, [](const Operand& leaf) { return !leaf.low.is_reg(); });
    const std::pair cost{-saved, leaves.size()};
    if (taken != 0 && (leaves.size() > 3 || constants > 1 || cost >= least_cost)) continue;
    least_cost = cost;
    best = std::move(leaves);
  }
  return best;
}

// A comparison can combine its outcome with one predicate.
Value combine_predicates(Selector& s) {
  const std::vector<Value> inputs(s.instruction().inputs);
  for (const bool only_use : {true, false}) {
    for (size_t side = inputs.size(); inputs.size() == 2 && side-- > 0;) {
      const Instruction* compare = s.foldable(inputs[side], Kind::compare, only_use);
      if (compare == nullptr) continue;
      for (const Sass step : {Sass::isetp, Sass::fsetp, Sass::dsetp}) {
        const Derivation* derivation = s.made_by(inputs[side], step, only_use);
        if (derivation == nullptr || derivation->operands.size() != 2) continue;
        return s.test(step, {derivation->operands[0], derivation->operands[1], s.in(1 - side)});
      }
    }
  }
  return s.test(Sass::plop3, gather_leaves(s, Sass::plop3, inputs));
}

// Whether the mask keeps all the bits that a narrow load can have set.
bool masks_nothing(Selector& s, const Value& value, const Value& mask) {
  const Instruction* writer = s.writer(value);
  if (writer != nullptr && writer->kind() == Kind::convert && writer->mnemonic->source == ptx::Type::u16)
    writer = s.writer(writer->inputs[0]);
  if (writer == nullptr || writer->op.action != Action::load || writer->op_results != 1 || !mask.is_immediate())
    return false;
  const ptx::Type type = writer->op.access.type;
  return !is_signed(type) && static_cast<u32>(std::countr_one(mask.index)) >= bits_of(type);
}

Value logic_plane(Selector& s, size_t plane, size_t planes) {
  const Kind kind = s.name().kind;
  const Value& a = s.input(plane);
  if (kind == Kind::bit_not) return s.word(Sass::lop3, gather_leaves(s, Sass::lop3, {a}));
  const Value& b = s.input(planes + plane);
  if (kind == Kind::bit_and && masks_nothing(s, a, b)) return s.machine_value(a);
  for (const auto& [kept, other] :
       {std::pair{s.machine_value(a), s.machine_value(b)}, std::pair{s.machine_value(b), s.machine_value(a)}}) {
    if (other.is(kind == Kind::bit_and ? ~0U : 0)) return kept;
    if (other.is(0)) return other;
  }
  return s.word(Sass::lop3, gather_leaves(s, Sass::lop3, {a, b}));
}

// An or that puts a shifted field beside another is an add, which can do the shift as well.
bool adds_shifted_field(Selector& s) {
  const KnownMnemonic& name = s.name();
  if (name.bits() != 32 || (name.kind != Kind::bit_or && name.kind != Kind::bit_xor)) return false;
  const auto is_shift = [&](size_t i) {
    const Instruction* shift = s.foldable(s.input(i), Kind::shl, true);
    return shift != nullptr && shift->inputs.back().is_immediate() && s.made_by(s.input(1 - i), Sass::lop3) == nullptr;
  };
  return (is_shift(0) || is_shift(1)) && s.known_bits().are_disjoint(s.input(0), s.input(1));
}

// A truth that has been made a number, as by a comparison of halves, and is compared with a constant is that truth
// again.
std::optional<Value> truth_behind(Selector& s) {
  const Instruction* choice = s.foldable(s.input(0), Kind::select, false);
  if (choice == nullptr || !s.input(1).is_immediate() || !choice->inputs[0].is_immediate() ||
      !choice->inputs[1].is_immediate())
    return {};
  return s.machine_value(choice->inputs[2]);
}

Value compare_integers(Selector& s) {
  const KnownMnemonic& name = s.name();
  const size_t planes = planes_of(name.type);
  const Operand combined = s.instruction().op_inputs > 2 * planes ? s.in(2 * planes) : Value{};
  const bool is_equality = name.has_any({Modifier::eq, Modifier::ne});
  if (planes == 2) {
    if (s.in(1).is(0) && s.in(3).is(0)) return s.test(Sass::isetp, {s.in(0), s.in(2)});
    if (s.in(2).is(0) && (is_equality ? s.in(0).is(0) : name.has_any({Modifier::lt, Modifier::ge})))
      return s.test(Sass::isetp, {s.in(1), s.in(3)});
    return s.test(Sass::isetp, {s.in(1), s.in(3), s.test(Sass::isetp, {s.in(0), s.in(2)})});
  }
  if (name.kind != Kind::compare) return s.test(Sass::isetp, {s.in(0), s.in(1), combined});
  if (const std::optional<Value> truth = truth_behind(s)) return *truth;
  // ISETP can read only one uniform register, so two are compared on their own side and the outcome brought over.
  const auto is_in_uniform_register = [&](size_t i) { return s.in(i).is_reg() && is_uniform(s.file(s.in(i))); };
  if (is_in_uniform_register(0) && is_in_uniform_register(1))
    return s.test(Sass::plop3, {s.test(Sass::uisetp, {s.in(0), s.in(1)})});
  // LOP3 tells whether its own result is zero.
  const Derivation* logic = is_equality && s.input(1).is(0) ? s.made_by(s.input(0), Sass::lop3) : nullptr;
  return logic != nullptr ? s.test(Sass::lop3, logic->operands) : s.test(Sass::isetp, {extended(s, 0), extended(s, 1)});
}

void select_comparison(Selector& s) {
  const KnownMnemonic& name = s.name();
  const ptx::Type type = name.source;
  Value holds;
  if (is_float(type)) {
    Operands operands{float_operand(s, 0, type), float_operand(s, 1, type)};
    if (s.instruction().op_inputs > 2 * planes_of(type)) operands.emplace_back(s.in(2 * planes_of(type)));
    if (name.is(Opcode::set) && type != ptx::Type::f64 && is_float(name.type))
      return s.define(s.word(type == ptx::Type::f32 ? Sass::fset : Sass::hset2, operands));
    holds = s.test(type == ptx::Type::f64   ? Sass::dsetp
                   : type == ptx::Type::f32 ? Sass::fsetp
                                            : Sass::hsetp2,
                   operands);
  } else {
    holds = name.is(Opcode::set) ? s.test(Sass::isetp, s.inputs()) : compare_integers(s);
  }
  if (name.is(Opcode::set)) return s.define(0, s.word(Sass::sel, {kLiteral, holds}));
  for (size_t i = 0; i < s.instruction().op_results; ++i) s.define(i, holds);
}

// The one plain step that made the value, if nothing else reads it.
const Derivation* step_to_guard(Selector& s, const Value& value) {
  for (const Sass step : {Sass::fadd, Sass::fmul, Sass::ffma, Sass::iadd3_of_two, Sass::iadd3, Sass::imad,
                          Sass::imad_shl, Sass::lea, Sass::lop3, Sass::shf}) {
    if (const Derivation* made = s.made_by(value, step)) return made;
  }
  return nullptr;
}

// Choosing between a step and its own operand, or between two steps, is one of the steps under a guard.
bool select_guarded_update(Selector& s) {
  for (const size_t side : {1, 0}) {
    const Derivation* update = step_to_guard(s, s.input(side));
    const Value kept = s.in(1 - side);
    if (update == nullptr || !kept.is_reg() || is_uniform(s.file(kept))) continue;
    if (std::ranges::count(update->operands, Operand(kept)) == 0 && step_to_guard(s, s.input(1 - side)) == nullptr)
      continue;
    s.define(s.when(s.in(2), update->opcode, kept, update->operands));
    return true;
  }
  return false;
}

// FSET gives one or zero by itself.
bool select_float_truth(Selector& s) {
  const Derivation* compare = s.made_by(s.input(2), Sass::fsetp);
  if (compare == nullptr || !s.input(0).is(std::bit_cast<u32>(1.0F)) || !s.input(1).is(0)) return false;
  s.define(s.word(Sass::fset, compare->operands));
  return true;
}

// Choosing between two integers by which is the greater is a minimum or a maximum.
bool chooses_extreme(Selector& s) {
  if (s.name().kind != Kind::select || s.name().bits() != 32 || is_float(s.name().type)) return false;
  const Instruction* compare = s.foldable(s.input(2), Kind::compare, true);
  if (compare == nullptr || compare->op_inputs != 2 || is_float(compare->mnemonic->source) ||
      bits_of(compare->mnemonic->source) != 32 || compare->mnemonic->has_any({Modifier::eq, Modifier::ne}))
    return false;
  const Value &a = compare->inputs[0], &b = compare->inputs[1];
  return (a == s.input(0) && b == s.input(1)) || (a == s.input(1) && b == s.input(0));
}

void select_choice(Selector& s) {
  const size_t planes = s.instruction().op_results;
  if (s.name().kind == Kind::select && planes == 1 && s.uniformity(s.instruction().result(0)) != Uniformity::scalar &&
      (select_guarded_update(s) || select_float_truth(s)))
    return;
  Value chooser = s.in(2 * planes);
  if (s.name().is(Opcode::slct)) chooser = s.test(Sass::isetp, {chooser});
  for (size_t i = 0; i < planes; ++i) {
    Operand a = s.in(i), b = s.in(planes + i);
    if (s.name().type == ptx::Type::f32) {
      a = float_operand(s, 0, ptx::Type::f32);
      b = float_operand(s, 1, ptx::Type::f32);
    }
    s.define(i, a == b ? a.low : s.word(is_float(s.name().type) ? Sass::fsel : Sass::sel, {a, b, chooser}));
  }
}

Value extract_field(Selector& s, const Value& word) {
  const size_t count = s.instruction().op_inputs;
  const Value position = s.in(count - 2), length = s.in(count - 1);
  if (!position.is_immediate() || !length.is_immediate()) {
    const Value both = s.word(Sass::prmt, {position, length});
    return s.word(Sass::sgxt, {s.word(Sass::shf, {word, s.word(Sass::prmt, {both})}), s.word(Sass::prmt, {both})});
  }
  if (position.is(0) && word.in_constant_bank()) return word;
  if (position.index % 8 == 0 && length.index % 8 == 0) return s.word(Sass::prmt, {word, kLiteral});
  return s.word(Sass::sgxt, {position.is(0) ? word : s.word(Sass::shf, {word, position}), length});
}

Value insert_field(Selector& s, const Value& field, const Value& into) {
  const size_t count = s.instruction().op_inputs;
  const Value position = s.in(count - 2), length = s.in(count - 1);
  if (position.is_immediate() && length.is_immediate())
    return s.word(Sass::lop3, {s.word(Sass::imad_shl, {field, position}), into, kLiteral});
  const Value both = s.word(Sass::prmt, {position, length}), start = s.word(Sass::prmt, {both});
  return s.word(Sass::lop3,
                {s.word(Sass::shf, {field, start}), s.word(Sass::bmsk, {start, s.word(Sass::prmt, {both})}), into});
}

// popc, clz, bfind and brev.
void select_bit_count(Selector& s) {
  const Opcode opcode = s.name().opcode;
  const Sass step = opcode == Opcode::popc ? Sass::popc : opcode == Opcode::brev ? Sass::brev : Sass::flo;
  const bool is_pair = s.instruction().op_inputs == 2;
  if (is_pair && step == Sass::flo) {
    const Value is_in_upper = s.test(Sass::isetp, {s.in(1)});
    const Value place = s.word(step, {s.word(Sass::sel, {s.in(0), s.in(1), is_in_upper})});
    return s.define(s.when(is_in_upper, Sass::mov, s.word(Sass::iadd3, {place, kLiteral}),
                           {s.word(Sass::iadd3, {place, kLiteral})}));
  }
  Value count = s.word(step, {s.in(0)});
  if (is_pair) {
    const Value upper = s.word(step, {s.in(1)});
    if (opcode == Opcode::brev) return s.define({upper, count});
    count = s.word(Sass::iadd3_of_two, {count, upper});
  }
  s.define(opcode == Opcode::clz ? s.word(Sass::iadd3, {count, kLiteral}) : count);
}

// A mov to or from parts of words.
void select_packing(Selector& s) {
  const size_t inputs = s.instruction().op_inputs, results = s.instruction().op_results;
  if (inputs < results) {
    for (size_t i = 0; i < results; ++i) s.define_half(i, s.in(i * inputs / results), i % (results / inputs) != 0);
  } else if (inputs == 2 * results) {
    for (size_t i = 0; i < results; ++i) s.define(i, pack_halves(s, 2 * i));
  } else if (inputs == 4) {
    s.define(s.word(Sass::prmt, {s.word(Sass::prmt, {s.in(0), s.in(1)}), s.word(Sass::prmt, {s.in(2), s.in(3)})}));
  } else {
    s.define(s.test(Sass::isetp, s.inputs()));
  }
}

}  // namespace

Value pack_halves(Selector& s, size_t first) {
  const Value &low = s.input(first), &high = s.input(first + 1);
  // Half-precision steps can swap or repeat the halves of a word.
  if (s.containing_word(low) == s.containing_word(high)) return s.containing_word(low);
  const Derivation *a = s.made_by(low, Sass::f2fp), *b = s.made_by(high, Sass::f2fp);
  if (a != nullptr && b != nullptr) return s.word(Sass::f2fp, {a->operands[0], b->operands[0]});
  return s.word(Sass::prmt, {s.containing_word(low), s.containing_word(high)});
}

bool select_logic(Selector& s) {
  const KnownMnemonic& name = s.name();
  const Opcode opcode = name.opcode;
  const size_t planes = s.instruction().op_results;
  if (is_logic(name.kind) && name.type == ptx::Type::pred) {
    s.define(combine_predicates(s));
  } else if (is_logic(name.kind)) {
    if (adds_shifted_field(s)) return false;
    for (size_t plane = 0; plane < planes; ++plane) s.define(plane, logic_plane(s, plane, planes));
  } else if (opcode == Opcode::setp || opcode == Opcode::set) {
    select_comparison(s);
  } else if (opcode == Opcode::selp || opcode == Opcode::slct) {
    if (chooses_extreme(s)) return false;
    select_choice(s);
  } else if (opcode == Opcode::bfe) {
    for (size_t i = 0; i < planes; ++i) s.define(i, extract_field(s, s.in(i)));
  } else if (opcode == Opcode::bfi) {
    for (size_t i = 0; i < planes; ++i) s.define(i, insert_field(s, s.in(i), s.in(planes + i)));
  } else if (opcode == Opcode::popc || opcode == Opcode::clz || opcode == Opcode::bfind || opcode == Opcode::brev) {
    select_bit_count(s);
  } else if (opcode == Opcode::mov) {
    select_packing(s);
  } else if (opcode == Opcode::lop3 && planes == 1) {
    s.define(s.word(Sass::lop3, {s.in(0), s.in(1), s.in(2)}));
  } else if (opcode == Opcode::prmt || opcode == Opcode::shf) {
    s.define(s.word(opcode == Opcode::prmt ? Sass::prmt : Sass::shf, s.inputs()));
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsim::ir
