// The form in which the passes see a function. docs/lowering.md explains the vocabulary.
//
// It holds both views of program.h at once. An instruction has an operation, which computes on rows and flags, or a
// machine step, which names the card's registers, or both. The two kinds of register never mix, so folding something
// out of the machine view cannot change a value.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "isa/lower/mnemonic.h"
#include "isa/lower/program.h"
#include "isa/lower/sass.h"

namespace warpsim::ir {

using Reg = u32;
constexpr u32 kNone = ~0U;

enum class RegisterFile : u8 {
  row,   // one plane of a PTX register
  flag,  // a PTX predicate
  general,
  predicate,
  uniform,
  uniform_predicate,
};

constexpr bool is_machine(RegisterFile file) { return file >= RegisterFile::general; }
constexpr bool is_uniform(RegisterFile file) { return file >= RegisterFile::uniform; }

// A 32-bit word or a predicate.
struct Value {
  enum class Kind : u8 {
    undefined,
    reg,              // index, perhaps negated
    truth,            // true, or false if negated
    immediate,        // index holds the bits
    shared_address,   // likewise, but the card must build it from the block's window
    parameter,        // as in Constant
    special,          // as in Constant
    module_variable,  // as in Constant
    constant_word,    // as in Constant
  };
  Kind kind = Kind::undefined;
  bool negated = false;
  u8 plane = 0;
  u32 index = 0;
  s64 offset = 0;

  static Value reg(Reg reg) { return {.kind = Kind::reg, .index = reg}; }
  static Value truth(bool holds) { return {.kind = Kind::truth, .negated = !holds}; }
  static Value immediate(u32 bits) { return {.kind = Kind::immediate, .index = bits}; }

  bool is_defined() const { return kind != Kind::undefined; }
  bool is_reg() const { return kind == Kind::reg; }
  bool is_immediate() const { return kind == Kind::immediate; }
  bool is(u32 bits) const { return is_immediate() && index == bits; }
  bool is_true() const { return kind == Kind::truth && !negated; }
  bool is_false() const { return kind == Kind::truth && negated; }
  bool in_constant_bank() const { return kind >= Kind::parameter; }
  Value negated_if(bool negate) const {
    Value value = *this;
    value.negated = is_defined() && negated != negate;
    return value;
  }
  Value operator!() const { return negated_if(true); }
  auto operator<=>(const Value&) const = default;
};

struct Result {
  Reg reg = kNone;
  Value prior;  // what the lanes that a guard turns off are left with; outside SSA form, undefined or `reg` itself
};

// One machine instruction, apart from its operands.
struct MachineStep {
  Sass opcode = Sass::nop;
  OpClass op_class = OpClass::alu;
  OpDetail detail;
  Value guard = Value::truth(true);
  bool pinned = false;          // needed even if nothing reads what it writes
  bool rematerialised = false;  // cheap enough that ptxas repeats it rather than keep its result through a loop
};

struct Instruction {
  const KnownMnemonic* mnemonic = nullptr;  // null if there is only a step
  Op op{.action = Action::nothing};         // run, action, access, flags, offset and a call's target
  OpClass op_class = OpClass::none;         // as decoded
  OpDetail detail;
  Value guard = Value::truth(true);
  // The operation's operands come first, in the order of Decoded, and then the step's.
  std::vector<Result> results;
  std::vector<Value> inputs;
  u16 op_results = 0;
  u16 op_inputs = 0;
  u32 shuffles_before = 0;  // in its block, before any scheduling
  std::optional<MachineStep> step;
  Origin origin;
  std::vector<Origin> merged;  // of a merged access: every part's origin

  Kind kind() const { return mnemonic != nullptr ? mnemonic->kind : Kind::other; }
  bool is(Kind wanted, u32 bits) const { return kind() == wanted && mnemonic->bits() == bits; }
  bool is_guarded() const { return !guard.is_true(); }
  bool is_shuffle() const { return mnemonic != nullptr && mnemonic->is(ptx::Opcode::shfl); }
  bool is_branch() const { return op.action == Action::branch || op.action == Action::indexed_branch; }
  bool leaves() const { return op.action == Action::ret || op.action == Action::exit || op.action == Action::trap; }
  // Its operation depends on its inputs alone, and does nothing but write its results.
  bool is_pure() const;
  bool is_empty() const { return mnemonic == nullptr && !step; }
  Value result(size_t i) const { return Value::reg(results[i].reg); }

  // Whether its first two inputs are an address, to which Op::offset is added.
  bool has_address() const;

  // Takes the operation of `other`, which has the same results.
  void replace_operation(const Instruction& other);
  void drop_operation();
  void drop_step();
};

// In SSA form: `reg` takes the input of whichever predecessor the lanes came from.
struct Phi {
  Reg reg = kNone;
  std::vector<Value> inputs;  // one for each predecessor
};

// With no successor it ends in ret, exit or trap. With one it has no branch. With more it ends in a guarded branch to
// the first of two, or in an indexed branch. A guarded ret, exit or trap may stand anywhere.
struct BasicBlock {
  std::vector<Phi> phis;
  std::vector<Instruction> code;
  std::vector<u32> successors;
  std::vector<u32> predecessors;  // each once
  double place = 0;               // tidy() orders the blocks by this
  u32 written_size = 0;           // see measure_blocks()
  bool no_unroll = false;
  bool divergent = false;  // the lanes of a warp may disagree at its branch
  Origin origin;           // of its end

  bool branches() const { return successors.size() > 1; }
  bool may_shuffle() const {
    return std::ranges::any_of(
        code, [](const Instruction& each) { return each.is_shuffle() || each.op.action == Action::call; });
  }
  // Where code goes that is to run last.
  std::vector<Instruction>::iterator body_end() { return code.end() - (branches() ? 1 : 0); }
};

// Blocks stand in the order of the program. The first is the entry, and has no predecessor.
struct Routine {
  explicit Routine(Mnemonics& known) : mnemonics(&known) {}

  Mnemonics* mnemonics;
  std::vector<BasicBlock> blocks;
  std::vector<RegisterFile> files;  // by register
  bool is_kernel = false;
  bool has_divided_shuffles = true;   // only part of a warp may come to some
  bool may_reorder_shuffles = false;  // no lanes can meet at shuffles in two different blocks
  u32 parameter_bytes = 0;            // the kernel's
  u32 frame_words = 0;                // of its local variables

  Reg add_register(RegisterFile file) {
    files.push_back(file);
    return static_cast<Reg>(files.size() - 1);
  }
  // A block that tidy() will move to `place`.
  u32 add_block(double place);
  u32 registers() const { return static_cast<u32>(files.size()); }

  // An operation that no one wrote. `shape` is as for Mnemonics::prototype.
  Instruction make(std::string_view mnemonic, std::string_view shape, const std::vector<Reg>& results,
                   const std::vector<Value>& inputs, const Origin& origin) const;
  // In whichever view `to` belongs.
  Instruction make_copy(Reg to, Value from, const Origin& origin) const;
};

Instruction make_branch(const Origin& origin);
Instruction make_step(const MachineStep& step, const std::vector<Reg>& writes, std::vector<Value> reads,
                      const Origin& origin);

// Visits every value that the instruction reads, in both views.
template <class AnyInstruction, class Visit>
void for_each_use(AnyInstruction& instruction, Visit visit) {
  for (auto& input : instruction.inputs) visit(input);
  for (auto& result : instruction.results) visit(result.prior);
  visit(instruction.guard);
  if (instruction.step) visit(instruction.step->guard);
}

template <class Visit>
void for_each_read(const Instruction& instruction, Visit visit) {
  for_each_use(instruction, [&](const Value& value) {
    if (value.is_reg()) visit(value.index);
  });
}

void remove_empty(BasicBlock& block);

// Where each register is written and how often it is read, in SSA form. Adding an instruction invalidates it.
class Definitions {
 public:
  explicit Definitions(Routine& routine);

  // Null for a constant, a phi, or the result of a guarded instruction.
  Instruction* of(const Value& value) const;
  Instruction* of(const Value& value, Kind kind) const;
  // The instruction whose two results are these.
  Instruction* of_pair(const Value& low, const Value& high) const;
  u32 block_of(Reg reg) const { return blocks_[reg]; }
  u32 uses(const Value& value) const { return uses_[value.index]; }

 private:
  std::vector<Instruction*> writers_;
  std::vector<u32> blocks_;
  std::vector<u32> uses_;
};

}  // namespace warpsim::ir
