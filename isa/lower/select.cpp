#include "isa/lower/passes.h"

namespace warpsim::ir {

void select_instructions(Routine& routine) {
  const u32 count = routine.registers();
  for (Reg reg = 0; reg < count; ++reg) routine.add_register(routine.files[reg] == File::flag ? File::predicate : File::general);
  const auto twin = [&](Value value) {
    if (value.is_reg()) value.index += count;
    return value;
  };
  for (Block& block : routine.blocks) {
    for (size_t i = 0, phis = block.phis.size(); i < phis; ++i) {
      Phi phi = block.phis[i];
      phi.reg += count;
      for (Value& input : phi.inputs) input = twin(input);
      block.phis.push_back(phi);
    }
    for (Instruction& instruction : block.code) {
      OpClass op_class = instruction.op_class;
      if (instruction.op.access.in_registers || instruction.op.access.space == ptx::Space::param) op_class = OpClass::move;
      if (op_class == OpClass::none) op_class = OpClass::move;
      instruction.step = {"OP", op_class, instruction.work, twin(instruction.guard), !instruction.is_pure()};
      for (size_t i = 0; i < instruction.op_inputs; ++i) instruction.inputs.push_back(twin(instruction.inputs[i]));
      for (size_t i = 0; i < instruction.op_results; ++i) {
        instruction.results.push_back({instruction.results[i].reg + count, twin(instruction.results[i].prior)});
      }
    }
  }
}

}  // namespace warpsim::ir
