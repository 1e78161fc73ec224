// Branches, calls, and the instructions that only take time.
#include "isa/ops/form.h"

namespace warpsim {
namespace {

using Kind = ptx::Operand::Kind;

void set(Form& form, Action action, OpClass op_class) {
  form.decoded.op.action = action;
  form.decoded.op_class = op_class;
}

void branch(Form& form) {
  form.take(Modifier::uni);
  form.expect_operands(1);
  if (form.operand(0).kind != Kind::label) form.fail(form.operand(0), "a branch needs a label");
  set(form, Action::branch, OpClass::branch);
}

void indexed_branch(Form& form) {
  if (!form.take(Modifier::idx)) form.fail("brx needs .idx");
  form.take(Modifier::uni);
  form.expect_operands(2);
  form.input(form.operand(0), ptx::Type::u32);
  if (form.operand(1).kind != Kind::table) form.fail(form.operand(1), "brx.idx needs a .branchtargets list");
  set(form, Action::indexed_branch, OpClass::branch);
}

// call (results), callee, (arguments), prototype
void call(Form& form) {
  form.take(Modifier::uni);
  form.expect_operands(1, 4);
  const ptx::Operand& callee = form.operand(form.operand(0).kind == Kind::list ? 1 : 0);
  if (callee.kind == Kind::reg) {
    form.input(callee, ptx::Type::u64);
  } else if (callee.kind != Kind::function) {
    form.fail(callee, "a call needs a function, or a register that holds one's address");
  }
  set(form, Action::call, OpClass::branch);
}

template <Action kAction>
void leave(Form& form) {
  form.take(Modifier::uni);
  form.expect_operands(0);
  set(form, kAction, OpClass::branch);
}

void nanosleep(Form& form) {
  form.require_capability(70);
  form.expect_operands(1);
  form.input(form.operand(0), form.take_type({ptx::Type::u32}));
  set(form, Action::sleep, OpClass::sleep);
}

void performance_event(Form& form) {
  form.take(Modifier::mask);
  form.expect_operands(1);
  set(form, Action::nothing, OpClass::converge);
}

// Registers change hands within a block, so occupancy stays as it was at launch.
void set_max_registers(Form& form) {
  form.require_specific_target({90, 100, 101, 110, 120});
  if (!form.take_one_of({Modifier::inc, Modifier::dec})) form.fail("setmaxnreg needs .inc or .dec");
  form.take(Modifier::sync);
  form.take(Modifier::aligned);
  form.take_type({ptx::Type::u32});
  form.expect_operands(1);
  const s64 count = form.literal(form.operand(0));
  if (count < 24 || count > 256 || count % 8 != 0) {
    form.fail(form.operand(0), "the count must be a multiple of 8 from 24 to 256");
  }
  set(form, Action::nothing, OpClass::converge);
}

// A dependent grid starts only once its predecessor has ended, so there is never anything to wait for.
void grid_dependency(Form& form) {
  form.require_capability(90);
  if (!form.take_one_of({Modifier::launch_dependents, Modifier::wait}))
    form.fail("griddepcontrol needs .launch_dependents or .wait");
  form.expect_operands(0);
  set(form, Action::nothing, OpClass::converge);
}

const Family kControl{
    {Opcode::bra, branch},
    {Opcode::brx, indexed_branch},
    {Opcode::call, call},
    {Opcode::ret, leave<Action::ret>},
    {Opcode::exit, leave<Action::exit>},
    {Opcode::trap, leave<Action::trap>},
    {Opcode::brkpt, leave<Action::trap>},
    {Opcode::nanosleep, nanosleep},
    {Opcode::pmevent, performance_event},
    {Opcode::setmaxnreg, set_max_registers},
    {Opcode::griddepcontrol, grid_dependency},
};

}  // namespace
}  // namespace warpsim
