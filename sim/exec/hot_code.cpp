#include "sim/exec/hot_code.h"

#include "isa/lower/operands.h"
#include "sim/exec/executor.h"
#include "sim/exec/quick_access.h"

namespace warpsim {
namespace {

// What compiling costs, in interpreted ops: to begin, and for each op.
constexpr u64 kCostToBegin = 8000, kCostPerOp = 100;

bool call_handler(const Op& op, Frame& frame, LaneMask active) noexcept {
  try {
    op.run(op, frame, active);
  } catch (...) {
    Executor::of(frame).hold_exception();
  }
  return Executor::of(frame).is_interrupted();
}

native::Step::Kind kind_of(const Op& op, const OpPlan& plan, bool is_timed, bool is_checked) {
  using Kind = native::Step::Kind;
  const bool only_takes_time = op.action == Action::spill || op.action == Action::fill;
  switch (plan.flow) {
    case Flow::plain:
      if (is_checked && op.access.ordered) return Kind::straight;
      return op.action == Action::nothing || (only_takes_time && !is_timed) ? Kind::nothing : Kind::straight;
    case Flow::collective: return plan.is_straight_if_converged(is_checked) ? Kind::collective : Kind::stop;
    case Flow::branch: return Kind::branch;
    case Flow::control: return is_guarded(op) ? Kind::stop_if_active : Kind::stop;
    default: return plan.block_barrier && !is_timed && !plan.after_own_atomics ? Kind::barrier : Kind::stop;
  }
}

}  // namespace

HotCode::Settings& HotCode::settings() {
  static Settings settings;
  return settings;
}

HotCode::HotCode(const Program& program, const BoundCode& code)
    : program_(program),
      code_(code),
      ops_before_compiling_(settings().ops_before_compiling.value_or(kCostToBegin + kCostPerOp * program.ops.size())) {}

void HotCode::note_interpreted(Way way, u64 ops) {
  Version& version = versions_[index_of(way)];
  if (version.interpreted.load(std::memory_order_relaxed) > ops_before_compiling_) return;
  // Only one thread can take the count past the mark. The others go on interpreting meanwhile.
  const u64 before = version.interpreted.fetch_add(ops, std::memory_order_relaxed);
  if (before > ops_before_compiling_ || before + ops <= ops_before_compiling_) return;
  version.code = compile(way);
  version.ready.store(version.code.get(), std::memory_order_release);
}

std::unique_ptr<native::Code> HotCode::compile(Way way) const {
  const std::vector<simd::InstructionSet>& sets = simd::instruction_sets();
  if (sets.empty()) return nullptr;
  const simd::InstructionSet set = settings().instruction_set.value_or(sets.front());
  std::vector<native::Step> steps;
  steps.reserve(code_.ops.size());
  for (size_t pc = 0; pc < code_.ops.size(); ++pc) {
    const Op& op = code_.ops[pc];
    const OpPlan& plan = code_.plans[pc];
    native::Step& step =
        steps.emplace_back(native::Step{kind_of(op, plan, way.is_timed, code_.is_checked), plan.is_join});
    if (way.is_timed && op.action == Action::branch)
      step.heading = std::bit_cast<u32>(Heading(RecordKind::segment, code_.ops[op.target].machine));
    if (op.action == Action::compute || op.action == Action::collective) continue;
    const bool is_recorded = way.is_timed && plan.recorded;
    const QuickAccess quick = code_.is_checked ? QuickAccess{} : quick_access_for(op, is_recorded, set);
    step.call = quick.call != nullptr ? quick.call : call_handler;
    // Other programs address shared memory from 0, which native code does not allow for.
    if (op.access.space == ptx::Space::shared && !program_.names_shared_variable) continue;
    step.aim = quick.aim;
    step.shortcut = quick.shortcut;
    if (!is_recorded || (step.aim == nullptr && step.shortcut != native::Shortcut::shared_run)) continue;
    step.heading = std::bit_cast<u32>(Heading(RecordKind::shared, op.machine));
    step.note_of_run = std::bit_cast<u32>(SharedUse::of(op.results != 0 ? AccessKind::load : AccessKind::store, 1, 1));
  }
  return native::Code::compile(program_, steps, way.is_whole_warp, set);
}

}  // namespace warpsim
