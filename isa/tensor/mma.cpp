// mma and mma.sp.
#include "isa/tensor/matrix_form.h"

namespace warpsim {
namespace {

using ptx::Type;

void require_shape(Form& form, MatrixShape shape, Type type, bool sparse) {
  const u32 bits = shape.k * ptx::bits_of(type) / (sparse ? 2 : 1);
  const bool is_byte_float = ptx::is_float(type) && ptx::bits_of(type) == 8;
  bool exists = shape.m == 16 && (bits == 128 || bits == 256);
  u32 capability = type == Type::f16 && shape.k == 8 ? 75 : 80;
  if (sparse) {
    exists &= type != Type::f64 && type != Type::b1 && !(is_byte_float && bits == 128);
  } else if (type == Type::f64) {
    exists = shape.m == 8 ? shape.k == 4 : shape.m == 16 && (shape.k == 4 || shape.k == 8 || shape.k == 16);
    if (shape.m == 16) capability = 90;
  } else if (shape.m == 8) {
    exists = type == Type::f16 ? shape.k == 4 : !ptx::is_float(type) && bits == 128;
    capability = type == Type::f16 ? 70 : 75;
  }
  if (!exists || shape.n != 8) refuse_shape(form, shape, type);
  form.require_capability(capability);
}

void mma(Form& form) {
  if (decode_narrow_mma(form)) return;
  const bool sparse = form.take_one_of({Modifier::sp, Modifier::sp_ordered_metadata}).has_value();
  take_sync_aligned(form);
  const MatrixShape shape = form.take_shape();
  const bool a_by_rows = take_is_row_major(form), b_by_rows = take_is_row_major(form);
  const Type d = form.take_type(), a = take_multiplicand_type(form), b = take_multiplicand_type(form);
  const Type c = form.take_type();
  MatrixFlags flags = take_product(form, d, a, b, c);
  require_shape(form, shape, a, sparse);
  form.expect_operands(sparse ? 6 : 4);

  const bool by_quad_pairs = a == Type::f16 && shape.m == 8;
  if (!by_quad_pairs && (!a_by_rows || b_by_rows)) form.fail("this shape exists only as .row.col");
  if (!by_quad_pairs && c != d) form.fail("C and D must have the same type");
  const u32 products = by_quad_pairs ? 4 : 1, padding = !ptx::is_float(a) && shape.m == 8 ? 1 : 0;
  const u32 b_registers = fragment_registers(products * shape.k * shape.n, b);
  fragment_result(form, form.operand(0), fragment_registers(products * shape.m * shape.n, d), d);
  fragment_input(form, form.operand(1), fragment_registers(products * shape.m * shape.k / (sparse ? 2 : 1), a), a);
  append_zeros(form, padding);
  fragment_input(form, form.operand(2), b_registers, b);
  fragment_input(form, form.operand(3), fragment_registers(products * shape.m * shape.n, c), c);
  append_zeros(form, 2 * padding);
  flags.product.depth = b_registers;
  flags.a_transposed = !a_by_rows;
  flags.b_transposed = b_by_rows;

  Decoded& decoded = form.decoded;
  decoded.op.run = a == Type::f64 ? multiply_f64_tile : by_quad_pairs ? multiply_quad_pairs : multiply_one_tile;
  if (sparse) {
    form.input(form.operand(4), Type::b32);
    take_sparsity(form, form.operand(5), flags);
    decoded.op.run = multiply_sparse_tile;
  }
  decoded.op.flags = flags.bits();
  decoded.op_class = a == Type::f64 ? OpClass::tensor_fp64 : OpClass::tensor;
  // An H100 or a B200 has no warp-level instruction for 8-bit floats: it widens them to f16.
  const bool is_geforce = form.capability() == 89 || form.capability() >= 120;
  const Type multiplied = flags.product.of_bytes() && !is_geforce ? Type::f16 : a;
  decoded.detail = as_f16_multiply_adds(products * shape.m * shape.n * shape.k / (sparse ? 2 : 1), multiplied);
}

const Family kMma{{Opcode::mma, mma}};

}  // namespace
}  // namespace warpsim
