// wgmma. Its product is `D <- D, A, B's descriptor, the metadata if it is sparse, scale-d`, where A is four registers
// or a descriptor.

#include "isa/ops/async_group.h"
#include "isa/tensor/matrix_form.h"

namespace warpsim {
namespace {

using ptx::Type;

bool has_shape(MatrixShape shape, Type type, bool sparse) {
  if (type == Type::f64 || ptx::bits_of(type) == 4 || (sparse && type == Type::b1)) return false;
  const u32 step = ptx::is_float(type) || shape.n <= 32 ? 8 : 16;
  return shape.m == 64 && shape.n % step == 0 && shape.k * ptx::bits_of(type) == (sparse ? 512U : 256U);
}

// An operand that must be one of two constants. Returns whether it is the second.
bool is_second(const Form& form, size_t operand, s64 first, s64 second, std::string_view complaint) {
  const s64 value = form.literal(form.operand(operand));
  if (value != first && value != second) form.fail(form.operand(operand), complaint);
  return value == second;
}

void multiply(Form& form) {
  const bool sparse = form.take(Modifier::sp);
  const MatrixShape shape = form.take_shape();
  const Type d = form.take_type(), a = take_multiplicand_type(form), b = take_multiplicand_type(form);
  MatrixFlags flags = take_product(form, d, a, b, d);
  if (!has_shape(shape, a, sparse)) refuse_shape(form, shape, a);
  if (flags.product.exclusive) form.fail("wgmma has only .and.popc");
  flags.product.depth = sparse ? 4 : 2;
  flags.a_in_registers = form.operand(1).kind == ptx::Operand::Kind::vector;

  const u32 accumulators = fragment_registers(16 * shape.n, d);
  fragment_result(form, form.operand(0), accumulators, d);
  fragment_input(form, form.operand(0), accumulators, d);
  if (flags.a_in_registers) {
    fragment_input(form, form.operand(1), 4, a);
  } else {
    form.input(form.operand(1), Type::b64);
  }
  form.input(form.operand(2), Type::b64);
  size_t next = 3;
  if (sparse) {
    form.input(form.operand(next++), Type::b32);
    take_sparsity(form, form.operand(next++), flags);
  }
  form.input(form.operand(next++), Type::pred);
  if (ptx::is_float(a)) {
    const auto negates = [&] { return is_second(form, next++, 1, -1, "a scale must be 1 or -1"); };
    const bool negates_a = negates();
    flags.product.negate = negates_a != negates();
  }
  if (ptx::bits_of(a) == 16) {
    const auto transposes = [&] { return is_second(form, next++, 0, 1, "a transpose must be 0 or 1"); };
    flags.a_transposed = !flags.a_in_registers && transposes();
    flags.b_transposed = transposes();
  }
  form.expect_operands(next);

  form.decoded.op.action = Action::warpgroup_mma;
  form.decoded.op.flags = flags.bits();
  form.decoded.op.access.space = ptx::Space::shared;
  form.decoded.op_class = OpClass::warpgroup_mma;
  form.decoded.detail = as_f16_multiply_adds(16 * shape.n * shape.k / (sparse ? 2 : 1), a);
}

void wgmma(Form& form) {
  form.require_specific_target({90});
  take_sync_aligned(form);
  Decoded& decoded = form.decoded;
  decoded.op.access.ordered = true;
  decoded.op.action = Action::nothing;
  switch (form.require_one_of({Modifier::mma_async, Modifier::fence, Modifier::commit_group, Modifier::wait_group})) {
    case 0: return multiply(form);
    case 1: decoded.op_class = OpClass::converge; return form.expect_operands(0);
    case 2: return decode_group_commit(form, AsyncGroup::warpgroup);
    default: return decode_group_wait(form, AsyncGroup::warpgroup);
  }
}

const Family kWgmma{{Opcode::wgmma, wgmma}};

}  // namespace
}  // namespace warpsim
