#include "isa/lower/selector.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "isa/address_map.h"

namespace warpsim::ir {
namespace {

struct StepKind {
  Sass opcode;
  OpClass op_class;
  std::optional<Sass> uniform = {};  // its form on the uniform datapath
  OpDetail detail = {};
};

// The steps that a rule may emit by opcode alone. An instruction's own step has its decoded class instead.
// clang-format off
constexpr auto kStepKinds = std::to_array<StepKind>({
    {Sass::ffma, OpClass::fp32}, {Sass::fadd, OpClass::fp32}, {Sass::fmul, OpClass::fp32},
    {Sass::ffma2, OpClass::fp32, {}, FloatPair{}}, {Sass::fadd2, OpClass::fp32, {}, FloatPair{}},
    {Sass::fmul2, OpClass::fp32, {}, FloatPair{}}, {Sass::fmnmx3, OpClass::alu}, {Sass::ldcu, OpClass::uniform},
    {Sass::iadd_wide, OpClass::alu, Sass::uiadd3},
    {Sass::iadd3, OpClass::alu, Sass::uiadd3}, {Sass::iadd3_of_two, OpClass::move, Sass::uiadd3},
    {Sass::lea, OpClass::alu, Sass::ulea}, {Sass::lop3, OpClass::alu, Sass::ulop3},
    {Sass::shf, OpClass::alu, Sass::ushf}, {Sass::sel, OpClass::alu, Sass::usel},
    {Sass::prmt, OpClass::alu, Sass::uprmt}, {Sass::sgxt, OpClass::alu, Sass::usgxt},
    {Sass::mov, OpClass::move, Sass::umov}, {Sass::imad, OpClass::multiply, Sass::uimad},
    {Sass::imad_shl, OpClass::move, Sass::ushf}, {Sass::imad_wide, OpClass::multiply_wide, Sass::uimad},
    {Sass::imad_hi, OpClass::multiply_wide}, {Sass::idp, OpClass::multiply}, {Sass::isetp, OpClass::alu},
    {Sass::fsetp, OpClass::alu}, {Sass::plop3, OpClass::alu}, {Sass::fsel, OpClass::alu}, {Sass::fmnmx, OpClass::alu},
    {Sass::fset, OpClass::alu}, {Sass::hset2, OpClass::fp16}, {Sass::vimnmx, OpClass::alu}, {Sass::vimnmx3, OpClass::alu},
    {Sass::viaddmnmx, OpClass::alu}, {Sass::iabs, OpClass::alu},
    {Sass::f2fp, OpClass::alu}, {Sass::i2fp, OpClass::alu}, {Sass::i2ip, OpClass::alu}, {Sass::vote, OpClass::alu}, {Sass::bmsk, OpClass::alu},
    {Sass::hadd2, OpClass::fp16}, {Sass::hmul2, OpClass::fp16}, {Sass::hfma2, OpClass::fp16},
    {Sass::hsetp2, OpClass::fp16}, {Sass::hadd2_f32, OpClass::fp16_widen}, {Sass::hmnmx2, OpClass::alu},
    {Sass::dadd, OpClass::fp64}, {Sass::dmul, OpClass::fp64}, {Sass::dfma, OpClass::fp64}, {Sass::dsetp, OpClass::fp64},
    {Sass::mufu, OpClass::transcendental}, {Sass::fchk, OpClass::transcendental}, {Sass::i2f, OpClass::transcendental},
    {Sass::f2i, OpClass::transcendental}, {Sass::f2f, OpClass::transcendental}, {Sass::frnd, OpClass::transcendental},
    {Sass::popc, OpClass::transcendental}, {Sass::flo, OpClass::transcendental}, {Sass::brev, OpClass::transcendental},
    {Sass::s2r, OpClass::special_read, Sass::s2ur}, {Sass::shfl, OpClass::shuffle}, {Sass::redux, OpClass::warp_reduce},
    {Sass::bra, OpClass::branch}, {Sass::bra_taken, OpClass::branch, {}, AlwaysJumps{}},
    {Sass::call, OpClass::branch, {}, AlwaysJumps{}}, {Sass::ret, OpClass::branch, {}, AlwaysJumps{}},
    {Sass::bssy, OpClass::converge}, {Sass::bsync, OpClass::converge, {}, AlwaysJumps{}},
    {Sass::errbar, OpClass::converge}, {Sass::cgaerrbar, OpClass::converge}, {Sass::cctl, OpClass::converge},
    {Sass::membar, OpClass::fence}, {Sass::voteu, OpClass::uniform}, {Sass::uflo, OpClass::uniform},
    {Sass::uisetp, OpClass::uniform}, {Sass::ushf, OpClass::uniform}, {Sass::ulop3, OpClass::uniform},
    {Sass::umov, OpClass::uniform}, {Sass::uldc, OpClass::uniform}, {Sass::ldc, OpClass::constant_load},
    {Sass::b2r, OpClass::constant_load},
    // Shared loads that stand for no access. Even one that is switched off takes a pass through the banks.
    {Sass::lds, OpClass::shuffle}, {Sass::lds_off, OpClass::shuffle},
});
// clang-format on

const StepKind& kind_of(Sass opcode) {
  const auto* kind = std::ranges::find(kStepKinds, opcode, &StepKind::opcode);
  if (kind == kStepKinds.end()) throw std::logic_error("no class is listed for " + std::string(name_of(opcode)));
  return *kind;
}

MachineStep step_of(const StepKind& kind) { return {kind.opcode, kind.op_class, kind.detail}; }

void add_reads(std::vector<Value>& reads, const Operand& operand) {
  for (const Value& word : {operand.low, operand.high}) {
    if (word.is_reg()) reads.push_back(word);
  }
}

// Absent, zero or a constant predicate: the card has registers that always hold those.
bool is_free(const Value& word) { return !word.is_defined() || word.is(0) || word.kind == Value::Kind::truth; }
bool is_literal(const Operand& operand) {
  return operand.low.is_immediate() && (operand.high.is_immediate() || !operand.high.is_defined());
}

// A load from the constant bank takes an aligned pair of words.
std::pair<Value, bool> bank_pair(Value word) {
  bool is_upper = false;
  if (word.kind == Value::Kind::parameter) {
    is_upper = (word.index & 4U) != 0;
    word.index &= ~7U;
  } else if (word.kind == Value::Kind::constant_word) {
    is_upper = (word.offset & 4) != 0;
    word.offset &= ~s64{7};
  } else {
    is_upper = std::exchange(word.plane, 0) != 0;
  }
  return {word, is_upper};
}

}  // namespace

Value Selector::machine_value(const Value& value) {
  if (value.kind == Value::Kind::shared_address) {
    if (!architecture().has_shared_window) return Value::immediate(value.index);
    // The first variable's address is the window itself.
    const Value window = shared_window();
    if (value.index == address_map::kSharedBegin) return window;
    return once("variable", value,
                [&] { return Operands{append({Sass::uiadd3, OpClass::uniform}, RegisterFile::uniform, {window})}; })[0]
        .low;
  }
  if (!value.is_reg()) return value;
  const Value& found = machine_values_[value.index];
  return found.is_defined() ? found.negated_if(value.negated) : Value::immediate(0);
}

Value Selector::shared_window() {
  if (!architecture().has_shared_window) return Value::immediate(0);
  return once("window", {},
              [&] {
                const Value rank = append({Sass::s2ur, OpClass::special_read}, RegisterFile::uniform, {});
                const Value start = append({Sass::umov, OpClass::uniform}, RegisterFile::uniform, {});
                return Operands{append({Sass::ulea, OpClass::uniform}, RegisterFile::uniform, {rank, start})};
              })[0]
      .low;
}

Operands Selector::inputs(size_t first) {
  Operands operands;
  for (size_t i = first; i < current_.op_inputs; ++i) operands.emplace_back(in(i));
  return operands;
}

const Instruction* Selector::foldable(const Value& value, bool only_use) const {
  const Instruction* writer = folds_ ? definitions_.of(value) : nullptr;
  if (writer == nullptr || (only_use && definitions_.uses(value) != 1)) return nullptr;
  return loops_.innermost(definitions_.block_of(value.index)) == loops_.innermost(block_) ? writer : nullptr;
}

const Instruction* Selector::foldable(const Value& value, Kind kind, bool only_use) const {
  const Instruction* writer = foldable(value, only_use);
  return writer != nullptr && writer->kind() == kind ? writer : nullptr;
}

const Derivation* Selector::made_by(const Value& value, Sass step, bool only_use) const {
  return foldable(value, only_use) != nullptr && derivations_[value.index].opcode == step ? &derivations_[value.index]
                                                                                          : nullptr;
}

Value Selector::append(const MachineStep& step, RegisterFile file, std::vector<Value> reads) {
  const Reg reg = routine_.add_register(file);
  code_.push_back(make_step(step, {reg}, std::move(reads), current_.origin));
  return Value::reg(reg);
}

const Operands* Selector::recall(std::string_view topic, const Operand& of, bool same_block) const {
  const auto found = made_.find({topic, of});
  if (found == made_.end()) return nullptr;
  const bool is_usable =
      same_block ? found->second.block == block_ : dominators_.dominates(found->second.block, block_);
  return is_usable ? &found->second.operands : nullptr;
}

void Selector::remember(std::string_view topic, const Operand& of, const Operands& made, size_t first_step) {
  made_[{topic, of}] = {block_, made};
  std::erase_if(own_steps_, [&](size_t place) { return place >= first_step; });
}

// ptxas loads a pointer again in each block. It keeps a scalar, though not in a uniform register past a barrier.
Operand Selector::load_constant(const Operand& operand, RegisterFile file) {
  const auto load = [&](const Value& word) {
    if (!word.in_constant_bank()) return word;
    if (architecture().reads_parameters_in_place && word.kind != Value::Kind::constant_word) return word;
    const Sass uniform_load = architecture().uniform_load;
    const auto [first, is_upper] = bank_pair(word);
    const bool same_block = operand.high.in_constant_bank() || word.kind == Value::Kind::constant_word;
    const Operands* found = recall(name_of(Sass::ldc), first, same_block);
    const Operand key(first, file == RegisterFile::uniform ? Value::immediate(barriers_) : Value{});
    if (found == nullptr && file == RegisterFile::uniform) found = recall(name_of(uniform_load), key, same_block);
    if (found != nullptr) return is_upper ? found->front().high : found->front().low;
    MachineStep step = step_of(kind_of(file == RegisterFile::uniform ? uniform_load : Sass::ldc));
    if (word.kind == Value::Kind::constant_word) step.detail = ConstantPlace{word.index, static_cast<u16>(word.offset)};
    // Not among the arguments below, whose order of evaluation would make the numbers depend on the compiler.
    const Value high = Value::reg(routine_.add_register(file));
    const Operand loaded(append(step, file, {}), high);
    code_.back().results.push_back({loaded.high.index});
    remember(name_of(step.opcode), key, {loaded}, code_.size());
    return is_upper ? loaded.high : loaded.low;
  };
  const Value low = load(operand.low);
  return {low, load(operand.high)};
}

// Moves what is not yet in general registers there, once in each block.
Operand Selector::materialise(const Operand& operand) {
  const auto move = [&](const Value& word) {
    if (!word.is_defined() || (word.is_reg() && !is_uniform(file(word)))) return word;
    if (const Operands* found = recall("in a register", word, true)) return found->front().low;
    const Value moved =
        append({.opcode = Sass::mov, .op_class = OpClass::move, .rematerialised = true}, RegisterFile::general, {word});
    remember("in a register", word, {moved}, code_.size());
    return moved;
  };
  const Value low = move(operand.low);
  return {low, move(operand.high)};
}

Operand Selector::in_registers(const Operand& operand) {
  if (is_free(operand.low) && is_free(operand.high)) return operand;
  return materialise(load_constant(operand, RegisterFile::general));
}

Operand Selector::in_uniform_registers(const Operand& operand) {
  const auto move = [&](const Value& word) {
    if (!word.is_defined() || (word.is_reg() && is_uniform(file(word)))) return word;
    const MachineStep step{word.is_reg() ? Sass::r2ur : Sass::umov,
                           word.is_reg() ? OpClass::special_read : OpClass::uniform};
    const Value moved = append(step, RegisterFile::uniform, {word});
    last_step().rematerialised = true;
    return moved;
  };
  const Operand loaded = load_constant(operand, RegisterFile::uniform);
  const Value low = move(loaded.low);
  return {low, move(loaded.high)};
}

// The operand in a form that an instruction can read.
Operand Selector::legalise(const Operand& operand, bool may_be_constant) {
  if (!may_be_constant) return in_registers(operand);
  // Only the upper half of a double fits in an instruction.
  if (!is_literal(operand) || !operand.high.is_defined() || operand.low.is(0))
    return load_constant(operand, RegisterFile::uniform);
  if (const Operands* found = recall("in uniform registers", operand, true)) return found->front();
  const Operand moved = in_uniform_registers(operand);
  remember("in uniform registers", operand, {moved}, code_.size());
  return moved;
}

std::vector<Value> Selector::emit(Sass step, const Operands& operands, size_t words, bool tests) {
  const StepKind& kind = kind_of(step);
  const bool is_uniform_step = is_scalar_ && kind.uniform.has_value();
  // An instruction has one slot for a literal, a constant or a uniform register, and the first of the strongest claims
  // gets it.
  enum Claim : u8 { kNoClaim, kConstant, kUniformRegister, kImmediate };
  const auto claim = [&](const Operand& operand) {
    if (is_free(operand.low) && is_free(operand.high)) return kNoClaim;
    if (is_literal(operand)) return kImmediate;
    if (operand.low.in_constant_bank()) return kConstant;
    return operand.low.is_reg() && is_uniform(file(operand.low)) ? kUniformRegister : kNoClaim;
  };
  const auto claimant = std::ranges::max_element(operands, {}, claim);
  std::vector<Value> reads;
  // Those that must move go first, since their load may bring the claimant along.
  for (const bool staying : {false, true}) {
    for (const Operand& operand : operands) {
      // Where two values are in uniform registers here, ptxas would have kept one in a general register all along.
      const bool stays =
          is_uniform_step || claim(operand) == kNoClaim || claim(operand) == kUniformRegister || &operand == &*claimant;
      if (stays == staying)
        add_reads(reads, is_uniform_step && is_literal(operand) ? operand : legalise(operand, stays));
    }
  }
  MachineStep emitted = step_of(kind);
  if (is_uniform_step)
    emitted = {*kind.uniform, kind.op_class == OpClass::special_read ? kind.op_class : OpClass::uniform};
  const bool writes_uniform = is_uniform_step || kind.op_class == OpClass::uniform;
  std::vector<Reg> writes(tests ? 1 : words);
  for (Reg& reg : writes)
    reg = routine_.add_register(tests            ? RegisterFile::predicate
                                : writes_uniform ? RegisterFile::uniform
                                                 : RegisterFile::general);
  own_steps_.push_back(code_.size());
  code_.push_back(make_step(emitted, writes, std::move(reads), current_.origin));
  last_derivation_ = {step, operands};
  std::vector<Value> values(writes.size());
  std::ranges::transform(writes, values.begin(), Value::reg);
  return values;
}

Operand Selector::wide(Sass step, const Operands& operands) {
  const std::vector<Value> words = emit(step, operands, 2);
  return {words[0], words[1]};
}

Value Selector::when(const Value& predicate, Sass step, const Value& value, const Operands& others) {
  Operands operands = others;
  operands.emplace_back(value);
  const Value result = word(step, operands);
  last_step().guard = predicate;
  last_derivation_ = {};
  return result;
}

void Selector::effect(Sass step, const Operands& operands, const Value& guard) {
  emit(step, operands, 0);
  last_step().pinned = true;
  last_step().guard = guard;
}

std::vector<Value> Selector::own(Sass step, const Operands& operands, size_t words, std::optional<OpClass> op_class) {
  std::vector<Value> reads, values;
  for (const Operand& operand : operands) add_reads(reads, load_constant(operand, RegisterFile::uniform));
  Instruction made = make_step({.opcode = step,
                                .op_class = op_class.value_or(current_.op_class),
                                .detail = current_.detail,
                                .pinned = !current_.is_pure()},
                               {}, std::move(reads), current_.origin);
  for (size_t i = 0; i < words; ++i) {
    const bool tests = words == current_.op_results && routine_.files[current_.results[i].reg] == RegisterFile::flag;
    made.results.push_back({routine_.add_register(tests ? RegisterFile::predicate : RegisterFile::general)});
    values.push_back(made.result(i));
  }
  main_step_ = code_.size();
  own_steps_.push_back(code_.size());
  code_.push_back(std::move(made));
  last_derivation_ = {};
  return values;
}

void Selector::own(Sass step, const Operands& operands) {
  const std::vector<Value> values = own(step, operands, current_.op_results);
  for (size_t i = 0; i < values.size(); ++i) define(i, values[i]);
}

void Selector::define(size_t result, const Value& machine) {
  const Reg reg = current_.results[result].reg;
  machine_values_[reg] = machine;
  if (!code_.empty() && !code_.back().results.empty() && code_.back().results.back().reg == machine.index &&
      machine.is_reg()) {
    derivations_[reg] = last_derivation_;
  }
}

void Selector::define(const Operand& machine) {
  define(0, machine.low);
  if (machine.high.is_defined()) define(1, machine.high);
}

Value Selector::containing_word(const Value& value) {
  return value.is_reg() && containing_words_[value.index].is_defined() ? containing_words_[value.index]
                                                                       : machine_value(value);
}

void Selector::define_half(size_t result, const Value& containing_word, bool is_upper) {
  define(result, is_upper ? word(Sass::prmt, {containing_word, kLiteral}) : containing_word);
  if (!current_.is_guarded()) containing_words_[current_.results[result].reg] = containing_word;
}

}  // namespace warpsim::ir
