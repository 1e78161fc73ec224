// tensormap.replace and tensormap.cp_fenceproxy.
#include <fmt/core.h>

#include "isa/ops/async_copy.h"
#include "isa/ops/memory_form.h"
#include "isa/ops/tensor_map.h"

namespace warpsim {
namespace {

using ptx::Space;
using ptx::Type;
using Field = TensorMapField;

// By their numbers in PTX. Approximation: the types that flush subnormals are taken for those that do not.
constexpr std::array kElementTypes{Type::u8,   Type::u16,   Type::u32,       Type::s32,      Type::u64,  Type::s64,
                                   Type::f16,  Type::f32,   Type::f32,       Type::f64,      Type::bf16, Type::tf32,
                                   Type::tf32, Type::b4x16, Type::b4x16_p64, Type::b6x16_p32};

u32 literal_below(const Form& form, const ptx::Operand& operand, u32 limit) {
  const s64 value = form.literal(operand);
  if (value < 0 || value >= limit) form.fail(operand, fmt::format("expected a constant from 0 to {}", limit - 1));
  return static_cast<u32>(value);
}

void append_value(Form& form, Field field, const ptx::Operand& value, Type type) {
  switch (field) {
    case Field::type: {
      const Type element = kElementTypes[literal_below(form, value, kElementTypes.size())];
      if (ptx::bits_of(element) < 8) form.require_blackwell();
      return form.input(Word::immediate(static_cast<u32>(element)));
    }
    case Field::swizzle_atom:
      form.require_blackwell();
      return form.input(Word::immediate(literal_below(form, value, 4)));
    case Field::interleave:
      if (form.literal(value) != 0) form.refuse("interleaved tensors are not supported");
      return form.input(Word::immediate(0));
    case Field::swizzle: {
      const u32 mode = literal_below(form, value, 4);
      return form.input(Word::immediate(mode == 0 ? 0 : 16U << mode));
    }
    case Field::fill: return form.input(Word::immediate(literal_below(form, value, 2)));
    default: return form.input(value, type);
  }
}

TensorMapEdit replace(Form& form) {
  form.require_specific_target({90, 100, 101, 110, 120});
  form.require_one_of({Modifier::tile});
  form.require_one_of({Modifier::b1024});
  TensorMapEdit edit{static_cast<Field>(form.require_one_of(
      {Modifier::global_address, Modifier::rank, Modifier::box_dim, Modifier::global_dim, Modifier::global_stride,
       Modifier::element_stride, Modifier::elemtype, Modifier::interleave_layout, Modifier::swizzle_mode,
       Modifier::fill_mode, Modifier::swizzle_atomicity}))};
  const Type type =
      form.take_type({edit.field == Field::address || edit.field == Field::stride ? Type::b64 : Type::b32});
  const bool has_dimension = edit.field >= Field::box && edit.field <= Field::element_stride;
  form.expect_operands(has_dimension ? 3 : 2);
  if (has_dimension) {
    edit.dimension = literal_below(form, form.operand(1), TensorMap::kMaxRank - (edit.field == Field::stride ? 1 : 0));
  }
  append_value(form, edit.field, form.operand(form.operand_count() - 1), type);
  if (type == Type::b32) form.input(Word::immediate(0));
  return edit;
}

TensorMapEdit publish(Form& form) {
  form.require_capability(90);
  if (form.decoded.op.access.space != Space::global || form.take_space() != Space::shared) {
    form.fail("tensormap.cp_fenceproxy copies to .global from .shared::cta");
  }
  take_ordering(form);
  for (const Modifier modifier : {Modifier::tensormap_generic, Modifier::sync, Modifier::aligned})
    form.require_one_of({modifier});
  form.expect_operands(3);
  if (form.literal(form.operand(2)) != sizeof(TensorMap)) form.fail(form.operand(2), "a tensor map has 128 bytes");
  form.input(Word::immediate(static_cast<u32>(form.address(form.operand(1), Space::shared))));
  return {};
}

void tensormap(Form& form) {
  const bool replaces = form.require_one_of({Modifier::replace, Modifier::cp_fenceproxy}) == 0;
  Op& op = form.decoded.op;
  op.action = Action::tensor_map_edit;
  op.access.ordered = true;
  op.access.space = form.take_space();
  op.offset = form.address(form.operand(0), op.access.space);
  op.flags = std::bit_cast<u32>(replaces ? replace(form) : publish(form));
  form.decoded.op_class = OpClass::memory;
}

const Family kTensorMapEdit{{Opcode::tensormap, tensormap}};

}  // namespace
}  // namespace warpsim
