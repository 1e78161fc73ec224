// ldmatrix is `matrices <- address` and stmatrix `<- address, matrices`; their flags are a MatrixRows. Also movmatrix.
#include "isa/tensor/matrix_form.h"

namespace warpsim {
namespace {

using ptx::Type;

void take_matrix_modifiers(Form& form, u32 capability) {
  form.require_capability(capability);
  take_sync_aligned(form);
  form.expect_operands(2);
}

MatrixRows take_elements(Form& form, Action action) {
  MatrixRows rows{.transposed = form.take(Modifier::trans)};
  const u32 shape = action == Action::load_matrix
                        ? form.require_one_of({Modifier::m8n8, Modifier::m16n16, Modifier::m8n16})
                        : form.require_one_of({Modifier::m8n8, Modifier::m16n8});
  if (shape == 0) {
    form.take_type({Type::b16});
    return rows;
  }
  form.require_blackwell();
  if (rows.transposed != (shape == 1)) form.fail(shape == 1 ? "this shape needs .trans" : "this shape has no .trans");
  const bool widens = action == Action::load_matrix && form.take(Type::b8x16);
  if (shape == 2 && !widens) form.fail("this shape needs .b8x16");
  rows.bits = static_cast<u8>(
      ptx::bits_of(widens ? form.take_type({Type::b4x16_p64, Type::b6x16_p32}) : form.take_type({Type::b8})));
  return rows;
}

// Returns the number of registers, each of which stands for eight rows.
u32 begin_matrix_access(Form& form, Action action, size_t address) {
  Op& op = form.decoded.op;
  op.action = action;
  const MatrixRows rows = take_elements(form, action);
  op.flags = std::bit_cast<u32>(rows);
  op.access.space = form.take_space();
  if (op.access.space != ptx::Space::generic && op.access.space != ptx::Space::shared) {
    form.fail("the matrices must lie in .shared memory");
  }
  op.access.elements = 4;  // a lane names a row of 16 bytes
  op.offset = form.address(form.operand(address), op.access.space);
  form.decoded.op_class = OpClass::memory;
  if (action == Action::load_matrix && rows.bits != 16 && rows.transposed)
    return 2U << form.require_one_of({Modifier::x1, Modifier::x2});
  return 1U << form.require_one_of({Modifier::x1, Modifier::x2, Modifier::x4});
}

void ldmatrix(Form& form) {
  take_matrix_modifiers(form, 75);
  fragment_result(form, form.operand(0), begin_matrix_access(form, Action::load_matrix, 1), Type::b16);
}

void stmatrix(Form& form) {
  take_matrix_modifiers(form, 90);
  fragment_input(form, form.operand(1), begin_matrix_access(form, Action::store_matrix, 0), Type::b16);
}

void transpose(const Op& op, Frame& frame, LaneMask active) {
  const Row result = transposed_matrix(frame.in(op.input(0)));
  write_results(op, frame, &result, active);
}

void movmatrix(Form& form) {
  take_matrix_modifiers(form, 75);
  for (const Modifier modifier : {Modifier::m8n8, Modifier::trans}) form.require_one_of({modifier});
  form.take_type({Type::b16});
  form.result(form.operand(0), Type::b32);
  form.input(form.operand(1), Type::b32);
  form.decoded.op.run = transpose;
  form.decoded.op_class = OpClass::shuffle;
}

const Family kMatrixMemory{{Opcode::ldmatrix, ldmatrix}, {Opcode::stmatrix, stmatrix}, {Opcode::movmatrix, movmatrix}};

}  // namespace
}  // namespace warpsim
