// Cytron and others, "Efficiently Computing Static Single Assignment Form", with phis only where a register is live.
#include <algorithm>
#include <utility>

#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

Edges dominance_frontiers(const Routine& routine, const Dominators& dominators) {
  Edges frontiers(routine.blocks.size());
  for (u32 join = 0; join < routine.blocks.size(); ++join) {
    for (u32 block : routine.blocks[join].predecessors) {
      for (; block != dominators.parent(join); block = dominators.parent(block)) {
        if (!frontiers[block].empty() && frontiers[block].back() == join) break;
        frontiers[block].push_back(join);
      }
    }
  }
  return frontiers;
}

void place_phis(Routine& routine, const Dominators& dominators) {
  const Liveness liveness(routine);
  const Edges frontiers = dominance_frontiers(routine, dominators);
  Edges writers(routine.registers());
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    for (const Instruction& instruction : routine.blocks[b].code) {
      for (const Result& result : instruction.results) writers[result.reg].push_back(b);
    }
  }
  for (Reg reg = 0; reg < routine.registers(); ++reg) {
    for (ShortList<u32>& work = writers[reg]; !work.empty();) {
      const u32 writer = work.back();
      work.pop_back();
      for (const u32 join : frontiers[writer]) {
        BasicBlock& block = routine.blocks[join];
        if (!block.phis.empty() && block.phis.back().reg == reg) continue;
        if (!std::ranges::binary_search(liveness.in[join], reg)) continue;
        block.phis.push_back({reg, std::vector(block.predecessors.size(), Value::reg(reg))});
        work.push_back(join);
      }
    }
  }
}

// Blocks must come in the dominator tree's order.
class Renamer {
 public:
  Renamer(Routine& routine, const Dominators& dominators)
      : routine_(routine),
        dominators_(dominators),
        old_files_(std::exchange(routine.files, {})),
        versions_(old_files_.size()) {}

  void rename(u32 b) {
    block_ = b;
    BasicBlock& block = routine_.blocks[b];
    for (Phi& phi : block.phis) write(phi.reg);
    for (Instruction& instruction : block.code) {
      for (Value& input : instruction.inputs) read_defined(input);
      read_defined(instruction.guard);
      for (Result& result : instruction.results) read(result.prior);
      for (Result& result : instruction.results) write(result.reg);
    }
    std::vector<u32> successors = block.successors;
    std::ranges::sort(successors);
    successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
    for (const u32 successor : successors) {
      BasicBlock& next = routine_.blocks[successor];
      const auto edge = std::ranges::lower_bound(next.predecessors, b) - next.predecessors.begin();
      for (Phi& phi : next.phis) read(phi.inputs[edge]);
    }
  }

 private:
  struct Version {
    u32 block;
    Reg reg;
  };

  void write(Reg& reg) {
    const Reg fresh = routine_.add_register(old_files_[reg]);
    versions_[reg].push_back({block_, fresh});
    reg = fresh;
  }

  void read(Value& value) {
    if (!value.is_reg()) return;
    std::vector<Version>& versions = versions_[value.index];
    while (!versions.empty() && !dominators_.dominates(versions.back().block, block_)) versions.pop_back();
    value = versions.empty() ? Value{} : Value::reg(versions.back().reg).negated_if(value.negated);
  }

  // What was never written reads as zero.
  void read_defined(Value& value) {
    const Value old = value;
    read(value);
    if (!old.is_reg() || value.is_defined()) return;
    value = old_files_[old.index] == RegisterFile::flag ? Value::truth(old.negated) : Value::immediate(0);
  }

  Routine& routine_;
  const Dominators& dominators_;
  std::vector<RegisterFile> old_files_;
  std::vector<std::vector<Version>> versions_;
  u32 block_ = 0;
};

}  // namespace

void enter_ssa(Routine& routine) {
  const Dominators dominators(routine);
  place_phis(routine, dominators);
  Renamer renamer(routine, dominators);
  for (const u32 block : dominators.tree_order()) renamer.rename(block);
}

}  // namespace warpsim::ir
