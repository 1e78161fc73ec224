// cp.async, bulk and tensor copies, st.async and red.async.
#include "isa/ops/async_copy.h"

#include <fmt/core.h>

#include "isa/ops/async_group.h"
#include "isa/ops/memory_form.h"

namespace warpsim {
namespace {

using ptx::Space;
using ptx::Type;

void begin_copy(Form& form, Action action, Space destination) {
  form.decoded.op.action = action;
  form.decoded.op.access.space = destination;
  form.decoded.op.access.ordered = true;
  form.decoded.op_class = OpClass::memory;
}

bool is_predicate(const Form& form, const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::reg && form.function().registers[operand.index].type == Type::pred;
}

// Its last input is the bytes to read, or the predicate ignore-src.
void copy_for_thread(Form& form) {
  const bool bypasses_l1 = form.require_one_of({Modifier::ca, Modifier::cg}) == 1;
  const Space destination = form.take_space(), source = form.take_space();
  if (destination != Space::shared || source != Space::global) form.fail("cp.async copies to .shared from .global");
  begin_copy(form, Action::copy_async, destination);
  form.take_one_of({Modifier::l2_64b, Modifier::l2_128b, Modifier::l2_256b});
  const size_t policies = form.take(Modifier::l2_cache_hint) ? 1 : 0;
  form.expect_operands(3, 4 + policies);
  const s64 bytes = form.literal(form.operand(2));
  if (bytes != 16 && (bypasses_l1 || (bytes != 4 && bytes != 8))) {
    form.fail(form.operand(2), bypasses_l1 ? "cp.async.cg copies 16 bytes" : "cp.async.ca copies 4, 8 or 16 bytes");
  }
  Op& op = form.decoded.op;
  op.access.elements = static_cast<u8>(bytes / 4);
  op.access.hint = bypasses_l1 ? CacheHint::bypass_l1 : CacheHint::normal;
  op.offset = form.address(form.operand(0), destination);
  op.flags = static_cast<u32>(form.address(form.operand(1), source));
  if (form.operand_count() < 4 + policies) return form.input(Word::immediate(static_cast<u32>(bytes)));
  form.input(form.operand(3), is_predicate(form, form.operand(3)) ? Type::pred : Type::u32);
}

void arrive_after_copies(Form& form) {
  form.require_one_of({Modifier::arrive});
  form.take_type({Type::b64});
  form.expect_operands(1);
  begin_copy(form, Action::mbarrier, form.take_space());
  Op& op = form.decoded.op;
  op.flags = static_cast<u32>(MbarrierOp::arrive_after_copies);
  op.access.type = Type::b64;
  op.offset = form.address(form.operand(0), op.access.space);
  form.input(Word::immediate(form.take(Modifier::noinc) ? 1 : 0));
  form.input(Word::immediate(0));
}

void append_address(Form& form, const ptx::Operand& operand, Space space) {
  form.input(Word::immediate(static_cast<u32>(form.address(operand, space))));
}

void pad_inputs(Form& form, size_t count) { form.decoded.inputs.resize(count, Word::immediate(0)); }

// [map, {coordinates}]
std::span<const ptx::Operand> tensor_coordinates(const Form& form, const ptx::Operand& tensor, u32 rank) {
  if (tensor.kind != ptx::Operand::Kind::address || tensor.parts.size() != 2) {
    form.fail(tensor, "expected a tensor map and coordinates, such as [%rd1, {%r1, %r2}]");
  }
  return form.elements(tensor.parts[1], rank);
}

// 0 if the copy is not of a tensor.
u32 take_tensor_rank(Form& form) {
  if (!form.take(Modifier::tensor)) return 0;
  if (form.take_one_of({Modifier::im2col, Modifier::im2col_no_offs, Modifier::im2col_w, Modifier::im2col_w_128}))
    form.refuse("tensor copies in im2col mode are not supported", "use .tile mode");
  form.take(Modifier::tile);
  return form.require_one_of({Modifier::dim1, Modifier::dim2, Modifier::dim3, Modifier::dim4, Modifier::dim5}) + 1;
}

constexpr u32 kFourRowCoordinates = 5;

bool take_four_rows(Form& form, u32 rank, Modifier mode) {
  if (rank == 0 || !form.take(mode)) return false;
  // GeForce cards can gather only into their own block.
  form.mnemonic().has(Space::shared) && mode == Modifier::tile_gather4 ? form.require_capability(100)
                                                                       : form.require_tensor_memory();
  if (rank != 2) form.fail("four rows can be gathered or scattered only in a .2d tensor");
  return true;
}

// Approximation: like prefetch, it takes an issue slot and moves nothing.
void prefetch(Form& form, u32 rank) {
  form.require_one_of({Modifier::l2});
  if (!form.take(Space::global)) form.fail("a prefetch needs .global");
  take_cache_hints(form, rank == 0 ? 2 : 1);
  if (rank != 0)
    tensor_coordinates(form, form.operand(0),
                       take_four_rows(form, rank, Modifier::tile_gather4) ? kFourRowCoordinates : rank);
  form.decoded.op.action = Action::nothing;
  form.decoded.op_class = OpClass::converge;
}

BulkDirection direction_of(const Form& form, Space destination, Space source, bool of_tensor) {
  const bool to_shared = destination == Space::shared || destination == Space::shared_cluster;
  if (to_shared && source == Space::global) return BulkDirection::global_to_shared;
  if (destination == Space::global && source == Space::shared) return BulkDirection::shared_to_global;
  if (destination == Space::shared_cluster && source == Space::shared && !of_tensor) {
    return BulkDirection::shared_to_cluster;
  }
  form.fail(fmt::format("there is no such copy to .{} from .{}", name_of(destination), name_of(source)));
}

AtomicOp take_reduction(Form& form) {
  const AtomicOp reduction = take_atomic_op(form);
  if (reduction >= AtomicOp::exchange) form.fail("a reduction cannot exchange");
  return reduction;
}

void take_reduction_type(Form& form, const BulkFlags& flags) {
  form.take(Modifier::noftz);
  const Type type = form.take_type(
      {Type::f16, Type::bf16, Type::b32, Type::u32, Type::s32, Type::b64, Type::u64, Type::s64, Type::f32, Type::f64});
  if (!can_reduce(flags.reduction, type) ||
      (ptx::is_float(type) && flags.direction != BulkDirection::shared_to_global)) {
    form.fail("this reduction does not exist for this type");
  }
  form.decoded.op.access.type = type;
}

void bulk_copy(Form& form, bool reduces) {
  form.require_capability(90);
  if (!reduces && form.take(Modifier::commit_group)) return decode_group_commit(form, AsyncGroup::bulk);
  if (!reduces && form.take(Modifier::wait_group)) {
    form.take(Modifier::read);
    return decode_group_wait(form, AsyncGroup::bulk);
  }
  const u32 rank = take_tensor_rank(form);
  if (!reduces && form.take(Modifier::prefetch)) return prefetch(form, rank);

  const Space destination = form.take_space(), source = form.take_space();
  BulkFlags flags{.direction = direction_of(form, destination, source, rank != 0), .reduces = reduces};
  const bool loads = flags.direction == BulkDirection::global_to_shared;
  const bool stores = flags.direction == BulkDirection::shared_to_global;
  form.require_one_of({stores ? Modifier::bulk_group : Modifier::mbarrier_complete_tx_bytes});
  flags.multicast = loads && destination == Space::shared_cluster && form.take(Modifier::multicast_cluster);
  flags.of_four_rows = !reduces && take_four_rows(form, rank, loads ? Modifier::tile_gather4 : Modifier::tile_scatter4);
  if (const auto group =
          loads && rank != 0 ? form.take_one_of({Modifier::cta_group_1, Modifier::cta_group_2}) : std::nullopt) {
    form.require_tensor_memory();
    flags.signals_in_pair = *group == 1;
  }
  if (reduces) {
    if (loads) form.fail("a reduction must read .shared::cta");
    flags.reduction = take_reduction(form);
    if (rank == 0) take_reduction_type(form, flags);
  }
  begin_copy(form, rank == 0 ? Action::copy_bulk : Action::copy_tensor, destination);
  form.decoded.op.flags = std::bit_cast<u32>(flags);

  const size_t mbarrier = rank == 0 ? 3 : 2, tensor = stores ? 0 : 1;
  take_cache_hints(form, mbarrier + (stores ? 0 : 1) + (flags.multicast ? 1 : 0));
  const auto coordinates =
      rank == 0 ? form.elements(form.operand(2), 1)
                : tensor_coordinates(form, form.operand(tensor), flags.of_four_rows ? kFourRowCoordinates : rank);
  for (size_t i = 0; i < 2; ++i) {
    ptx::Operand address = form.operand(i);
    const bool is_map = rank != 0 && i == tensor;
    if (is_map) address.parts.pop_back();
    append_address(form, address, is_map ? Space::generic : i == 0 ? destination : source);
  }
  if (!stores) append_address(form, form.operand(mbarrier), destination);
  if (flags.multicast) form.input(form.operand(mbarrier + 1), Type::b16);
  pad_inputs(form, kBulkExtent);
  for (const ptx::Operand& coordinate : coordinates) form.input(coordinate, Type::b32);
}

void copy(Form& form) {
  form.require_capability(80);
  const bool reduces = form.take(Modifier::reduce);
  form.require_one_of({Modifier::async});
  if (reduces) form.require_one_of({Modifier::bulk});
  if (reduces || form.take(Modifier::bulk)) return bulk_copy(form, reduces);
  if (form.take(Modifier::mbarrier)) return arrive_after_copies(form);
  if (form.take(Modifier::commit_group)) return decode_group_commit(form, AsyncGroup::copy);
  if (form.take(Modifier::wait_group)) return decode_group_wait(form, AsyncGroup::copy);
  if (!form.take(Modifier::wait_all)) return copy_for_thread(form);
  form.expect_operands(0);
  decode_group_step(form, OpClass::group_wait, GroupWait{.group = AsyncGroup::copy, .commits_first = true});
}

void send_registers(Form& form, const BulkFlags& flags) {
  form.require_capability(90);
  take_ordering(form);
  form.require_one_of({Modifier::mbarrier_complete_tx_bytes});
  const Space space = form.take_space();
  if (space != Space::generic && space != Space::shared_cluster) form.fail("the destination must be .shared::cluster");
  begin_copy(form, Action::copy_bulk, space);
  Access& access = form.decoded.op.access;
  if (flags.reduces) {
    take_reduction_type(form, flags);
  } else {
    access.elements = static_cast<u8>(form.take_vector());
    access.type =
        form.take_type({Type::b32, Type::u32, Type::s32, Type::f32, Type::b64, Type::u64, Type::s64, Type::f64});
    if (access.elements * ptx::bytes_of(access.type) > 16) form.fail("st.async can move at most 16 bytes");
  }
  form.decoded.op.flags = std::bit_cast<u32>(flags);
  form.expect_operands(3);
  append_address(form, form.operand(0), space);
  pad_inputs(form, kBulkMbarrier);
  append_address(form, form.operand(2), space);
  pad_inputs(form, kBulkExtent);
  for (const ptx::Operand& value : form.elements(form.operand(1), access.elements)) form.input(value, access.type);
}

const Family kCopy{{Opcode::cp, copy}};

}  // namespace

bool can_reduce(AtomicOp reduction, Type type) {
  const u32 bits = ptx::bits_of(type);
  if (ptx::is_float(type)) {
    const bool compares = reduction == AtomicOp::min || reduction == AtomicOp::max;
    return type != Type::tf32 && (compares ? bits == 16 : reduction == AtomicOp::add && bits >= 16);
  }
  return bits == 32 || (bits == 64 && reduction != AtomicOp::inc && reduction != AtomicOp::dec);
}

void decode_store_async(Form& form) { send_registers(form, {.direction = BulkDirection::registers_to_cluster}); }

void decode_store_bulk(Form& form) {
  form.require_capability(100);
  form.take(Modifier::weak);
  begin_copy(form, Action::copy_bulk, form.take(Space::shared) ? Space::shared : Space::generic);
  form.decoded.op.flags = std::bit_cast<u32>(BulkFlags{.direction = BulkDirection::zeros_to_shared});
  form.expect_operands(3);
  if (form.literal(form.operand(2)) != 0) form.fail(form.operand(2), "st.bulk can store only 0");
  append_address(form, form.operand(0), form.decoded.op.access.space);
  pad_inputs(form, kBulkExtent);
  form.input(form.operand(1), Type::b32);
}

void decode_reduce_async(Form& form) {
  const AtomicOp reduction = take_reduction(form);
  send_registers(form, {.direction = BulkDirection::registers_to_cluster, .reduction = reduction, .reduces = true});
}

}  // namespace warpsim
