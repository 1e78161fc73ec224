// Instruction selection: what the rules in select_*.cpp have to work with.
//
// Every value of the operation view has a machine value: the machine register or constant that stands for it. A rule
// emits steps that read its inputs' machine values, and defines those of its results. To fold another operation in, it
// reads what that one read; the other's steps are then dead unless something else needs them. Steps compute nothing, so
// all that matters is their kinds, their number and their dependences. The sequences are those of ptxas 13 for sm_90,
// but where architecture.h says otherwise.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "isa/lower/architecture.h"
#include "isa/lower/graph.h"
#include "isa/lower/known_bits.h"
#include "isa/lower/uniformity.h"

namespace warpsim::ir {

// One or two words.
struct Operand {
  Operand() = default;
  Operand(const Value& word) : low(word) {}
  Operand(const Value& low_word, const Value& high_word) : low(low_word), high(high_word) {}
  auto operator<=>(const Operand&) const = default;

  Value low, high;
};
using Operands = std::vector<Operand>;

// Stands for any literal that fits in the instruction.
inline const Value kLiteral = Value::immediate(1);

// The step that made a result's machine value.
struct Derivation {
  Sass opcode = Sass::nop;
  Operands operands;
};

class Selector {
 public:
  Selector(Routine& routine, bool folds);
  void run();

  // The instruction being selected. What a rule changes in it is kept.
  Instruction& instruction() { return current_; }
  u32 block() const { return block_; }
  const Architecture& architecture() const { return architecture_of(routine_.mnemonics->target().compute_capability); }
  const KnownMnemonic& name() const { return *current_.mnemonic; }
  const Value& input(size_t i) const { return current_.inputs[i]; }
  Value machine_value(const Value& value);
  Value in(size_t i) { return machine_value(input(i)); }
  Operand pair(size_t i) { return {in(i), in(i + 1)}; }
  // The i-th of its operands, if all are as wide as `type`.
  Operand operand(size_t i, ptx::Type type) { return planes_of(type) == 2 ? pair(2 * i) : Operand(in(i)); }
  Operands inputs(size_t first = 0);

  // The operation that writes the value, if this instruction may take over its work; with `only_use`, only if nothing
  // else reads the value.
  const Instruction* foldable(const Value& value, bool only_use) const;
  const Instruction* foldable(const Value& value, Kind kind, bool only_use) const;
  // Null unless the value is foldable and a step with that opcode made it.
  const Derivation* made_by(const Value& value, Sass step, bool only_use = true) const;
  // Likewise, wherever it is and whatever else reads it.
  const Instruction* writer(const Value& value) const { return folds_ ? definitions_.of(value) : nullptr; }
  const Instruction* writer_of_pair(const Value& low, const Value& high) const {
    return folds_ ? definitions_.of_pair(low, high) : nullptr;
  }
  Uniformity uniformity(const Value& value) const {
    return value.is_reg() ? uniformities_[value.index] : Uniformity::scalar;
  }
  RegisterFile file(const Value& machine) const {
    return machine.is_reg() ? routine_.files[machine.index] : RegisterFile::uniform;
  }
  const KnownBits& known_bits() const { return known_; }

  // Each emits a step and returns what it writes: a word, two words or a predicate.
  Value word(Sass step, const Operands& operands) { return emit(step, operands, 1)[0]; }
  Operand wide(Sass step, const Operands& operands);
  Value test(Sass step, const Operands& operands) { return emit(step, operands, 0, true)[0]; }
  // Rewrites `value` where the predicate holds.
  Value when(const Value& predicate, Sass step, const Value& value, const Operands& others = {});
  // A step that writes nothing, such as a branch within an expansion.
  void effect(Sass step, const Operands& operands = {}, const Value& guard = Value::truth(true));
  // What `make` emits, unless it has already run for this topic and value on the way here.
  template <class Make>
  Operands once(std::string_view topic, const Operand& of, Make make) {
    if (const Operands* found = recall(topic, of)) return *found;
    const size_t first = code_.size();
    Operands made = make();
    remember(topic, of, made, first);
    return made;
  }
  // The instruction's own step, of its decoded class unless another is given. It reads registers of any file.
  std::vector<Value> own(Sass step, const Operands& operands, size_t words, std::optional<OpClass> op_class = {});
  // Likewise, writing all of the instruction's results.
  void own(Sass step, const Operands& operands);
  MachineStep& last_step() { return *code_.back().step; }

  // The operand in general or in uniform registers.
  Operand in_registers(const Operand& operand);
  Operand in_uniform_registers(const Operand& operand);
  Value shared_window();
  // A word that a call has left in a register.
  Value arrival() { return Value::reg(routine_.add_register(RegisterFile::general)); }
  u32 frame_words() const { return routine_.frame_words; }
  // Whether no asynchronous copy has come since the block's start, or its last barrier or ldmatrix.
  bool starts_copies() const { return !is_copying_; }

  void define(size_t result, const Value& machine);
  void define(const Operand& machine);
  // The word that holds a 16-bit value, in either half. Half-precision steps can read from there.
  Value containing_word(const Value& value);
  void define_half(size_t result, const Value& containing_word, bool is_upper);

 private:
  struct Made {
    u32 block;
    Operands operands;
  };

  void begin_block(u32 b);
  void select(const Instruction& instruction);
  void apply_guard();
  void attach_operation();
  std::vector<Value> emit(Sass step, const Operands& operands, size_t words, bool tests = false);
  Operand legalise(const Operand& operand, bool may_be_constant);
  Operand load_constant(const Operand& operand, RegisterFile file);
  Operand materialise(const Operand& operand);
  Value append(const MachineStep& step, RegisterFile file, std::vector<Value> reads);
  const Operands* recall(std::string_view topic, const Operand& of, bool same_block = false) const;
  void remember(std::string_view topic, const Operand& of, const Operands& made, size_t first_step);

  Routine& routine_;
  const bool folds_;
  const std::vector<Uniformity> uniformities_;
  const Dominators dominators_;
  const Loops loops_;
  const Definitions definitions_;
  const KnownBits known_;
  std::vector<Value> machine_values_, containing_words_;  // by register of the operation view
  std::vector<Derivation> derivations_;
  std::map<std::pair<std::string_view, Operand>, Made> made_;

  u32 block_ = 0;
  std::vector<Instruction> code_;
  Instruction current_;
  bool is_scalar_ = false;
  bool is_copying_ = false;
  u32 barriers_ = 0;               // seen so far
  std::vector<size_t> own_steps_;  // places in code_ of the steps that serve the current instruction alone
  std::optional<size_t> main_step_;
  Derivation last_derivation_;
};

// Each returns whether it had a rule for the current instruction.
bool select_integer(Selector& s);
bool select_logic(Selector& s);
bool select_division(Selector& s);
bool select_float(Selector& s);
bool select_memory(Selector& s);
bool select_tensor(Selector& s);

// Waits for earlier stores to be seen.
void release_fence(Selector& s, bool beyond_block);
// An integer input, extended to a word if it is narrower.
Value extended(Selector& s, size_t i);
// Two 16-bit inputs in one word.
Value pack_halves(Selector& s, size_t first);
// A float operand, with any negation or absolute value folded in.
Operand float_operand(Selector& s, size_t i, ptx::Type type);

}  // namespace warpsim::ir
