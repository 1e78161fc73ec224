#include "isa/lower/load_motion.h"

namespace warpsim::ir {

using ptx::Space;

LoadKind kind_of_load(const Op& load) {
  if (load.action != Action::load || load.access.space != Space::global) return LoadKind::any;
  return load.access.read_only ? LoadKind::read_only : LoadKind::global;
}

LoadKind first_to_pass(const Instruction& instruction) {
  if (instruction.is_pure()) return LoadKind::any;
  const Op& op = instruction.op;
  if (instruction.mnemonic == nullptr) return LoadKind::none;
  const KnownMnemonic& name = *instruction.mnemonic;
  if (name.has_any({Modifier::acquire, Modifier::release, Modifier::acq_rel})) return LoadKind::none;
  // These exchange values between lanes, and order no memory.
  if (name.is_any({Opcode::shfl, Opcode::vote, Opcode::match, Opcode::redux, Opcode::activemask, Opcode::mma}))
    return LoadKind::any;
  if (name.is_any({Opcode::bar, Opcode::barrier}))
    return name.has(Modifier::cluster) ? LoadKind::none : LoadKind::read_only;
  if (op.action == Action::load && !op.access.ordered) return LoadKind::any;
  if (op.action == Action::copy_async) return LoadKind::global;
  if (op.action != Action::load && op.action != Action::store && op.action != Action::atomic) return LoadKind::none;
  return op.access.space == Space::shared || op.access.space == Space::local ? LoadKind::global : LoadKind::read_only;
}

bool may_write_global(const Instruction& instruction) {
  const Op& op = instruction.op;
  return (op.action == Action::store || op.action == Action::atomic) &&
         (op.access.space == Space::global || op.access.space == Space::generic);
}

}  // namespace warpsim::ir
