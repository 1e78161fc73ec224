// The walk that adds the machine view, and the rules for control and synchronisation.
#include <algorithm>
#include <array>
#include <utility>

#include "isa/lower/passes.h"
#include "isa/lower/selector.h"

namespace warpsim::ir {
namespace {

// clang-format off
constexpr auto kStepNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bra", "BRA"}, {"brx", "BRX"}, {"call", "CALL"}, {"ret", "RET"}, {"exit", "EXIT"}, {"trap", "BPT"},
    {"brkpt", "BPT"}, {"nanosleep", "NANOSLEEP"}, {"bar", "BAR"}, {"barrier", "BAR"}, {"membar", "MEMBAR"},
    {"fence", "MEMBAR"}, {"shfl", "SHFL"}, {"vote", "VOTE"}, {"activemask", "VOTE"}, {"match", "MATCH"},
    {"redux", "REDUX"}, {"elect", "ELECT"}, {"movmatrix", "MOVM"}, {"setmaxnreg", "USETMAXREG"},
    {"prefetch", "CCTL"}, {"tex", "TEX"}, {"tld4", "TLD4"}, {"txq", "TXQ"}, {"suld", "SULD"}, {"sust", "SUST"},
    {"mapa", "PRMT"}, {"isspacep", "QSPC"}, {"testp", "FSETP"}, {"sad", "VABSDIFF"},
});
// clang-format on

std::string_view step_name(const Instruction& instruction) {
  const Mnemonic& name = *instruction.mnemonic;
  if (name.has("warp") && name.opcode == "bar") return "WARPSYNC";
  if (instruction.op.action == Action::cluster_arrive) return "UCGABAR_ARV";
  if (instruction.op.action == Action::cluster_wait) return "UCGABAR_WAIT";
  if (name.opcode == "fence" && name.has("proxy")) return "FENCE";
  const auto* found = std::ranges::find_if(kStepNames, [&](const auto& entry) { return entry.first == name.opcode; });
  return found != kStepNames.end() ? found->second : instruction.results.empty() ? "NOP" : "IADD3";
}

void select_special(Selector& s) {
  const auto special = static_cast<ptx::Special>(s.instruction().op.flags);
  if (special == ptx::Special::frame_base) return s.define(0, Value::immediate(0));
  if (!ptx::is_clock(special)) return s.define(s.word("S2R", {}));
  s.instruction().op_class = OpClass::converge;
  s.own("CS2R", {});
}

void select_move(Selector& s, bool folds) {
  for (size_t i = 0; i < s.instruction().op_results; ++i) {
    if (folds) {
      s.define(i, s.name().type == ptx::Type::f64 ? s.in_registers(s.in(i)).low : s.in(i));
    } else {
      s.define(i, s.name().type == ptx::Type::pred ? s.test("PLOP3", {s.in(i)}) : s.word("MOV", {s.in(i)}));
    }
  }
}

void select_other(Selector& s) {
  const Instruction& instruction = s.instruction();
  if (s.name().opcode == "createpolicy") {
    for (const std::string_view step : {"UMOV", "UMOV", "UMOV", "USHF", "USHF", "ULOP3"}) s.effect(step);
    return s.define({kLiteral, kLiteral});
  }
  if (instruction.op_class == OpClass::none) {
    for (size_t i = 0; i < instruction.op_results; ++i) s.define(i, Value::immediate(0));
    return;
  }
  Operands operands = s.inputs();
  if (s.name().opcode == "shfl") operands[0] = s.in_registers(operands[0]);
  if (instruction.op.action == Action::cluster_arrive && !s.name().has("relaxed")) release_fence(s, true);
  // The return address.
  if (instruction.op.action == Action::call) operands.emplace_back(s.word("MOV", {}));
  s.own(step_name(instruction), operands);
  // A vote needs its predicate as early as a guard does.
  if (s.name().opcode == "vote" && !instruction.is_guarded() && operands[0].low.is_reg())
    s.last_step().guard = operands[0].low;
}

bool touches_global_memory(const Routine& routine) {
  return std::ranges::any_of(routine.blocks, [](const Block& block) {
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
      spreads_(find_uniformity(routine)),
      dominators_(routine),
      loops_(routine, dominators_),
      definitions_(routine),
      known_(routine),
      twins_(routine.registers()),
      holders_(routine.registers()),
      recipes_(routine.registers()) {}

void Selector::run() {
  std::vector<std::vector<Instruction>> selected(routine_.blocks.size());
  for (const u32 b : dominators_.tree_order()) {
    begin_block(b);
    for (const Instruction& instruction : routine_.blocks[b].code) select(instruction);
    selected[b] = std::exchange(code_, {});
  }
  for (u32 b = 0; b < routine_.blocks.size(); ++b) {
    Block& block = routine_.blocks[b];
    block.code = std::move(selected[b]);
    for (size_t i = 0, count = block.phis.size(); i < count; ++i) {
      Phi phi = block.phis[i];
      phi.reg = twins_[phi.reg].index;
      for (Value& input : phi.inputs) input = input.is_reg() ? twin(input) : input;
      block.phis.push_back(std::move(phi));
    }
  }
}

void Selector::begin_block(u32 b) {
  block_ = b;
  is_copying_ = false;
  for (const Phi& phi : routine_.blocks[b].phis) {
    const File file = routine_.files[phi.reg] == File::flag           ? File::predicate
                      : folds_ && spreads_[phi.reg] == Spread::scalar ? File::uniform
                                                                      : File::general;
    twins_[phi.reg] = Value::reg(routine_.add_register(file));
  }
  if (b != 0 || !routine_.is_kernel) return;
  // Every kernel loads its stack pointer, and the descriptor that global accesses name.
  const Block& entry = routine_.blocks[0];
  current_ = {.origin = entry.code.empty() ? entry.origin : entry.code.front().origin};
  effect("LDC");
  if (touches_global_memory(routine_)) effect("ULDC");
}

void Selector::select(const Instruction& instruction) {
  current_ = instruction;
  own_steps_.clear();
  main_step_.reset();
  last_recipe_ = {};
  is_scalar_ = folds_ && !instruction.results.empty() && spreads_[instruction.results[0].reg] == Spread::scalar;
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

// The steps run under the guard too, and leave the other lanes with the priors' twins.
void Selector::apply_guard() {
  for (size_t i = 0; i < current_.op_results; ++i) {
    const Result& result = current_.results[i];
    if (!result.prior.is_defined()) continue;
    const Value prior = result.prior.is_reg() ? twin(result.prior) : result.prior, value = twins_[result.reg];
    const auto written_here = [&]() -> Result* {
      for (const size_t place : own_steps_) {
        for (Result& write : code_[place].results) {
          if (Value::reg(write.reg) == twins_[result.reg]) return &write;
        }
      }
      return nullptr;
    };
    if (written_here() == nullptr) {
      define(i, routine_.files[result.reg] == File::flag ? test("PLOP3", {value}) : word("MOV", {value}));
    }
    written_here()->prior = prior;
  }
  const Value guard = twin(current_.guard);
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
