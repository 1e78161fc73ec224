#include "frontend/diagnosis/program_edit.h"

#include <algorithm>

namespace warpsim {
namespace {

// For each machine register whose last writer was dropped, that writer's inputs: they are waited for in its place.
class StandIns {
 public:
  std::vector<u16> resolve(const std::vector<u16>& reads) const {
    constexpr size_t kMost = 8;
    std::vector<u16> resolved;
    for (const u16 read : reads) {
      const auto found = stand_ins_.find(read);
      if (found == stand_ins_.end()) {
        resolved.push_back(read);
        continue;
      }
      for (const u16 other : found->second) {
        if (resolved.size() < kMost && std::ranges::count(resolved, other) == 0) resolved.push_back(other);
      }
    }
    return resolved;
  }

  void note(const MachineInstruction& instruction, bool dropped) {
    for (const u16 written : instruction.writes) {
      // Once overwritten, a register no longer holds the input, and waiting for it would be a false dependence.
      if (!dropped) {
        for (auto& [name, others] : stand_ins_) std::erase(others, written);
      }
      if (dropped && !instruction.reads.empty()) {
        stand_ins_[written] = instruction.reads;
      } else {
        stand_ins_.erase(written);
      }
    }
  }

 private:
  std::map<u16, std::vector<u16>> stand_ins_;
};

}  // namespace

ProgramEdit::ProgramEdit(const Program& original)
    : program_(std::make_shared<Program>(original)), roles_(roles_of(original)), dropped_(roles_.size()) {}

void ProgramEdit::drop(Role role) {
  for (size_t pc = 0; pc < roles_.size(); ++pc) dropped_[pc] = dropped_[pc] || roles_[pc] == role;
}

void ProgramEdit::thin(const std::function<bool(const MachineInstruction&)>& chosen, double kept) {
  double owed = 0.5;
  for (size_t pc = 0; pc < roles_.size(); ++pc) {
    if (!chosen(program_->machine[pc])) continue;
    owed += kept;
    dropped_[pc] = owed < 1;
    if (owed >= 1) owed -= 1;
  }
}

// Of each division's many instructions, two stay: the reciprocal (MUFU), and the one that delivers the result.
void ProgramEdit::shorten_divisions() {
  for (size_t pc = 0; pc < roles_.size(); ++pc) {
    if (roles_[pc] == Role::division) dropped_[pc] = program_->machine[pc].name != "MUFU";
  }
  const std::vector<Op>& ops = program_->ops;
  for (size_t i = 0; i + 1 < ops.size(); ++i) {
    const u32 pc = ops[i].machine;
    if (pc != ops[i + 1].machine && ops[i].origin == program_->machine[pc].origin) dropped_[pc] = false;
  }
}

void ProgramEdit::drop_epilogue() {
  for (size_t pc = epilogue_start(*program_); pc < roles_.size(); ++pc) {
    dropped_[pc] = program_->machine[pc].op_class <= OpClass::uniform || roles_[pc] == Role::global_access ||
                   roles_[pc] == Role::shared_access;
  }
}

void ProgramEdit::reclassify(OpClass from, OpClass to) {
  for (MachineInstruction& instruction : program_->machine) {
    if (instruction.op_class == from) instruction.op_class = to;
  }
}

void ProgramEdit::reclassify(Role role, OpClass to) {
  for (size_t pc = 0; pc < roles_.size(); ++pc) {
    if (roles_[pc] == role) program_->machine[pc].op_class = to;
  }
}

void ProgramEdit::cap_registers(u32 most) { program_->registers = std::min(program_->registers, most); }

std::shared_ptr<const Program> ProgramEdit::finish() {
  std::vector<MachineInstruction> kept;
  std::vector<u32> new_pc;
  StandIns stand_ins;
  for (size_t pc = 0; pc < dropped_.size(); ++pc) {
    MachineInstruction& instruction = program_->machine[pc];
    new_pc.push_back(static_cast<u32>(kept.size()));
    instruction.reads = stand_ins.resolve(instruction.reads);
    stand_ins.note(instruction, dropped_[pc]);
    if (!dropped_[pc]) kept.push_back(std::move(instruction));
  }
  new_pc.push_back(static_cast<u32>(kept.size()));
  for (Op& op : program_->ops) op.machine = new_pc[op.machine];
  program_->machine = std::move(kept);
  return std::move(program_);
}

}  // namespace warpsim
