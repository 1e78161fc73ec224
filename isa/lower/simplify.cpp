// One walk down the dominator tree, in which each result that is already to be had is forwarded to its readers.
#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "isa/lower/graph.h"
#include "isa/lower/known_bits.h"
#include "isa/lower/passes.h"
#include "isa/lower/planes.h"

namespace warpsim::ir {
namespace {

// The card's addresses take an offset of 24 bits.
constexpr s64 kOffsetLimit = s64{1} << 23;

Planes with_literal(Planes planes, u64 literal) {
  for (const Value& plane : literal_like(planes, static_cast<s64>(literal))) planes.push_back(plane);
  return planes;
}

bool commutes(Kind kind) {
  return kind == Kind::add || kind == Kind::mul || kind == Kind::mul_wide || kind == Kind::mad ||
         kind == Kind::mad_wide || kind == Kind::bit_and || kind == Kind::bit_or || kind == Kind::bit_xor;
}

class Simplifier {
 public:
  Simplifier(Routine& routine, bool keeps_accesses)
      : routine_(routine),
        keeps_accesses_(keeps_accesses),
        dominators_(routine),
        definitions_(routine),
        known_(routine),
        forwarded_(routine.registers()) {}

  void run() {
    for (const u32 b : dominators_.forward_order()) {
      block_ = b;
      loaded_.clear();
      for (Phi& phi : routine_.blocks[b].phis) simplify(phi);
      for (Instruction& instruction : routine_.blocks[b].code) simplify(instruction);
    }
    for (BasicBlock& block : routine_.blocks) {
      for (Phi& phi : block.phis) {
        for (Value& input : phi.inputs) resolve(input);
      }
      remove_empty(block);
    }
  }

 private:
  using Key = std::tuple<const KnownMnemonic*, u32, u32, std::vector<Value>>;
  struct Sum {
    Planes base;
    u64 literal;
  };

  void resolve(Value& value) const {
    while (value.is_reg() && forwarded_[value.index].is_defined())
      value = forwarded_[value.index].negated_if(value.negated);
  }

  // Always true, so that a rule can end with it.
  bool forward(Instruction& instruction, const Planes& values) {
    for (size_t i = 0; i < instruction.results.size(); ++i) forwarded_[instruction.results[i].reg] = values[i];
    instruction = {};
    return true;
  }

  void simplify(Phi& phi) {
    std::optional<Value> only;
    for (Value& input : phi.inputs) {
      resolve(input);
      if (input == Value::reg(phi.reg) || !input.is_defined()) continue;
      if (only && *only != input) return;
      only = input;
    }
    if (!only) return;
    const u32 home = only->is_reg() ? definitions_.block_of(only->index) : 0;
    if (home != block_ && dominators_.dominates(home, block_)) forwarded_[phi.reg] = *only;
  }

  void simplify(Instruction& instruction) {
    for_each_use(instruction, [&](Value& value) { resolve(value); });
    if (instruction.guard.is_false() && !instruction.is_branch()) return never_runs(instruction);
    if (instruction.has_address()) fold_offsets(instruction);
    const bool is_plain_load = instruction.op.action == Action::load && !instruction.op.access.ordered;
    if (!is_plain_load && !instruction.is_pure()) loaded_.clear();
    if (instruction.is_guarded()) return;
    for (Result& result : instruction.results) result.prior = {};
    if (instruction.op.action == Action::load) fold_constant_load(instruction);
    if (instruction.op.action == Action::load && is_plain_load && !keeps_accesses_) return reuse_load(instruction);
    if (instruction.is_empty() || !instruction.is_pure()) return;
    if (fold_constants(instruction)) return;
    put_constant_last(instruction);
    if (instruction.kind() == Kind::convert && split_conversion(instruction)) return;
    fold_sums(instruction);
    if (apply_identities(instruction)) return;
    if (const Instruction* earlier = find(key_of(instruction))) {
      forward(instruction, results_of(*earlier));
    } else {
      available_[key_of(instruction)] = &instruction;
    }
  }

  void reuse_load(Instruction& load) {
    const auto [earlier, is_new] = loaded_.try_emplace({key_of(load), load.op.offset}, &load);
    if (!is_new) forward(load, results_of(*earlier->second));
  }

  void never_runs(Instruction& instruction) {
    Planes priors;
    for (const Result& result : instruction.results) {
      const Value zero = routine_.files[result.reg] == RegisterFile::flag ? Value::truth(false) : Value::immediate(0);
      priors.push_back(result.prior.is_defined() ? result.prior : zero);
    }
    forward(instruction, priors);
  }

  static Key key_of(const Instruction& instruction) {
    return {instruction.mnemonic, instruction.op.flags, instruction.op_results, instruction.inputs};
  }
  static Planes results_of(const Instruction& instruction) {
    Planes values;
    for (const Result& result : instruction.results) values.push_back(Value::reg(result.reg));
    return values;
  }
  const Instruction* find(const Key& key) const {
    const auto found = available_.find(key);
    if (found == available_.end() || found->second->results.empty()) return nullptr;
    return dominators_.dominates(definitions_.block_of(found->second->results[0].reg), block_) ? found->second
                                                                                               : nullptr;
  }

  void become(Instruction& instruction, std::string_view mnemonic, std::string_view shape, const Planes& inputs) const {
    instruction.replace_operation(routine_.make(mnemonic, shape, std::vector<Reg>(instruction.op_results), inputs, {}));
  }
  void become_sum(Instruction& instruction, const Sum& sum) const {
    const bool is_wide = sum.base.size() == 2;
    become(instruction, is_wide ? "add.s64" : "add.s32", is_wide ? "ddd" : "www", with_literal(sum.base, sum.literal));
  }

  // Runs the operation's own handler.
  bool fold_constants(Instruction& instruction) {
    constexpr size_t kMostOperands = 16;
    const auto is_literal = [](const Value& value) { return value.is_immediate() || value.kind == Value::Kind::truth; };
    const size_t results = instruction.results.size(), operands = results + instruction.inputs.size();
    if (instruction.op.run == nullptr || operands > kMostOperands ||
        !std::ranges::all_of(instruction.inputs, is_literal)) {
      return false;
    }
    std::array<Row, kMostOperands> rows{};
    std::array<LaneMask, kMostOperands + 1> flags{kAllLanes};
    std::array<Slot, kMostOperands> slots{};
    Op op = instruction.op;
    for (u32 i = 0; i < operands; ++i) {
      const Value value = i < results ? instruction.result(i) : instruction.inputs[i - results];
      const bool is_flag = value.is_reg() ? routine_.files[value.index] == RegisterFile::flag : !value.is_immediate();
      std::ranges::fill(rows[i].lanes, value.index);
      slots[i] = is_flag ? Slot::predicate(value.is_reg() ? i + 1 : 0, value.negated) : Slot::row(i);
      op.predicate_operands |= (is_flag ? 1U : 0U) << i;
    }
    op.operands = slots.data();
    op.results = instruction.op_results;
    op.inputs = instruction.op_inputs;
    Frame frame(rows.data(), rows.data(), flags.data());
    op.run(op, frame, 1);
    Planes values;
    for (u32 i = 0; i < results; ++i) {
      values.push_back((op.predicate_operands >> i & 1U) != 0 ? Value::truth((flags[i + 1] & 1U) != 0)
                                                              : Value::immediate(rows[i][0]));
    }
    return forward(instruction, values);
  }

  static void put_constant_last(Instruction& instruction) {
    if (!commutes(instruction.kind())) return;
    const auto rank = [](const Value& value) {
      return value.is_immediate() || value.kind == Value::Kind::truth ? 2 : value.is_reg() ? 0 : 1;
    };
    const auto first = instruction.inputs.begin(), second = first + planes_of(instruction.mnemonic->type);
    if (rank(*first) > rank(*second)) std::swap_ranges(first, second, second);
  }

  // Narrowing takes the low plane as it is, and widening only adds a plane to it.
  bool split_conversion(Instruction& instruction) {
    const KnownMnemonic& name = *instruction.mnemonic;
    const Value low = instruction.inputs[0];
    if (name.bits() <= bits_of(name.source)) return forward(instruction, Planes(instruction.inputs));
    if (bits_of(name.source) != 32) return false;
    if (!is_signed(name.source) || known_.zeros(low) >> 31U != 0)
      return forward(instruction, {low, Value::immediate(0)});
    forwarded_[instruction.results[0].reg] = low;
    instruction.results.erase(instruction.results.begin());
    instruction.op_results = 1;
    become(instruction, "shr.s32", "www", {low, Value::immediate(31)});
    return false;
  }

  bool apply_identities(Instruction& instruction) {
    const Kind kind = instruction.kind();
    if (kind == Kind::other || kind == Kind::convert) return false;
    if (kind == Kind::move) return forward(instruction, Planes(instruction.inputs));
    const Planes first = operand_of(instruction, 0);
    if (instruction.mnemonic->type == ptx::Type::pred) return apply_logic(instruction);
    const Value last = instruction.inputs.back();
    switch (kind) {
      case Kind::select:
        if (last.is_reg() && first != operand_of(instruction, 1)) return false;
        return forward(instruction, operand_of(instruction, last.is_false() ? 1 : 0));
      case Kind::compare: return compares_choice(instruction);
      case Kind::shl:
      case Kind::shr: return last.is(0) && forward(instruction, first);
      case Kind::mul: return literal_of(operand_of(instruction, 1)) == 1 && forward(instruction, first);
      case Kind::add:
      case Kind::bit_or:
      case Kind::bit_xor: break;
      case Kind::bit_and:
        if (first.size() > 1 || instruction.mnemonic->bits() != 32 || !last.is_immediate()) return false;
        if ((known_.zeros(first[0]) | ~last.index) == ~0U) return forward(instruction, {Value::immediate(0)});
        return (known_.zeros(first[0]) | last.index) == ~0U && forward(instruction, first);
      default: return false;
    }
    const std::optional<s64> literal = literal_of(operand_of(instruction, 1));
    if (kind == Kind::add && literal && first[0].kind == Value::Kind::shared_address && first.size() == 1) {
      return forward(instruction, {{.kind = first[0].kind, .index = first[0].index + last.index}});
    }
    return literal == 0 && forward(instruction, first);
  }

  // A predicate that was made a number, and is now tested.
  bool compares_choice(Instruction& compare) {
    const KnownMnemonic& name = *compare.mnemonic;
    const Instruction* choice = definitions_.of(compare.inputs[0], Kind::select);
    if (choice == nullptr || name.bits() != 32 || is_float(name.type) || choice->mnemonic->bits() != 32) return false;
    const Value &wanted = compare.inputs[1], &a = choice->inputs[0], &b = choice->inputs[1];
    if (!wanted.is_immediate() || !a.is_immediate() || !b.is_immediate() || (a == wanted) == (b == wanted))
      return false;
    return (name.has_any({Modifier::eq, Modifier::ne})) &&
           forward(compare, {choice->inputs[2].negated_if((a == wanted) != name.has(Modifier::eq))});
  }

  bool apply_logic(Instruction& instruction) {
    const Value a = instruction.inputs.front(), b = instruction.inputs.back();
    if (instruction.kind() == Kind::bit_not) return forward(instruction, {!a});
    if (b.is_reg()) return false;
    if (instruction.kind() == Kind::bit_xor) return forward(instruction, {a.negated_if(b.is_true())});
    return forward(instruction, {b.is_true() == (instruction.kind() == Kind::bit_and) ? a : b});
  }

  // The value as something plus a literal. With `any_bits`, an or of disjoint bits counts too.
  std::optional<Sum> as_sum(const Planes& value, bool any_bits = false) const {
    const Instruction* writer =
        value.size() == 2 ? definitions_.of_pair(value[0], value[1]) : definitions_.of(value[0]);
    if (writer == nullptr || writer->kind() == Kind::other || writer->mnemonic->bits() != 32 * value.size()) return {};
    const bool is_logic =
        any_bits && value.size() == 1 && (writer->kind() == Kind::bit_or || writer->kind() == Kind::bit_xor);
    if (is_logic ? !known_.are_disjoint(writer->inputs[0], writer->inputs[1]) : writer->kind() != Kind::add) return {};
    const std::optional<s64> literal = literal_of(operand_of(*writer, 1));
    if (!literal) return {};
    return Sum{operand_of(*writer, 0), static_cast<u64>(*literal)};
  }

  // Moves literals outwards, where they meet and end up in offsets.
  void fold_sums(Instruction& instruction) const {
    const Kind kind = instruction.kind();
    if (kind != Kind::add && kind != Kind::sub && kind != Kind::shl && kind != Kind::mul) return;
    if (instruction.mnemonic->bits() < 32) return;
    const Planes first = operand_of(instruction, 0);
    const Planes second = kind == Kind::shl ? Planes{instruction.inputs.back()} : operand_of(instruction, 1);
    const std::optional<s64> literal = literal_of(second);
    if (literal && (kind == Kind::add || kind == Kind::sub)) {
      Sum sum = as_sum(first).value_or(Sum{first, 0});
      sum.literal += kind == Kind::add ? static_cast<u64>(*literal) : -static_cast<u64>(*literal);
      return become_sum(instruction, sum);
    }
    if (kind == Kind::sub || (kind != Kind::add && !literal)) return;
    if (kind == Kind::shl && instruction.inputs.back().index >= 32) return;
    const u64 scale = kind == Kind::add ? 1 : kind == Kind::shl ? u64{1} << *literal : static_cast<u64>(*literal);
    // (x + c) op y is (x op y) + c op y, which is worth while if x op y is to be had.
    for (size_t side = 0; side < (kind == Kind::add ? 2U : 1U); ++side) {
      const std::optional<Sum> sum = as_sum(side == 0 ? first : second, true);
      if (!sum) continue;
      Key key = key_of(instruction);
      std::ranges::copy(sum->base, std::get<Planes>(key).begin() + static_cast<std::ptrdiff_t>(side * first.size()));
      if (const Instruction* earlier = find(key))
        return become_sum(instruction, {results_of(*earlier), sum->literal * scale});
    }
  }

  s32 fold_offset(Value* address, s32 offset, bool wraps) const {
    for (;;) {
      std::optional<Sum> sum = as_sum({address[0], address[1]});
      if (!sum && wraps && address[1].is(0)) sum = as_sum({address[0]}, true);
      if (!sum) return offset;
      const auto total = static_cast<s64>(sum->literal + static_cast<u64>(s64{offset}));
      if (total < -kOffsetLimit || total >= kOffsetLimit) return offset;
      std::ranges::copy(sum->base, address);
      offset = static_cast<s32>(total);
    }
  }

  void fold_offsets(Instruction& instruction) const {
    Op& op = instruction.op;
    const bool is_copy = op.action == Action::copy_async;
    const bool wraps = is_copy || (op.access.space != ptx::Space::generic && op.access.space != ptx::Space::global);
    op.offset = fold_offset(instruction.inputs.data(), op.offset, wraps);
    if (is_copy) op.flags = static_cast<u32>(fold_offset(&instruction.inputs[2], static_cast<s32>(op.flags), false));
  }

  // The constant bank's word at the load's address, if the whole load lies at a known place within it.
  std::optional<Value> bank_word(const Instruction& load) const {
    const Access& access = load.op.access;
    const Value& address = load.inputs[0];
    const s64 bytes = s64{access.elements} * bytes_of(access.type);
    if (access.space == ptx::Space::param && address.is_immediate()) {
      const s64 at = s64{address.index} + load.op.offset;
      if (at < 0 || at + bytes > routine_.parameter_bytes) return {};
      return Value{.kind = Value::Kind::parameter, .index = static_cast<u32>(at)};
    }
    if (access.space != ptx::Space::constant || address.kind != Value::Kind::module_variable) return {};
    const ptx::Variable& variable = routine_.mnemonics->module().variables[address.index];
    const s64 at = address.offset + load.op.offset;
    if (variable.space != access.space || at < 0 || at % bytes != 0) return {};
    if (static_cast<u64>(at + std::max<s64>(bytes, 4)) > variable.bytes) return {};
    return Value{.kind = Value::Kind::constant_word, .index = address.index, .offset = at};
  }

  void fold_constant_load(Instruction& load) {
    const std::optional<Value> first = bank_word(load);
    const Access access = load.op.access;
    if (!first || access.element_planes != planes_of(access.type)) return;
    if (const u32 bits = bits_of(access.type); bits < 32) {
      if (access.elements > 1) return;
      return become(load, is_signed(access.type) ? "bfe.s32" : "bfe.u32", "wwww",
                    {*first, Value::immediate(0), Value::immediate(bits)});
    }
    Planes words(load.results.size(), *first);
    for (u32 i = 0; i < words.size(); ++i) {
      if (first->kind == Value::Kind::parameter) {
        words[i].index += 4 * i;
      } else {
        words[i].offset += 4 * i;
      }
    }
    forward(load, words);
  }

  Routine& routine_;
  const bool keeps_accesses_;
  const Dominators dominators_;
  const Definitions definitions_;
  const KnownBits known_;
  std::vector<Value> forwarded_;
  std::map<Key, const Instruction*> available_;
  std::map<std::pair<Key, s32>, const Instruction*> loaded_;  // with its offset, since memory may last have changed
  u32 block_ = 0;
};

}  // namespace

void simplify(Routine& routine, bool keeps_accesses) { Simplifier(routine, keeps_accesses).run(); }

}  // namespace warpsim::ir
