#include "isa/lower/emit.h"

#include <algorithm>

#include "isa/lower/graph.h"

namespace warpsim::ir {
namespace {

// Beyond this, numbers wrap around, which costs only a rare false dependence.
constexpr u32 kMostMachineRegisters = 1024;

// Whether steps that come after the op may be counted as its own.
bool never_waits(const Op& op) {
  switch (op.action) {
    case Action::compute:
    case Action::nothing:
    case Action::read_special: return true;
    case Action::load:
    case Action::store: return !op.access.ordered;
    default: return false;
  }
}

}  // namespace

class Emitter::RoutineEmitter {
 public:
  RoutineEmitter(Emitter& emitter, const Routine& routine)
      : emitter_(emitter), program_(emitter.program_), routine_(routine), allocation_(routine) {}

  void run(LinkedFunction& function) {
    function.entry = static_cast<u32>(program_.ops.size());
    function.rows = allocation_.rows;
    function.predicates = allocation_.flags + 1;
    program_.machine_registers =
        std::max(program_.machine_registers, std::min(allocation_.machine, kMostMachineRegisters));
    for (u32 b = 0; b < routine_.blocks.size(); ++b) emit_block(b);
    resolve_branches();
  }

 private:
  struct Branch {
    size_t op;
    u32 block;
    u32 target;
  };

  // A branch to the next block is turned round, and a jump is added wherever the lanes cannot just fall through.
  void emit_block(u32 b) {
    const BasicBlock& block = routine_.blocks[b];
    starts_.push_back(static_cast<u32>(program_.ops.size()));
    for (const Instruction& instruction : block.code) emit(instruction);
    if (block.successors.empty()) return;
    u32 next = block.successors.back();
    if (block.branches()) {
      Op& branch = program_.ops.back();
      u32 target = block.successors[0];
      if (branch.action == Action::branch && target == b + 1) {
        branch.guard.bits ^= 1U;
        std::swap(target, next);
      }
      branches_.push_back({program_.ops.size() - 1, b, target});
      if (branch.action == Action::indexed_branch) return;
    }
    if (next == b + 1) return;
    Instruction jump = make_branch(block.origin);
    jump.step = {Sass::bra, OpClass::branch};
    emit(jump);
    branches_.push_back({program_.ops.size() - 1, b, next});
  }

  void resolve_branches() {
    const std::vector<u32> meeting_points = find_meeting_points(routine_);
    const std::vector<std::vector<u32>> in_loops = find_meetings_in_loops(routine_, meeting_points);
    const auto start_of = [&](u32 block) { return block == kNone ? kNoReconvergence : starts_[block]; };
    for (const auto& [index, block, target] : branches_) {
      Op& op = program_.ops[index];
      op.reconverge = start_of(meeting_points[block]);
      if (!in_loops[block].empty()) {
        std::ranges::transform(in_loops[block], std::back_inserter(program_.nested_joins.emplace_back()), start_of);
        op.flags = static_cast<u32>(program_.nested_joins.size());
      }
      op.target = starts_[target];
      if (op.action != Action::indexed_branch) continue;
      op.target = static_cast<u32>(program_.jump_tables.size());
      std::vector<u32>& table = program_.jump_tables.emplace_back();
      for (const u32 successor : routine_.blocks[block].successors) table.push_back(starts_[successor]);
    }
  }

  // A step with no operation is counted with the op before it if it may be, so that it costs the executor nothing.
  void emit(const Instruction& instruction) {
    const u32 origin = emitter_.origin_of(instruction);
    const bool has_owner = program_.ops.size() > starts_.back() && never_waits(program_.ops.back());
    if (instruction.mnemonic != nullptr || instruction.op.action != Action::nothing || !has_owner)
      emit_op(instruction, origin);
    if (instruction.step) emit_step(instruction, origin);
  }

  bool is_predicate(const Value& value) const {
    return value.kind == Value::Kind::truth || (value.is_reg() && routine_.files[value.index] == RegisterFile::flag);
  }

  Slot slot_of(const Value& value) {
    if (is_predicate(value))
      return Slot::predicate(value.is_reg() ? allocation_.numbers[value.index] + 1 : 0, value.negated);
    return value.is_reg() ? Slot::row(allocation_.numbers[value.index]) : emitter_.constant(value);
  }

  void emit_op(const Instruction& instruction, u32 origin) {
    Op op = instruction.op;
    op.results = instruction.op_results;
    op.inputs = instruction.op_inputs;
    op.guard = slot_of(instruction.guard);
    op.machine = static_cast<u32>(program_.machine.size());
    op.origin = origin;
    op.mnemonic = emitter_.index_of(instruction.mnemonic);
    emitter_.first_slots_.push_back(emitter_.slots_.size());
    for (u32 i = 0; i < u32{op.results} + op.inputs; ++i) {
      const Value value = i < op.results ? instruction.result(i) : instruction.inputs[i - op.results];
      if (i < 64 && is_predicate(value)) op.predicate_operands |= u64{1} << i;
      emitter_.slots_.push_back(slot_of(value));
    }
    program_.ops.push_back(op);
  }

  u16 number_of(Reg reg) const { return static_cast<u16>(allocation_.numbers[reg] % kMostMachineRegisters); }

  void emit_step(const Instruction& instruction, u32 origin) {
    const MachineStep& step = *instruction.step;
    MachineInstruction machine{
        .op_class = step.op_class, .name = name_of(step.opcode), .detail = step.detail, .origin = origin};
    machine.is_far_load = is_far_load(step.opcode);
    // A warpgroup's accumulators are waited for by group, not by register.
    for (size_t i = instruction.op_results;
         i < instruction.results.size() && instruction.op.action != Action::warpgroup_mma; ++i) {
      machine.writes.push_back(number_of(instruction.results[i].reg));
    }
    for (size_t i = instruction.op_inputs; i < instruction.inputs.size(); ++i) {
      if (!instruction.inputs[i].is_reg()) continue;
      const Reg reg = instruction.inputs[i].index;
      if (routine_.files[reg] == RegisterFile::general && machine.reads.size() < 32)
        machine.general_reads |= 1U << machine.reads.size();
      machine.reads.push_back(number_of(reg));
    }
    if (step.guard.is_reg()) machine.guard = number_of(step.guard.index);
    program_.machine.push_back(std::move(machine));
  }

  Emitter& emitter_;
  Program& program_;
  const Routine& routine_;
  const Allocation allocation_;
  std::vector<u32> starts_;  // by block: its first op
  std::vector<Branch> branches_;
};

void Emitter::emit(const Routine& routine, LinkedFunction& function) { RoutineEmitter(*this, routine).run(function); }

void Emitter::finish() {
  program_.slots = std::make_shared<const std::vector<Slot>>(std::move(slots_));
  for (size_t i = 0; i < program_.ops.size(); ++i) program_.ops[i].operands = program_.slots->data() + first_slots_[i];
  program_.ops.push_back({.action = Action::trap, .machine = static_cast<u32>(program_.machine.size())});
}

Slot Emitter::constant(const Value& value) {
  Constant constant{.plane = value.plane, .index = value.index, .value = value.offset};
  switch (value.kind) {
    case Value::Kind::parameter: constant.kind = Constant::Kind::parameter; break;
    case Value::Kind::special: constant.kind = Constant::Kind::special; break;
    case Value::Kind::module_variable: constant.kind = Constant::Kind::module_variable; break;
    case Value::Kind::constant_word: constant.kind = Constant::Kind::constant_word; break;
    default: constant = {.value = value.index};
  }
  const auto [place, is_new] = constants_.try_emplace(constant, static_cast<u32>(program_.constants.size()));
  if (is_new) program_.constants.push_back(constant);
  return Slot::constant(place->second);
}

// Mnemonic 0 is that of the ops which have none.
u32 Emitter::index_of(const KnownMnemonic* mnemonic) {
  if (mnemonic == nullptr) return 0;
  const auto [entry, is_new] = mnemonics_.try_emplace(mnemonic, static_cast<u32>(program_.mnemonics.size()));
  if (is_new) program_.mnemonics.push_back(static_cast<const ptx::Mnemonic&>(*mnemonic));
  return entry->second;
}

u32 Emitter::origin_of(const Instruction& instruction) {
  std::vector<Origin>& origins = program_.origins;
  const auto next = static_cast<u32>(origins.size());
  if (!instruction.merged.empty()) {
    origins.insert(origins.end(), instruction.merged.begin(), instruction.merged.end());
    origins[next].parts = static_cast<u32>(instruction.merged.size());
    return next;
  }
  const Location& where = instruction.origin.where;
  const auto [place, is_new] = origins_.try_emplace({where.line, where.column}, next);
  if (is_new) origins.push_back(instruction.origin);
  return place->second;
}

}  // namespace warpsim::ir
