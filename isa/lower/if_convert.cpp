#include <algorithm>

#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// The most machine instructions on one side, as measured on ptxas 13. It goes further to get a global load started.
constexpr u32 kLongestUniform = 6;
constexpr u32 kLongestDivergent = 8;
constexpr u32 kLongestWithGlobalLoad = 20;

bool can_be_guarded(const Instruction& instruction) {
  if (instruction.is_guarded() || (instruction.step && instruction.step->op_class == OpClass::branch)) return false;
  const Op& op = instruction.op;
  if (op.action == Action::load || op.action == Action::store) return !op.access.ordered;
  return instruction.is_pure() || op.action == Action::copy_async;
}

// ptxas decides before it adds copies and the steps that scale a special function's operand and result, and before it
// joins a minimum with an add or another.
u32 steps_counted(const Instruction& instruction) {
  if (!instruction.step || instruction.step->op_class == OpClass::uniform) return 0;
  const Sass opcode = instruction.step->opcode;
  if (opcode == Sass::viaddmnmx || opcode == Sass::vimnmx3) return 2;
  const bool is_added = opcode == Sass::mov || opcode == Sass::fmul || opcode == Sass::fsetp || opcode == Sass::mufu;
  return instruction.mnemonic != nullptr || !is_added ? 1 : 0;
}

class Converter {
 public:
  explicit Converter(Routine& routine) : routine_(routine), liveness_(routine) {}

  void run() {
    for (BasicBlock& block : routine_.blocks) {
      if (block.branches() && block.code.back().op.action == Action::branch) convert(block);
    }
  }

 private:
  // Where the block leads, if it is a side that only this branch enters; otherwise the block itself.
  u32 end_of(u32 side) const {
    const BasicBlock& block = routine_.blocks[side];
    return block.predecessors.size() == 1 && block.successors.size() == 1 ? block.successors[0] : side;
  }

  bool is_convertible(u32 side, const BasicBlock& from) const {
    const Instruction& branch = from.code.back();
    u32 steps = 0, most = from.divergent ? kLongestDivergent : kLongestUniform;
    for (const Instruction& instruction : routine_.blocks[side].code) {
      if (!can_be_guarded(instruction)) return false;
      for (const Result& result : instruction.results) {
        if (result.reg == branch.guard.index || (branch.step->guard.is_reg() && result.reg == branch.step->guard.index))
          return false;
      }
      steps += steps_counted(instruction);
      if (instruction.op.action == Action::load && instruction.op.access.space == ptx::Space::global)
        most = kLongestWithGlobalLoad;
    }
    return steps <= most;
  }

  // `others` is the block that the lanes left out are waiting to enter.
  void absorb(BasicBlock& block, u32 side, const Instruction& branch, bool is_taken, u32 others) {
    for (Instruction& instruction : routine_.blocks[side].code) {
      if (instruction.mnemonic != nullptr) instruction.guard = branch.guard.negated_if(!is_taken);
      if (instruction.step && !instruction.step->guard.is_reg()) instruction.step->guard = branch.step->guard;
      for (Result& result : instruction.results) {
        if (std::ranges::binary_search(liveness_.in[others], result.reg)) result.prior = Value::reg(result.reg);
      }
      block.code.push_back(std::move(instruction));
    }
    routine_.blocks[side].code.clear();
  }

  void convert(BasicBlock& block) {
    const u32 taken = block.successors[0], other = block.successors[1];
    const u32 join = end_of(other) == taken ? taken : end_of(taken);
    if (join != other && join != end_of(other)) return;
    if ((taken != join && !is_convertible(taken, block)) || (other != join && !is_convertible(other, block))) return;
    const Instruction branch = std::move(block.code.back());
    block.code.pop_back();
    if (other != join) absorb(block, other, branch, false, taken);
    if (taken != join) absorb(block, taken, branch, true, join);
    block.successors = {join};
    block.divergent = false;
  }

  Routine& routine_;
  const Liveness liveness_;
};

}  // namespace

void if_convert(Routine& routine) {
  Converter(routine).run();
  tidy(routine);
}

}  // namespace warpsim::ir
