#include "isa/lower/uniformity.h"

#include <algorithm>

#include "isa/lower/graph.h"

namespace warpsim::ir {
namespace {

bool runs_on_uniform_datapath(const Instruction& instruction) {
  const KnownMnemonic& name = *instruction.mnemonic;
  if (instruction.is_guarded() || (is_float(name.source) && name.kind != Kind::move)) return false;
  if (name.kind == Kind::min || name.kind == Kind::max) return false;
  return name.kind != Kind::other || name.is_any({Opcode::bfe, Opcode::prmt, Opcode::createpolicy});
}

class Analysis {
 public:
  explicit Analysis(Routine& routine)
      : routine_(routine),
        meeting_points_(find_meeting_points(routine)),
        uniformities_(routine.registers()),
        divided_(routine.blocks.size()),
        joins_(routine.blocks.size()),
        walked_to_(routine.blocks.size(), kNone - 1) {}

  std::vector<Uniformity> run() {
    for (BasicBlock& block : routine_.blocks) {
      block.divergent = false;
      for (const Instruction& instruction : block.code) keep_address_general(instruction);
    }
    const Dominators dominators(routine_);
    for (changed_ = true; changed_;) {
      changed_ = false;
      for (const u32 b : dominators.forward_order()) visit(b);
    }
    routine_.has_divided_shuffles = false;
    for (u32 b = 0; b < routine_.blocks.size(); ++b)
      routine_.has_divided_shuffles |= divided_[b] && routine_.blocks[b].may_shuffle();
    return std::move(uniformities_);
  }

 private:
  Uniformity uniformity_of(const Value& value) const {
    return value.is_reg() ? uniformities_[value.index] : Uniformity::scalar;
  }

  void raise(Reg reg, Uniformity uniformity) {
    changed_ |= uniformity > uniformities_[reg];
    uniformities_[reg] = std::max(uniformities_[reg], uniformity);
  }

  // A 64-bit address must be in general registers, so ptxas works it out there.
  void keep_address_general(const Instruction& instruction) {
    const ptx::Space space = instruction.op.access.space;
    if (!instruction.has_address() || (space != ptx::Space::global && space != ptx::Space::generic)) return;
    if (instruction.inputs[0].is_reg() && instruction.inputs[1].is_reg()) {
      raise(instruction.inputs[0].index, Uniformity::uniform);
      raise(instruction.inputs[1].index, Uniformity::uniform);
    }
  }

  Uniformity uniformity_of(const Instruction& instruction) const {
    const Op& op = instruction.op;
    Uniformity uniformity = Uniformity::scalar;
    for_each_use(instruction, [&](const Value& value) { uniformity = std::max(uniformity, uniformity_of(value)); });
    if (op.action == Action::read_special) {
      return is_warp_uniform(static_cast<ptx::Special>(op.flags)) ? Uniformity::scalar : Uniformity::varying;
    }
    if (instruction.is_pure())
      return runs_on_uniform_datapath(instruction) ? uniformity : std::max(uniformity, Uniformity::uniform);
    const KnownMnemonic& name = *instruction.mnemonic;
    const bool broadcasts = name.is(Opcode::shfl) && name.has(Modifier::idx) &&
                            uniformity_of(instruction.inputs[1]) != Uniformity::varying &&
                            instruction.inputs[2].is(kWarpSize - 1);
    if (!instruction.is_guarded() && (broadcasts || name.is_any({Opcode::vote, Opcode::redux})))
      return name.type == ptx::Type::pred ? Uniformity::uniform : Uniformity::scalar;
    const bool reads_memory =
        op.action == Action::load || (op.action == Action::mbarrier && name.has(Modifier::try_wait));
    return reads_memory && op.access.space != ptx::Space::local ? std::max(uniformity, Uniformity::uniform)
                                                                : Uniformity::varying;
  }

  void visit(u32 b) {
    BasicBlock& block = routine_.blocks[b];
    // Uniform registers belong to the whole warp, so a part of it may not write them.
    const Uniformity least = divided_[b] ? Uniformity::uniform : Uniformity::scalar;
    for (const Phi& phi : block.phis) {
      raise(phi.reg, divided_[b] || joins_[b] ? Uniformity::varying : Uniformity::scalar);
      for (const Value& input : phi.inputs) raise(phi.reg, uniformity_of(input));
    }
    for (const Instruction& instruction : block.code) {
      if (instruction.results.empty()) continue;
      const Uniformity uniformity = std::max(least, uniformity_of(instruction));
      for (const Result& result : instruction.results) raise(result.reg, uniformity);
    }
    if (block.divergent || !block.branches()) return;
    for_each_use(block.code.back(),
                 [&](const Value& value) { block.divergent |= uniformity_of(value) == Uniformity::varying; });
    if (block.divergent) divide(b);
  }

  // Marks the blocks between a divergent branch and its meeting point, which only part of a warp may run.
  void divide(u32 branch) {
    changed_ = true;
    const u32 meeting = meeting_points_[branch];
    if (meeting != kNone) joins_[meeting] = true;
    if (meeting != kNone && divided_[branch]) return;  // it lies within a stretch that has been walked
    for (std::vector<u32> work = routine_.blocks[branch].successors; !work.empty();) {
      const u32 b = work.back();
      work.pop_back();
      if (b == meeting || walked_to_[b] == meeting) continue;
      walked_to_[b] = meeting;
      divided_[b] = true;
      work.insert(work.end(), routine_.blocks[b].successors.begin(), routine_.blocks[b].successors.end());
    }
  }

  Routine& routine_;
  const std::vector<u32> meeting_points_;
  std::vector<Uniformity> uniformities_;
  std::vector<bool> divided_;   // by block: only part of a warp may be running it
  std::vector<bool> joins_;     // by block: the parts meet there
  std::vector<u32> walked_to_;  // by block: the meeting point of the last walk through it
  bool changed_ = false;
};

}  // namespace

std::vector<Uniformity> find_uniformity(Routine& routine) {
  std::vector<Uniformity> uniformities = Analysis(routine).run();
  // A function may be called by part of a warp.
  if (!routine.is_kernel) std::ranges::replace(uniformities, Uniformity::scalar, Uniformity::uniform);
  return uniformities;
}

}  // namespace warpsim::ir
