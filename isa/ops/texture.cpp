// tex, tld4, txq, suld, sust and suq, on texture and surface objects.
#include "isa/ops/texture.h"

#include "isa/ops/form.h"

namespace warpsim {
namespace {

using ptx::Type;
using TextureKind = TextureForm::Kind;

struct Geometry {
  u8 dimensions;
  bool is_layered;
  bool is_cube;
};

Geometry take_geometry(Form& form) {
  constexpr Geometry kGeometries[] = {{1, false, false}, {2, false, false}, {3, false, false}, {1, true, false},
                                      {2, true, false},  {3, false, true},  {3, true, true}};
  return kGeometries[form.require_one_of(
      {Modifier::dim1, Modifier::dim2, Modifier::dim3, Modifier::a1d, Modifier::a2d, Modifier::cube, Modifier::acube})];
}

// The first `count` elements of a vector, and zeros up to three.
void add_three(Form& form, std::span<const ptx::Operand> elements, u32 count, Type type) {
  for (u32 i = 0; i < 3; ++i) {
    if (i < count) {
      form.input(elements[i], type);
    } else {
      form.input(Word::immediate(0));
    }
  }
}

// Vectors come in sizes 1, 2 and 4.
void add_vector(Form& form, const ptx::Operand& vector, u32 count, Type type) {
  add_three(form, form.elements(vector, std::bit_ceil(count)), count, type);
}

void add_handle(Form& form, const ptx::Operand& address, size_t parts) {
  if (address.kind != ptx::Operand::Kind::address || address.parts.size() != parts) {
    form.fail(address, parts == 1 ? "expected [object]" : "expected [object, {coordinates}]");
  }
  if (address.parts[0].kind != ptx::Operand::Kind::reg) {
    form.refuse("texture and surface references, which CUDA 12 removed, are not supported; use an object");
  }
  form.input(address.parts[0], Type::b64);
}

void add_place(Form& form, const ptx::Operand& address, const Geometry& geometry, Type type) {
  add_handle(form, address, 2);
  const u32 layers = geometry.is_layered ? 1 : 0;
  const auto elements = form.elements(address.parts[1], std::bit_ceil(geometry.dimensions + layers));
  if (geometry.is_layered) {
    form.input(elements[0], Type::b32);
  } else {
    form.input(Word::immediate(0));
  }
  add_three(form, elements.subspan(layers), geometry.dimensions, type);
}

void finish(Form& form, const TextureForm& shape) {
  form.decoded.op.action = Action::texture;
  form.decoded.op.flags = std::bit_cast<u32>(shape);
  form.decoded.op.access.space = ptx::Space::global;
  form.decoded.op.access.read_only = shape.kind < TextureKind::query;
  form.decoded.op_class = shape.kind == TextureKind::query ? OpClass::special_read : OpClass::memory;
}

void sampling(Form& form, TextureKind kind, u8 channel) {
  const Geometry geometry = take_geometry(form);
  form.require_one_of({Modifier::v4});
  const Type result = form.take_type({Type::u32, Type::s32, Type::f32});
  const Type coordinate = form.take_type({Type::s32, Type::f32});
  const size_t required = kind == TextureKind::sample_gradient ? 4 : kind == TextureKind::sample_level ? 3 : 2;
  form.expect_operands(required, required + 1);

  for (const ptx::Operand& element : form.elements(form.operand(0), 4)) form.result(element, result);
  add_place(form, form.operand(1), geometry, coordinate);
  if (form.operand_count() > required) {
    add_vector(form, form.operand(required), geometry.dimensions, Type::s32);
  } else {
    add_three(form, {}, 0, Type::s32);
  }
  if (kind == TextureKind::sample_level) form.input(form.operand(2), coordinate);
  if (kind == TextureKind::sample_gradient) {
    for (const size_t axis : {2, 3}) add_vector(form, form.operand(axis), geometry.dimensions, Type::f32);
  }
  finish(form, {kind, channel, geometry.dimensions, geometry.is_cube, coordinate == Type::f32});
}

void tex(Form& form) {
  sampling(form,
           static_cast<TextureKind>(form.take_one_of({Modifier::base, Modifier::level, Modifier::grad}).value_or(0)),
           0);
}

void tld4(Form& form) {
  sampling(form, TextureKind::gather,
           static_cast<u8>(form.require_one_of({Modifier::r, Modifier::g, Modifier::b, Modifier::a})));
}

void query(Form& form) {
  const u32 what =
      form.require_one_of({Modifier::width, Modifier::height, Modifier::depth, Modifier::num_mipmap_levels});
  form.expect_operands(2);
  form.result(form.operand(0), form.take_type({Type::b32}));
  add_handle(form, form.operand(1), 1);
  finish(form, {TextureKind::query, static_cast<u8>(what)});
}

template <TextureKind kKind>
void surface_access(Form& form) {
  form.require_one_of({Modifier::b});
  const Geometry geometry = take_geometry(form);
  form.take_one_of({Modifier::ca, Modifier::cg, Modifier::cs, Modifier::cv, Modifier::wb, Modifier::wt});
  Access& access = form.decoded.op.access;
  access.elements = static_cast<u8>(form.take_vector());
  access.type = form.take_type({Type::b8, Type::b16, Type::b32, Type::b64});
  access.element_planes = static_cast<u8>(ptx::planes_of(access.type));
  if (access.elements * ptx::bytes_of(access.type) > 16) form.fail("a surface access moves at most 16 bytes");
  const u32 bounds = form.require_one_of({Modifier::trap, Modifier::clamp, Modifier::zero});
  form.expect_operands(2);

  constexpr size_t kAddress = kKind == TextureKind::load ? 1 : 0;
  add_place(form, form.operand(kAddress), geometry, Type::s32);
  for (const ptx::Operand& element : form.elements(form.operand(1 - kAddress), access.elements)) {
    if (kKind == TextureKind::load) {
      form.result(element, access.type);
    } else {
      form.input(element, access.type);
    }
  }
  finish(form, {kKind, static_cast<u8>(bounds), geometry.dimensions});
}

const Family kTextures{{Opcode::tex, tex},
                       {Opcode::tld4, tld4},
                       {Opcode::txq, query},
                       {Opcode::suq, query},
                       {Opcode::suld, surface_access<TextureKind::load>},
                       {Opcode::sust, surface_access<TextureKind::store>}};

}  // namespace
}  // namespace warpsim
