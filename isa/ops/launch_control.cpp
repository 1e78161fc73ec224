// clusterlaunchcontrol. The answer's four words are the first block's x, y and z, and 1 if a cluster was cancelled.
#include "isa/ops/lanewise.h"
#include "isa/ops/move.h"

namespace warpsim {
namespace {

using ptx::Type;

void try_cancel(Form& form) {
  for (const Modifier modifier : {Modifier::async, Modifier::mbarrier_complete_tx_bytes})
    form.require_one_of({modifier});
  form.take(ptx::Space::shared);
  form.expect_operands(2);
  Op& op = form.decoded.op;
  op.action = Action::cancel_cluster;
  op.access.ordered = true;
  op.access.space = ptx::Space::shared;
  op.flags = form.take(Modifier::multicast_cluster_all) ? 1 : 0;
  if (op.flags != 0) form.require_blackwell();
  op.offset = form.address(form.operand(0), op.access.space);
  form.input(Word::immediate(static_cast<u32>(form.address(form.operand(1), op.access.space))));
  form.decoded.op_class = OpClass::memory;
}

bool is_set(u32 word) { return word != 0; }

void query_cancel(Form& form) {
  const u32 asked =
      form.require_one_of({Modifier::get_first_ctaid_x, Modifier::get_first_ctaid_y, Modifier::get_first_ctaid_z,
                           Modifier::is_canceled, Modifier::get_first_ctaid});
  const bool tests = form.mnemonic().has(Modifier::is_canceled),
             is_whole = form.mnemonic().has(Modifier::get_first_ctaid);
  const Type type = form.take_type({tests ? Type::pred : Type::b32});
  if (is_whole) form.require_one_of({Modifier::v4});
  form.expect_operands(2);
  for (const ptx::Operand& result : form.elements(form.operand(0), is_whole ? 4 : 1)) form.result(result, type);
  form.input(form.operand(1), Type::b128);
  if (!is_whole) form.decoded.inputs = {form.decoded.inputs[asked]};
  set_handler(form, tests ? lanewise<is_set> : copy_planes, OpClass::alu);
}

void launch_control(Form& form) {
  form.require_capability(100);
  if (!form.take(Type::b128)) form.fail("clusterlaunchcontrol needs the type .b128");
  form.require_one_of({Modifier::try_cancel, Modifier::query_cancel}) == 0 ? try_cancel(form) : query_cancel(form);
}

const Family kLaunchControl{{Opcode::clusterlaunchcontrol, launch_control}};

}  // namespace
}  // namespace warpsim
