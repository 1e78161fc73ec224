// Loads, stores, atomics, copies and mbarriers.
#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

using ptx::Space;

bool is_shared(Space space) { return space == Space::shared || space == Space::shared_cluster; }

Sass by_space(Space space, Sass global, Sass shared, Sass local, Sass generic) {
  return space == Space::global ? global : is_shared(space) ? shared : space == Space::local ? local : generic;
}

// A 32-bit address is the sum of a general register, a uniform one and an offset.
Operands narrow_address(Selector& s, const Value& address) {
  if (address.kind == Value::Kind::shared_address) return {s.shared_window()};
  const Derivation* sum = s.made_by(address, Sass::iadd3_of_two, false);
  if (sum != nullptr && sum->operands.size() == 2 &&
      is_uniform(s.file(sum->operands[0].low)) != is_uniform(s.file(sum->operands[1].low))) {
    return sum->operands;
  }
  return {s.machine_value(address)};
}

// A const variable's place in its bank is part of the instruction, and only the index is in a register.
struct ConstantElement {
  Value variable, index;
};

std::optional<ConstantElement> constant_element(Selector& s) {
  const Instruction* sum = s.writer(s.input(0));
  if (sum == nullptr || s.instruction().op.access.space != Space::constant || !sum->is(Kind::add, 64)) return {};
  for (const size_t side : {0, 2}) {
    if (sum->inputs[side].kind == Value::Kind::module_variable) return {{sum->inputs[side], sum->inputs[2 - side]}};
  }
  return {};
}

Operands address_of(Selector& s) {
  const Space space = s.instruction().op.access.space;
  if (space == Space::global || space == Space::generic) return {s.in_registers(s.pair(0))};
  if (const std::optional<ConstantElement> element = constant_element(s)) return {s.machine_value(element->index)};
  return narrow_address(s, s.input(0));
}

// Elements narrower than a word travel packed.
u32 elements_in_a_word(const Access& access) {
  return access.elements == 1 ? 1 : std::max(32 / bits_of(access.type), 1U);
}

Operands with_data(Selector& s, Operands operands) {
  const Instruction& instruction = s.instruction();
  const size_t packed = instruction.op.action == Action::store ? elements_in_a_word(instruction.op.access) : 1;
  for (size_t i = 2; i < instruction.op_inputs; i += packed) {
    Value word = packed == 1 ? s.in(i) : pack_halves(s, i);
    if (packed == 4 && i + 2 < instruction.op_inputs) word = s.word(Sass::prmt, {word, pack_halves(s, i + 2)});
    operands.push_back(s.in_registers(word));
  }
  return operands;
}

// At an index that is not known, each word of the array is moved under a guard of its own.
void select_promoted(Selector& s) {
  const Instruction& instruction = s.instruction();
  const bool loads = instruction.op.action == Action::load;
  for (size_t element = 0; element < instruction.op.access.elements; ++element) {
    Value value = s.word(Sass::mov, {loads ? Value{} : s.in(2 + element)});
    for (u32 word = 0; word < s.frame_words() && s.input(0).is_reg(); ++word)
      value = s.when(s.test(Sass::isetp, {s.in(0), kLiteral}), Sass::mov, value);
    if (loads) {
      s.define(element * instruction.op.access.element_planes, value);
    } else if (s.input(0).is_reg()) {
      s.last_step().pinned = true;
    }
  }
}

std::vector<Value> load_from_bank(Selector& s, size_t words) {
  const bool is_parameter = s.instruction().op.access.space == Space::param;
  std::vector<Value> loaded =
      s.own(Sass::ldc, address_of(s), words, is_parameter ? OpClass::constant_load : OpClass::memory);
  if (!is_parameter) s.last_step().detail = IndexedConstant{};
  return loaded;
}

// Two words of a const array whose alignment is certain come in one LDC.64, with whichever is loaded first.
bool select_half_of_pair(Selector& s) {
  const Instruction& instruction = s.instruction();
  std::optional<ConstantElement> element = constant_element(s);
  if (!element || instruction.is_guarded() || instruction.op_results != 1 ||
      bits_of(instruction.op.access.type) != 32 || std::countr_one(s.known_bits().zeros(element->index)) < 3)
    return false;
  const s64 offset = element->variable.offset + instruction.op.offset;
  element->variable.offset = offset & -8;
  const Operands pair = s.once("pair of constants", {element->variable, element->index}, [&] {
    const std::vector<Value> words = load_from_bank(s, 2);
    return Operands{words[0], words[1]};
  });
  s.define(0, pair[offset / 4 & 1].low);
  return true;
}

void select_load(Selector& s) {
  const Instruction& instruction = s.instruction();
  const Access& access = instruction.op.access;
  const size_t results = instruction.op_results;
  if (access.in_registers) {
    for (size_t i = 0; i < results; ++i) s.define(i, s.arrival());
    return;
  }
  if (access.space == Space::constant && s.input(0).kind == Value::Kind::module_variable && !instruction.is_guarded()) {
    for (size_t i = 0; i < results; ++i) {
      const s64 offset =
          s.input(0).offset + instruction.op.offset + static_cast<s64>(i * std::min(bytes_of(access.type), 4U));
      s.define(i, {.kind = Value::Kind::constant_word, .index = s.input(0).index, .offset = offset});
    }
    return;
  }
  if (select_half_of_pair(s)) return;
  const size_t planes = planes_of(access.type), packed = elements_in_a_word(access);
  const size_t count = ceil_div(access.elements * planes, packed);
  const std::vector<Value> words = access.space == Space::param || access.space == Space::constant
                                       ? load_from_bank(s, count)
                                       : s.own(by_space(access.space, Sass::ldg, Sass::lds, Sass::ldl, Sass::ld),
                                               address_of(s), count, OpClass::memory);
  for (size_t i = 0; i < results; ++i) {
    const size_t element = i / access.element_planes, plane = i % access.element_planes;
    const Value& word = words[element * planes / packed + std::min(plane, planes - 1)];
    if (plane >= planes) {
      s.define(i, is_signed(access.type) ? s.word(Sass::shf, {word, kLiteral}) : Value::immediate(0));
    } else if (packed > 1) {
      s.define_half(i, word, element % packed != 0);
    } else {
      s.define(i, word);
    }
  }
}

void select_store(Selector& s) {
  const Access& access = s.instruction().op.access;
  if (s.name().has(Modifier::release)) release_fence(s, !s.name().has(Modifier::cta));
  if (!access.in_registers)
    return s.own(by_space(access.space, Sass::stg, Sass::sts, Sass::stl, Sass::st), with_data(s, address_of(s)));
  for (size_t i = 2; i < s.instruction().op_inputs; ++i) s.own(Sass::mov, {s.in(i)}, 0, OpClass::move);
}

bool can_aggregate(Selector& s) {
  const Instruction& instruction = s.instruction();
  const Access& access = instruction.op.access;
  const auto operation = static_cast<AtomicOp>(instruction.op.flags);
  if (instruction.is_guarded() || is_float(access.type) || s.name().has(Modifier::acq_rel)) return false;
  if (s.uniformity(s.input(0)) == Uniformity::varying || s.uniformity(s.input(1)) == Uniformity::varying) return false;
  if (operation == AtomicOp::add) return bits_of(access.type) == 32 || s.uniformity(s.input(2)) != Uniformity::varying;
  const bool reduces = operation == AtomicOp::min || operation == AtomicOp::max ||
                       (operation >= AtomicOp::bit_and && operation <= AtomicOp::bit_xor);
  return reduces && bits_of(access.type) == 32 && instruction.op_results == 0;
}

// The warp combines its values, one lane does the atomic, and each lane works out what it would have been given.
void aggregate(Selector& s, Sass step) {
  Instruction& instruction = s.instruction();
  instruction.op.access.aggregated = true;
  const Value lanes = s.word(Sass::voteu, {});
  const Value is_leader = s.test(Sass::isetp, {s.word(Sass::s2r, {}), s.word(Sass::uflo, {lanes})});
  Value total = s.in(2);
  if (s.uniformity(s.input(2)) != Uniformity::varying) {
    total = s.word(Sass::popc, {lanes});
  } else if (instruction.op_results == 0) {
    total = s.word(Sass::mov, {s.word(Sass::redux, {total})});
  } else {
    for (u32 span = 1; span < kWarpSize; span *= 2)
      total = s.word(Sass::mov, {s.word(Sass::iadd3_of_two, {total, s.word(Sass::shfl, {total})})});
  }
  Operands operands = address_of(s);
  operands.emplace_back(total);
  const std::vector<Value> old = s.own(step, operands, instruction.op_results);
  s.last_step().guard = is_leader;
  if (old.empty()) return;
  const Value before = s.word(Sass::popc, {s.word(Sass::lop3, {s.word(Sass::s2r, {}), lanes})});
  for (size_t i = 0; i < old.size(); ++i)
    s.define(i, s.word(Sass::iadd3_of_two, {s.word(Sass::shfl, {old[i]}), before}));
}

// Approximation: a compare-and-swap loop's instructions are counted once, and the retries are left to its timing.
void loop_on_compare_and_swap(Selector& s) {
  Operands operands = address_of(s);
  s.effect(Sass::bssy);
  operands.emplace_back(s.word(is_float(s.instruction().op.access.type) ? Sass::fadd : Sass::iadd3_of_two,
                               {s.word(Sass::lds, operands), s.in(2)}));
  const std::vector<Value> old = s.own(Sass::atoms, operands, std::max<size_t>(s.instruction().op_results, 1));
  s.effect(Sass::bra, {}, s.test(Sass::isetp, {old[0]}));
  s.effect(Sass::bsync);
  for (size_t i = 0; i < s.instruction().op_results; ++i) s.define(i, old[i]);
}

// Then the warp waits to hear. A generic address may prove to be shared, where this operation needs a loop; and L2
// changes nothing less than a word, so one half is swapped in. Approximation: the first attempt is all that is timed.
bool atomic_may_fail(const Op& op) {
  return (op.access.space == Space::generic &&
          needs_swap_loop_in_shared(static_cast<AtomicOp>(op.flags), op.access.type)) ||
         (!is_shared(op.access.space) && bits_of(op.access.type) * op.access.elements == 16);
}

void select_atomic(Selector& s) {
  const Instruction& instruction = s.instruction();
  const Access& access = instruction.op.access;
  if (access.space == Space::shared &&
      needs_swap_loop_in_shared(static_cast<AtomicOp>(instruction.op.flags), access.type))
    return loop_on_compare_and_swap(s);
  const bool acquires = s.name().has_any({Modifier::acquire, Modifier::acq_rel}),
             may_fail = atomic_may_fail(instruction.op), awaited = acquires || may_fail,
             returns = instruction.op_results != 0 || awaited;
  const Sass step = by_space(access.space, returns ? Sass::atomg : Sass::redg, Sass::atoms, Sass::atom, Sass::atom);
  if (can_aggregate(s)) return aggregate(s, step);
  // ATOMS.POPC.INC needs no operand, and adds up the lanes on each word.
  if (access.space == Space::shared && !returns && s.name().has(Modifier::add) && s.input(2).is(1)) {
    s.instruction().op.access.aggregated = true;
    return s.own(step, address_of(s));
  }
  const bool is_wide = !s.name().has(Modifier::cta) && !is_shared(access.space);
  s.instruction().op.access.awaited = awaited;
  if (s.name().has_any({Modifier::release, Modifier::acq_rel})) release_fence(s, is_wide);
  const std::vector<Value> old =
      s.own(step, with_data(s, address_of(s)), std::max<size_t>(instruction.op_results, awaited ? 1 : 0));
  if (may_fail) s.effect(Sass::bra_taken, {}, s.test(Sass::isetp, {old[0]}));
  for (size_t i = 0; i < instruction.op_results; ++i) s.define(i, old[i]);
  if (acquires && is_wide) s.effect(Sass::cctl, {old[0]});
}

// ptxas branches around an atomic rather than guard it.
void select_guarded_atomic(Selector& s) {
  if (!s.instruction().is_guarded()) return select_atomic(s);
  const bool may_diverge = s.uniformity(s.instruction().guard) == Uniformity::varying;
  if (may_diverge) s.effect(Sass::bssy);
  s.effect(Sass::bra);
  select_atomic(s);
  if (may_diverge) s.effect(Sass::bsync);
}

void select_mbarrier(Selector& s) {
  const auto operation = static_cast<MbarrierOp>(s.instruction().op.flags);
  Operands operands = narrow_address(s, s.input(0));
  if (operation == MbarrierOp::init) {
    for (const Sass step : {Sass::umov, Sass::ushf, Sass::ushf, Sass::ulop3}) s.effect(step);
  } else if (operation == MbarrierOp::wait_parity || operation == MbarrierOp::test_parity) {
    operands.emplace_back(s.word(Sass::shf, {s.in(2)}));
  } else {
    operands = with_data(s, operands);
  }
  s.own(Sass::syncs, operands);
}

void select_copy(Selector& s) {
  // A run of copies starts with three loads that are switched off, which keep it behind earlier shared loads.
  if (s.starts_copies()) {
    for (u32 i = 0; i < 3; ++i) s.effect(Sass::lds_off);
  }
  Operands operands{s.machine_value(s.input(0)), s.in_registers(s.pair(2))};
  // Copying all or nothing takes only a predicate. ptxas finds that in one choice, and makes it anew from a chain of
  // them.
  const Value& size = s.input(s.instruction().op_inputs - 1);
  const Instruction* choice = s.writer(size);
  if (choice == nullptr || choice->kind() != Kind::select) {
    operands.emplace_back(s.machine_value(size));
  } else if (choice->inputs[0].is_reg() || choice->inputs[1].is_reg()) {
    operands.emplace_back(s.test(Sass::isetp, {s.machine_value(size)}));
  } else {
    operands.emplace_back(s.machine_value(choice->inputs[2]));
  }
  s.own(Sass::ldgsts, operands);
}

// These take all of their operands from uniform registers.
void select_bulk(Selector& s, Sass step) {
  Operands operands;
  for (const Operand& operand : s.inputs()) {
    if (!operand.low.is(0)) operands.push_back(s.in_uniform_registers(operand));
  }
  // Unless the warp as a whole issues it, a loop elects the lanes one by one.
  if (s.instruction().is_guarded()) s.effect(Sass::voteu, {s.machine_value(s.instruction().guard)});
  s.own(step, operands);
  if (s.instruction().is_guarded()) return;
  for (const Sass loop : {Sass::vote, Sass::plop3, Sass::plop3, Sass::plop3, Sass::bra}) s.effect(loop);
}

}  // namespace

void release_fence(Selector& s, bool beyond_block) {
  s.effect(Sass::membar);
  if (!beyond_block) return;
  s.last_step().detail = FenceBeyondBlock{};
  s.effect(Sass::errbar);
  s.effect(Sass::cgaerrbar);
}

bool select_memory(Selector& s) {
  const Instruction& instruction = s.instruction();
  const bool is_bulk = s.name().has(Modifier::bulk);
  if (instruction.op.access.is_promoted) {
    select_promoted(s);
    return true;
  }
  switch (instruction.op.action) {
    case Action::load: select_load(s); return true;
    case Action::store: select_store(s); return true;
    case Action::atomic: select_guarded_atomic(s); return true;
    case Action::copy_async: select_copy(s); return true;
    case Action::copy_bulk: select_bulk(s, Sass::ublkcp); return true;
    case Action::copy_tensor:
      select_bulk(s, instruction.op.access.space == Space::global ? Sass::utmastg : Sass::utmaldg);
      return true;
    case Action::load_matrix: s.own(Sass::ldsm, narrow_address(s, s.input(0))); return true;
    case Action::store_matrix: s.own(Sass::stsm, with_data(s, narrow_address(s, s.input(0)))); return true;
    case Action::mbarrier: select_mbarrier(s); return true;
    default: break;
  }
  if (!s.name().is(Opcode::cp)) return false;
  s.own(instruction.op_class != OpClass::group_commit ? Sass::depbar
        : is_bulk                                     ? Sass::utmacmdflush
                                                      : Sass::ldgdepbar,
        {});
  return true;
}

}  // namespace warpsim::ir
