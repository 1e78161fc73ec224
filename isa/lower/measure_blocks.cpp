// How large ptxas takes each block to be when it decides on unrolling, which is before it has folded much.
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// ptxas has by now expanded divisions and the handling of subnormals, but has not split 64-bit operations.
u32 size_of(const Instruction& instruction) {
  constexpr u32 kIntegerDivision = 19, kSigns = 8, kFullRange = 3, kSubnormals = 5, kWmma = 4, kCopyOfSomeBytes = 6;
  const KnownMnemonic& name = *instruction.mnemonic;
  const bool divides = name.is_any({Opcode::div, Opcode::rem});
  if (divides && !is_float(name.type)) return kIntegerDivision + (name.is_signed() ? kSigns : 0);
  if (divides || name.is_any({Opcode::rcp, Opcode::sqrt, Opcode::rsqrt, Opcode::ex2, Opcode::lg2})) {
    return (divides ? 2 : 1) + (name.has(Modifier::full) ? kFullRange : 0) +
           (name.type == ptx::Type::f32 && !name.has(Modifier::ftz) ? kSubnormals : 0);
  }
  if (name.is(Opcode::wmma)) return kWmma;
  if (name.kind == Kind::move) return instruction.inputs[0].kind == Value::Kind::shared_address ? 1 : 0;
  if (instruction.op.action == Action::copy_async && instruction.inputs.back().is_reg()) return kCopyOfSomeBytes;
  if (!instruction.has_address()) return 1;
  const Op& op = instruction.op;
  const bool extends = op.action == Action::load && (bytes_of(op.access.type) == 1 || op.access.type == ptx::Type::s16);
  return 1 + (op.offset != 0 && op.access.space != ptx::Space::param ? 1 : 0) + (extends ? 1 : 0);
}

}  // namespace

void measure_blocks(Routine& routine) {
  for (BasicBlock& block : routine.blocks) {
    for (const Instruction& instruction : block.code)
      block.written_size += size_of(instruction) + (instruction.is_guarded() && !instruction.is_branch() ? 1 : 0);
  }
}

}  // namespace warpsim::ir
