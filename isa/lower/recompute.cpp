// Short of registers, ptxas loads a parameter, or converts it, again wherever it is needed.
#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "isa/lower/architecture.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

std::span<const Result> step_results(const Instruction& instruction) {
  return std::span(instruction.results).subspan(instruction.op_results);
}
std::span<const Value> step_inputs(const Instruction& instruction) {
  return std::span(instruction.inputs).subspan(instruction.op_inputs);
}

// One quick step that reads no register of a thread's own.
bool is_cheap(const Routine& routine, const Instruction& instruction) {
  if (!instruction.step || instruction.step->pinned || instruction.step->guard.is_reg() || !instruction.is_pure())
    return false;
  const Sass opcode = instruction.step->opcode;
  return (opcode == Sass::ldc || opcode == Sass::i2fp) &&
         std::ranges::all_of(step_inputs(instruction), [&](const Value& input) {
           return !input.is_reg() || routine.files[input.index] == RegisterFile::uniform;
         });
}

class Recomputer {
 public:
  explicit Recomputer(Routine& routine) : routine_(routine), recipe_of_(routine.registers(), kNone) {
    std::vector<u32> writes(routine.registers());
    for (const BasicBlock& block : routine.blocks) {
      for (const Instruction& instruction : block.code) {
        for (const Result& result : instruction.results) ++writes[result.reg];
      }
    }
    const auto is_written_once = [&](const Result& result) { return writes[result.reg] == 1; };
    for (const BasicBlock& block : routine.blocks) {
      for (const Instruction& instruction : block.code) {
        if (!is_cheap(routine, instruction) || !std::ranges::all_of(step_results(instruction), is_written_once))
          continue;
        for (const Result& result : step_results(instruction))
          recipe_of_[result.reg] = static_cast<u32>(recipes_.size());
        recipes_.push_back(instruction);
        recipes_.back().drop_operation();
      }
    }
  }

  void run() {
    for (BasicBlock& block : routine_.blocks) {
      std::vector<Instruction> code;
      copies_.clear();
      for (Instruction& instruction : block.code) {
        const std::span<const Result> results = step_results(instruction);
        if (!results.empty() && is_recomputed(results.front().reg)) instruction.drop_step();
        std::vector<Reg> reads;
        for_each_read(instruction, [&](Reg reg) { reads.push_back(reg); });
        for_each_use(instruction, [&](Value& value) {
          if (value.is_reg() && is_recomputed(value.index)) value.index = copy_of(value.index, reads, code);
        });
        if (!instruction.is_empty()) code.push_back(std::move(instruction));
      }
      block.code = std::move(code);
    }
  }

 private:
  bool is_recomputed(Reg reg) const { return reg < recipe_of_.size() && recipe_of_[reg] != kNone; }

  // The first use in a block adds the step to `code`. A lone word of a parameter can come by the uniform datapath.
  Reg copy_of(Reg reg, const std::vector<Reg>& read_with_it, std::vector<Instruction>& code) {
    if (copies_.contains(reg)) return copies_[reg];
    Instruction& step = code.emplace_back(recipes_[recipe_of_[reg]]);
    const auto is_partner = [&](Reg other) {
      return other != reg && is_recomputed(other) && recipe_of_[other] == recipe_of_[reg];
    };
    const bool is_uniform = step.step->opcode == Sass::ldc && std::ranges::none_of(read_with_it, is_partner);
    if (is_uniform) {
      step.step->opcode = architecture_of(routine_.mnemonics->target().compute_capability).uniform_load;
      step.step->op_class = OpClass::uniform;
    }
    for (Result& result : step.results) {
      const Reg copy = routine_.add_register(is_uniform ? RegisterFile::uniform : RegisterFile::general);
      copies_[std::exchange(result.reg, copy)] = copy;
    }
    return copies_[reg];
  }

  Routine& routine_;
  std::vector<Instruction> recipes_;
  std::vector<u32> recipe_of_;  // by register, or kNone
  std::map<Reg, Reg> copies_;   // in the current block
};

}  // namespace

void recompute_cheap_values(Routine& routine) { Recomputer(routine).run(); }

}  // namespace warpsim::ir
