#include "isa/lower/lower.h"

#include "isa/lower/emit.h"
#include "isa/lower/link.h"
#include "isa/lower/passes.h"

namespace warpsim {
namespace {

void clean_up(ir::Routine& routine) {
  // The second round sees through the phis and the known bits that the first has settled.
  for (u32 round = 0; round < 2; ++round) {
    simplify(routine);
    remove_dead_code(routine);
  }
}

void compile(ir::Routine& routine, const ptx::Module& module, Optimisation optimisation) {
  const bool optimises = optimisation != Optimisation::none && !module.debug;
  tidy(routine);
  enter_ssa(routine);
  if (!module.debug) contract(routine);
  if (optimises) clean_up(routine);
  select_instructions(routine, optimises);
  remove_dead_code(routine);
  leave_ssa(routine);
  order_blocks(routine);
}

}  // namespace

std::shared_ptr<const Program> lower(const std::shared_ptr<const ptx::Module>& module, u32 kernel, const Target& target,
                                     const LowerOptions& options) {
  auto program = std::make_shared<Program>();
  program->module = module;
  program->kernel = &module->functions.at(kernel);
  if (!program->kernel->is_defined) {
    throw InputError(module->source, program->kernel->where, "'" + program->kernel->name + "' is declared but not defined");
  }
  const ir::Layout layout = ir::link(*program, kernel);
  ir::Mnemonics mnemonics(*module, target);
  ir::Emitter emitter(*program);
  for (u32 index = 0; index < program->functions.size(); ++index) {
    LinkedFunction& function = program->functions[index];
    if (module->functions[function.module_index].is_defined) {
      ir::Routine routine = import_function(*program, layout, index, mnemonics, target);
      compile(routine, *module, options.optimisation);
      emitter.emit(routine, function);
    }
    function.local_bytes = static_cast<u32>(round_up(function.local_bytes, 16));
  }
  emitter.finish();
  program->registers = options.registers.value_or(32);
  return program;
}

std::vector<InputError> find_unsupported(const ptx::Module& module, u32 kernel, const Target& target) {
  std::vector<InputError> errors;
  for (const u32 index : ir::reachable_functions(module, kernel)) {
    const ptx::Function& function = module.functions[index];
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
