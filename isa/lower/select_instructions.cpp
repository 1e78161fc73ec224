// The walk that adds the machine view, and the rules for control and synchronisation.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "isa/lower/passes.h"
#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

// The one machine instruction of an operation that no select_*.cpp has a rule for. A new opcode must be added to one or
// the other.
Sass step_name(const Instruction& instruction) {
  using enum Opcode;
  const KnownMnemonic& name = *instruction.mnemonic;
  if (instruction.op.action == Action::cluster_arrive) return Sass::ucgabar_arv;
  if (instruction.op.action == Action::cluster_wait) return Sass::ucgabar_wait;
  // clang-format off
  switch (name.opcode) {
    case bra: return Sass::bra;
    case brx: return Sass::brx;
    case call: return Sass::call;
    case ret: return Sass::ret;
    case exit: return Sass::exit;
    case trap: case brkpt: return Sass::bpt;
    case nanosleep: return Sass::nanosleep;
    case bar: return name.has(Modifier::warp) ? Sass::warpsync : Sass::bar;
    case barrier: return Sass::bar;
    case membar: return Sass::membar;
    case fence: return name.has(Modifier::proxy) ? Sass::fence : Sass::membar;
    case shfl: return Sass::shfl;
    case vote: case activemask: return Sass::vote;
    case match: return Sass::match;
    case redux: return Sass::redux;
    case elect: return Sass::elect;
    case movmatrix: return Sass::movm;
    case setmaxnreg: return Sass::usetmaxreg;
    case prefetch: return Sass::cctl;
    case tex: return Sass::tex;
    case tld4: return Sass::tld4;
    case txq: return Sass::txq;
    case suld: return Sass::suld;
    case sust: return Sass::sust;
    case mapa: return Sass::prmt;
    case isspacep: return Sass::qspc;
    case clusterlaunchcontrol: return Sass::lop3;
    case testp: return Sass::fsetp;
    case sad: return Sass::vabsdiff;
    // Approximation: ptxas has other sequences for these rare forms, which are not modelled. Each counts as one
    // instruction of its decoded class. docs/limits.md lists them.
    case neg: case cnot: case lop3: case fns: case bmsk: case szext: case getctarank:
    case vadd: case vadd2: case vadd4: case vsub: case vsub2: case vsub4: case vabsdiff: case vabsdiff2: case vabsdiff4:
    case vavrg2: case vavrg4: case vmin: case vmin2: case vmin4: case vmax: case vmax2: case vmax4:
    case vset: case vset2: case vset4: case vshl: case vshr: case vmad: case suq: case mbarrier: return Sass::iadd3;
    case prefetchu: case applypriority: case discard: case pmevent: case griddepcontrol: case tensormap:
    case st: case red: return Sass::nop;
    default: throw std::logic_error("no machine instruction is listed for " + name.text);
  }
  // clang-format on
}

void select_special(Selector& s) {
  const auto special = static_cast<ptx::Special>(s.instruction().op.flags);
  if (special == ptx::Special::frame_base) return s.define(0, Value::immediate(0));
  if (!ptx::is_clock(special)) return s.define(s.word(Sass::s2r, {}));
  s.instruction().op_class = OpClass::converge;
  s.own(Sass::cs2r, {});
}

void select_move(Selector& s, bool folds) {
  for (size_t i = 0; i < s.instruction().op_results; ++i) {
    if (folds) {
      s.define(i, s.in(i));
    } else {
      s.define(i, s.name().type == ptx::Type::pred ? s.test(Sass::plop3, {s.in(i)}) : s.word(Sass::mov, {s.in(i)}));
    }
  }
}

void fetch_barrier_result(Selector& s) {
  const Value count = s.word(Sass::b2r, {s.machine_value(s.instruction().result(0))});
  s.define(s.name().type == ptx::Type::pred ? s.test(Sass::isetp, {count}) : count);
}

void select_other(Selector& s) {
  const Instruction& instruction = s.instruction();
  if (s.name().is(Opcode::createpolicy)) {
    for (const Sass step : {Sass::umov, Sass::umov, Sass::umov, Sass::ushf, Sass::ushf, Sass::ulop3}) s.effect(step);
    return s.define({kLiteral, kLiteral});
  }
  if (instruction.op_class == OpClass::none) {
    for (size_t i = 0; i < instruction.op_results; ++i) s.define(i, Value::immediate(0));
    return;
  }
  Operands operands = s.inputs();
  if (s.name().is(Opcode::shfl)) operands[0] = s.in_registers(operands[0]);
  if (instruction.op.action == Action::cluster_arrive && !s.name().has(Modifier::relaxed)) release_fence(s, true);
  // The return address.
  if (instruction.op.action == Action::call) operands.emplace_back(s.word(Sass::mov, {}));
  s.own(step_name(instruction), operands);
  // What a barrier has counted must then be fetched.
  if (instruction.op.action == Action::barrier && instruction.op_results != 0) fetch_barrier_result(s);
  // A vote needs its predicate as early as a guard does.
  if (s.name().is(Opcode::vote) && !instruction.is_guarded() && operands[0].low.is_reg())
    s.last_step().guard = operands[0].low;
}

bool touches_global_memory(const Routine& routine) {
  return std::ranges::any_of(routine.blocks, [](const BasicBlock& block) {
    return std::ranges::any_of(block.code, [](const Instruction& instruction) {
      const ptx::Space space = instruction.op.access.space;
      return instruction.op.action == Action::copy_async ||
             (instruction.has_address() && (space == ptx::Space::global || space == ptx::Space::generic));
    });
  });
}

}  // namespace

Selector::Selector(Routine& routine, bool folds)
    : routine_(routine),
      folds_(folds),
      uniformities_(find_uniformity(routine)),
      dominators_(routine),
      loops_(routine, dominators_),
      definitions_(routine),
      known_(routine),
      machine_values_(routine.registers()),
      containing_words_(routine.registers()),
      derivations_(routine.registers()) {}

void Selector::run() {
  std::vector<std::vector<Instruction>> selected(routine_.blocks.size());
  for (const u32 b : dominators_.tree_order()) {
    begin_block(b);
    for (const Instruction& instruction : routine_.blocks[b].code) select(instruction);
    selected[b] = std::exchange(code_, {});
  }
  for (u32 b = 0; b < routine_.blocks.size(); ++b) {
    BasicBlock& block = routine_.blocks[b];
    block.code = std::move(selected[b]);
    for (size_t i = 0, count = block.phis.size(); i < count; ++i) {
      Phi phi = block.phis[i];
      phi.reg = machine_values_[phi.reg].index;
      for (Value& input : phi.inputs) input = input.is_reg() ? machine_value(input) : input;
      block.phis.push_back(std::move(phi));
    }
  }
}

void Selector::begin_block(u32 b) {
  block_ = b;
  is_copying_ = false;
  for (const Phi& phi : routine_.blocks[b].phis) {
    const RegisterFile file = routine_.files[phi.reg] == RegisterFile::flag            ? RegisterFile::predicate
                              : folds_ && uniformities_[phi.reg] == Uniformity::scalar ? RegisterFile::uniform
                                                                                       : RegisterFile::general;
    machine_values_[phi.reg] = Value::reg(routine_.add_register(file));
  }
  if (b != 0 || !routine_.is_kernel) return;
  // Every kernel loads its stack pointer, and the descriptor that global accesses name.
  const BasicBlock& entry = routine_.blocks[0];
  current_ = {.origin = entry.code.empty() ? entry.origin : entry.code.front().origin};
  effect(architecture().reads_parameters_in_place ? Sass::mov : Sass::ldc);
  if (touches_global_memory(routine_)) effect(architecture().uniform_load);
}

void Selector::select(const Instruction& instruction) {
  current_ = instruction;
  own_steps_.clear();
  main_step_.reset();
  last_derivation_ = {};
  is_scalar_ =
      folds_ && !instruction.results.empty() && uniformities_[instruction.results[0].reg] == Uniformity::scalar;
  if (instruction.op.action == Action::read_special) {
    select_special(*this);
  } else if (instruction.kind() == Kind::move) {
    select_move(*this, folds_);
  } else if (!select_memory(*this) && !select_tensor(*this) && !select_division(*this) && !select_float(*this) &&
             !select_logic(*this) && !select_integer(*this)) {
    select_other(*this);
  }
  const Action action = instruction.op.action;
  if (action == Action::barrier || action == Action::load_matrix) is_copying_ = false;
  barriers_ += action == Action::barrier ? 1 : 0;
  is_copying_ |= action == Action::copy_async;
  if (instruction.is_guarded()) apply_guard();
  attach_operation();
}

// The steps run under the guard too, and leave the other lanes with the priors' machine values.
void Selector::apply_guard() {
  for (size_t i = 0; i < current_.op_results; ++i) {
    const Result& result = current_.results[i];
    if (!result.prior.is_defined()) continue;
    const Value prior = result.prior.is_reg() ? machine_value(result.prior) : result.prior,
                value = machine_values_[result.reg];
    const auto written_here = [&]() -> Result* {
      for (const size_t place : own_steps_) {
        for (Result& write : code_[place].results) {
          if (Value::reg(write.reg) == machine_values_[result.reg]) return &write;
        }
      }
      return nullptr;
    };
    if (written_here() == nullptr) {
      define(i,
             routine_.files[result.reg] == RegisterFile::flag ? test(Sass::plop3, {value}) : word(Sass::mov, {value}));
    }
    written_here()->prior = prior;
  }
  const Value guard = machine_value(current_.guard);
  for (const size_t place : own_steps_) {
    if (!code_[place].step->guard.is_reg()) code_[place].step->guard = guard;
  }
}

// The operation runs with its own step, or else with its last.
void Selector::attach_operation() {
  if (!main_step_ && !own_steps_.empty()) main_step_ = own_steps_.back();
  if (!main_step_) return code_.push_back(std::move(current_));
  Instruction& carrier = code_[*main_step_];
  current_.results.insert(current_.results.end(), carrier.results.begin(), carrier.results.end());
  current_.inputs.insert(current_.inputs.end(), carrier.inputs.begin(), carrier.inputs.end());
  current_.step = carrier.step;
  carrier = std::move(current_);
}

void select_instructions(Routine& routine, bool folds) { Selector(routine, folds).run(); }

}  // namespace warpsim::ir
