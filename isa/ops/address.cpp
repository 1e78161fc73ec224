// Conversions and tests of addresses, and cache policies.
#include "isa/address_map.h"
#include "isa/ops/lanewise.h"
#include "isa/ops/move.h"

namespace warpsim {
namespace {

using namespace address_map;
using ptx::Space;
using ptx::Type;

constexpr u32 upper(u64 address) { return static_cast<u32>(address >> 32U); }

// A window is a value of the upper plane.
std::optional<u32> window_of(Space space) {
  if (space == Space::global || space == Space::constant) return std::nullopt;
  return upper(space == Space::local ? kLocalWindow : space == Space::param ? kParamWindow : kSharedWindow);
}

struct Asked {
  u32 space;
};

bool is_in_space(u64 address, u32 own_rank, Asked asked) {
  const auto space = static_cast<Space>(asked.space);
  switch (space) {
    // Constants and kernel parameters lie in global memory.
    case Space::global: return upper(address) != upper(kSharedWindow) && upper(address) != upper(kLocalWindow);
    case Space::constant: return address >= kConstantBegin && address < kConstantEnd;
    case Space::shared:
      return upper(address) == upper(kSharedWindow) && owner_rank(static_cast<u32>(address), own_rank) == own_rank;
    default: return upper(address) == window_of(space);
  }
}

template <class T>
T map_to_block(T address, u32 rank) {
  return (address & ~T{~0U}) | in_block_of_rank(static_cast<u32>(address), rank);
}

Word own_rank() { return {.kind = Word::Kind::special, .index = static_cast<u32>(ptx::Special::cluster_ctarank)}; }

Space take_state_space(Form& form) {
  const Space space = form.take_space();
  if (space == Space::generic) form.fail("'" + form.mnemonic().text + "' needs a state space, such as .global");
  if (space == Space::shared_cluster) form.require_capability(90);
  if (space == Space::param) form.require_capability(70);
  return space;
}

// Always a copy of two planes, of which the upper may be a constant.
void decode_cvta(Form& form) {
  const bool to_space = form.take(Modifier::to);
  const Space space = take_state_space(form);
  const Type type = form.take_type({Type::u64});
  read_operands(form, {type, type});
  if (const auto window = window_of(space)) form.decoded.inputs[1] = Word::immediate(to_space ? 0 : *window);
  set_handler(form, copy_planes, OpClass::move);
}

void decode_isspacep(Form& form) {
  const Space space = take_state_space(form);
  read_operands(form, {Type::pred, Type::u64});
  form.input(space == Space::shared ? own_rank() : Word::immediate(0));
  set_handler(form, lanewise<is_in_space>, OpClass::alu, Asked{static_cast<u32>(space)});
}

Type take_cluster_address(Form& form) {
  form.require_capability(90);
  form.take(ptx::Space::shared_cluster);
  return form.take_type({Type::u32, Type::u64});
}

void decode_mapa(Form& form) {
  take_cluster_address(form) == Type::u32 ? define<map_to_block<u32>>(form, OpClass::alu)
                                          : define<map_to_block<u64>>(form, OpClass::alu);
}

void decode_getctarank(Form& form) {
  read_operands(form, {Type::u32, take_cluster_address(form)});
  form.decoded.inputs.resize(1);
  form.input(own_rank());
  set_handler(form, lanewise<owner_rank>, OpClass::alu);
}

// A policy is opaque, and the simulated L2 does not read it, so its value only names the priorities.
void decode_createpolicy(Form& form) {
  form.require_capability(80);
  form.take_type({Type::b64});
  set_handler(form, copy_planes, OpClass::uniform);
  if (form.take(Modifier::cvt)) {
    form.require_one_of({Modifier::l2});
    return read_operands(form, {Type::b64, Type::b64});
  }
  if (form.require_one_of({Modifier::fractional, Modifier::range}) == 0) {
    form.expect_operands(1, 2);
  } else {
    form.take(ptx::Space::global);
    form.expect_operands(4);
  }
  exact_result(form, form.operand(0), Type::b64);
  form.input(Word::immediate(form.require_one_of(
      {Modifier::l2_evict_unchanged, Modifier::l2_evict_first, Modifier::l2_evict_normal, Modifier::l2_evict_last})));
  form.input(Word::immediate(form.take_one_of({Modifier::l2_evict_unchanged, Modifier::l2_evict_first}).value_or(0)));
}

const Family kAddressFamily{
    {Opcode::cvta, decode_cvta},
    {Opcode::isspacep, decode_isspacep},
    {Opcode::mapa, decode_mapa},
    {Opcode::getctarank, decode_getctarank},
    {Opcode::createpolicy, decode_createpolicy},
};

}  // namespace
}  // namespace warpsim
