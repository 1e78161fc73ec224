#include "isa/lower/lower.h"

#include <algorithm>

#include "isa/lower/emit.h"
#include "isa/lower/link.h"
#include "isa/lower/passes.h"
#include "isa/lower/register_budget.h"
#include "isa/lower/uniformity.h"
#include "isa/syntax/readable_name.h"

namespace warpsim {
namespace {

constexpr u32 kPredicates = 7;  // P0 to P6

void clean_up(ir::Routine& routine, bool keeps_accesses) {
  // The second round sees through the phis and the known bits that the first has settled.
  for (u32 round = 0; round < 2; ++round) {
    simplify(routine, keeps_accesses);
    remove_dead_code(routine);
  }
}

void optimise_operations(ir::Routine& routine, bool keeps_accesses) {
  clean_up(routine, keeps_accesses);
  find_uniformity(routine);
  leave_ssa(routine);
  tidy(routine);
  unroll(routine);
  add_slow_paths(routine);
  isolate_loops(routine);
  enter_ssa(routine);
  clean_up(routine, keeps_accesses);
  promote_frame(routine);
  if (!keeps_accesses) merge_accesses(routine);
}

void optimise_steps(ir::Routine& routine, bool keeps_accesses) {
  select_instructions(routine, true);
  fuse_operations(routine);
  remove_dead_code(routine);
  hoist_invariants(routine);
  if (!keeps_accesses) hoist_loads(routine);
  sink_increments(routine);
  line_up_fragments(routine);
  leave_ssa(routine);
  tidy(routine);
  pair_zeroes(routine);
  if_convert(routine);
  mark_convergence(routine);
  routine.may_reorder_shuffles =
      routine.is_kernel &&
      (!routine.has_divided_shuffles || std::ranges::count_if(routine.blocks, &ir::BasicBlock::may_shuffle) == 1);
  count_shuffles(routine);
  schedule_for_registers(routine, keeps_accesses);
  schedule_for_predicates(routine, keeps_accesses, kPredicates);
  spill(routine, ir::RegisterFile::predicate, kPredicates);
  schedule_for_latency(routine, keeps_accesses, std::nullopt);
}

void translate_plainly(ir::Routine& routine) {
  select_instructions(routine, false);
  leave_ssa(routine);
  order_blocks(routine);
}

// Returns the registers that it takes.
u32 compile(ir::Routine& routine, Program& program, const ir::RegisterBudget& budget, Optimisation optimisation) {
  tidy(routine);
  measure_blocks(routine);
  isolate_loops(routine);
  enter_ssa(routine);
  if (!program.module->debug) contract(routine);
  if (optimisation == Optimisation::none || program.module->debug) {
    translate_plainly(routine);
    const u32 words = peak_pressure(routine);
    return budget.registers(words, 0, budget.allowance(words));
  }
  const bool keeps_accesses = optimisation == Optimisation::in_order;
  optimise_operations(routine, keeps_accesses);
  optimise_steps(routine, keeps_accesses);
  return spend_registers(routine, keeps_accesses, budget, program.spill_bytes);
}

// A block holds every barrier up to the highest that it names, and all 16 if it picks one at run time.
u32 barriers_named(const Program& program) {
  constexpr u32 kAll = 16;
  u32 count = 0;
  for (const Op& op : program.ops) {
    if (op.action != Action::barrier) continue;
    const Slot id = op.input(0);
    const u32 row = id.bits / sizeof(Row);
    if (id != Slot::constant(row) || program.constants[row].kind != Constant::Kind::immediate) return kAll;
    count = std::max(count, static_cast<u32>(program.constants[row].value) % kAll + 1);
  }
  return count;
}

}  // namespace

std::shared_ptr<const Program> lower(const std::shared_ptr<const ptx::Module>& module, u32 kernel, const Target& target,
                                     const LowerOptions& options) {
  auto program = std::make_shared<Program>();
  program->module = module;
  program->kernel = &module->definition(kernel);
  if (!program->kernel->is_defined) {
    throw InputError(module->source, program->kernel->where,
                     "'" + readable_name(program->kernel->name) + "' is declared but not defined");
  }
  const ir::Layout layout = ir::link(*program, kernel);
  ir::Mnemonics mnemonics(*module, target);
  ir::Emitter emitter(*program);
  const ir::RegisterBudget budget(*program, target, options);
  for (u32 index = 0; index < program->functions.size(); ++index) {
    LinkedFunction& function = program->functions[index];
    if (module->functions[function.module_index].is_defined) {
      ir::Routine routine = import_function(*program, layout, index, mnemonics);
      routine.frame_words = static_cast<u32>(ceil_div(function.local_bytes, 4));
      program->registers = std::max(program->registers, compile(routine, *program, budget, options.optimisation));
      emitter.emit(routine, function);
    }
    function.local_bytes = static_cast<u32>(round_up(function.local_bytes, 16));
  }
  emitter.finish();
  program->barriers = barriers_named(*program);
  return program;
}

std::vector<InputError> find_unsupported(const ptx::Module& module, u32 kernel, const Target& target) {
  std::vector<InputError> errors;
  std::vector<u32> reachable;
  try {
    reachable = ir::reachable_functions(module, kernel);
  } catch (const InputError& error) {
    return {error};
  }
  for (const u32 index : reachable) {
    const ptx::Definition& function = module.definition(index);
    for (const ptx::Instruction& instruction : function.body) {
      try {
        decode(module, function, instruction, target);
        ir::check_defined(module, instruction);
      } catch (const InputError& error) {
        errors.push_back(error);
      }
    }
  }
  return errors;
}

}  // namespace warpsim
