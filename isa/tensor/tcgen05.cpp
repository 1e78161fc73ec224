// tcgen05: Blackwell's tensor cores, which keep their sums in tensor memory.
#include "isa/ops/async_group.h"
#include "isa/tensor/matrix_form.h"
#include "isa/tensor/tensor_memory.h"

namespace warpsim {
namespace {

using ptx::Type;

constexpr u32 kMostRegisters = 128;

bool take_is_paired(Form& form) { return form.require_one_of({Modifier::cta_group_1, Modifier::cta_group_2}) == 1; }

// A shared address is its low plane too, even where it is written as a generic one.
void append_address(Form& form, const ptx::Operand& operand) {
  const s32 offset = form.address(operand, ptx::Space::shared);
  form.decoded.inputs.back() = Word::immediate(static_cast<u32>(offset));
}

void pad_inputs(Form& form, size_t count) { form.decoded.inputs.resize(count, Word::immediate(0)); }

template <class Flags>
void finish(Form& form, Action action, const Flags& flags) {
  form.decoded.op.action = action;
  form.decoded.op.flags = std::bit_cast<u32>(flags);
  form.decoded.op.access.ordered = true;
  form.decoded.op.access.space = ptx::Space::shared;
  form.decoded.op_class = action == Action::tensor_allocate ? OpClass::barrier : OpClass::warpgroup_mma;
  if (action != Action::tensor_allocate) form.decoded.detail = OnTensorMemory{};
}

void allocation(Form& form, TensorAllocation::Kind kind) {
  using enum TensorAllocation::Kind;
  take_sync_aligned(form);
  finish(form, Action::tensor_allocate, TensorAllocation{kind, take_is_paired(form)});
  form.expect_operands(kind == relinquish ? 0 : 2);
  if (kind == relinquish) return pad_inputs(form, 3);
  form.take_type({Type::b32});
  if (kind == allocate) {
    form.take(ptx::Space::shared);
    append_address(form, form.operand(0));
  } else {
    form.input(form.operand(0), Type::b32);
    pad_inputs(form, 2);
  }
  form.input(form.operand(1), Type::u32);
}

void move(Form& form, bool loads) {
  using Shape = TensorMove::Shape;
  take_sync_aligned(form);
  if (form.take(Modifier::red)) {
    form.require_specific_target({101, 103, 110}, false);
    form.refuse("tcgen05.ld.red is not supported");
  }
  TensorMove flags{
      static_cast<Shape>(form.require_one_of({Modifier::shape_32x32b, Modifier::shape_16x64b, Modifier::shape_16x128b,
                                              Modifier::shape_16x256b, Modifier::shape_16x32bx2})),
      form.take(loads ? Modifier::pack_16b : Modifier::unpack_16b)};
  const u32 registers = (flags.shape == Shape::of_16x256b   ? 4U
                         : flags.shape == Shape::of_16x128b ? 2U
                                                            : 1U)
                        << form.require_one_of({Modifier::x1, Modifier::x2, Modifier::x4, Modifier::x8, Modifier::x16,
                                                Modifier::x32, Modifier::x64, Modifier::x128});
  if (registers > kMostRegisters) form.fail("one instruction can move at most 128 registers");
  form.take_type({Type::b32});
  const bool is_split = flags.shape == Shape::of_16x32bx2;
  form.expect_operands(is_split ? 3 : 2);
  if (is_split) flags.second_half = static_cast<u16>(form.literal(form.operand(loads ? 2 : 1)));
  append_address(form, form.operand(loads ? 1 : 0));
  loads ? fragment_result(form, form.operand(0), registers, Type::b32)
        : fragment_input(form, form.operand(form.operand_count() - 1), registers, Type::b32);
  finish(form, Action::tensor_move, flags);
}

// What comes after the instruction's descriptor.
void append_product_controls(Form& form, const TensorWork& work) {
  const auto is_vector = [&](size_t i) { return form.operand(i).kind == ptx::Operand::Kind::vector; };
  const size_t predicate = work.count != 0 ? 6 : !work.keeps_weights && is_vector(4) ? 5 : 4;
  const bool may_scale = work.kind <= TensorWork::Kind::tf32;
  form.expect_operands(predicate + 1, predicate + (may_scale || work.keeps_weights ? 2 : 1));
  form.input(form.operand(predicate), Type::pred);
  if (form.operand_count() > predicate + 1) {
    if (work.keeps_weights) form.refuse("a mask of zero columns is not supported");
    form.require_specific_target({100});
    const s64 halvings = form.literal(form.operand(predicate + 1));
    if (halvings < 0 || halvings > 15) form.fail(form.operand(predicate + 1), "D's scale must be from 0 to 15");
    form.input(Word::immediate(static_cast<u32>(halvings)));
  }
  pad_inputs(form, kProductRest);
  if (predicate == 5) fragment_input(form, form.operand(4), work.is_paired ? 8 : 4, Type::b32);
  for (size_t i = 4; work.count != 0 && i < predicate; ++i) append_address(form, form.operand(i));
}

void decode_product(Form& form) {
  const std::initializer_list<Modifier> kinds{Modifier::kind_f16,     Modifier::kind_tf32,     Modifier::kind_f8f6f4,
                                              Modifier::kind_i8,      Modifier::kind_mxf8f6f4, Modifier::kind_mxf4,
                                              Modifier::kind_mxf4nvf4};
  if (form.take(Modifier::sp)) form.refuse("tcgen05.mma.sp is not supported");
  const u32 kind = form.require_one_of(kinds);
  TensorWork work{.kind = static_cast<TensorWork::Kind>(kind), .is_paired = take_is_paired(form)};
  if (work.kind == TensorWork::Kind::i8) form.require_specific_target({100, 101, 110}, false);
  if (work.kind >= TensorWork::Kind::mxf8f6f4) work.count = take_scale_count(form, kinds.begin()[kind]);
  work.keeps_weights = !work.is_paired && work.count == 0 && form.take(Modifier::ws);
  work.a_in_tensor_memory = form.operand(1).kind == ptx::Operand::Kind::address;
  form.take(Modifier::collector);

  append_address(form, form.operand(0));
  work.a_in_tensor_memory ? append_address(form, form.operand(1)) : form.input(form.operand(1), Type::b64);
  form.input(form.operand(2), Type::b64);
  form.input(form.operand(3), Type::b32);
  append_product_controls(form, work);
  finish(form, Action::tensor_work, work);
}

void copy(Form& form) {
  u32 shape = form.require_one_of({Modifier::shape_128x256b, Modifier::shape_128x128b, Modifier::shape_4x256b,
                                   Modifier::shape_64x128b, Modifier::shape_32x128b});
  if (form.mnemonic().has(Modifier::shape_64x128b))
    shape += form.require_one_of({Modifier::warpx2_02_13, Modifier::warpx2_01_23});
  if (form.mnemonic().has(Modifier::shape_32x128b)) shape += 1 + form.require_one_of({Modifier::warpx4});
  TensorWork work{.step = TensorWork::Step::copy,
                  .copy_shape = static_cast<TensorWork::CopyShape>(shape),
                  .is_paired = take_is_paired(form)};
  if (form.take(Type::b8x16)) work.count = ptx::bits_of(form.take_type({Type::b4x16_p64, Type::b6x16_p32}));
  form.expect_operands(2);
  append_address(form, form.operand(0));
  form.input(form.operand(1), Type::b64);
  finish(form, Action::tensor_work, work);
}

void shift(Form& form) {
  form.require_specific_target({100, 101, 103, 110}, false);
  form.require_one_of({Modifier::down});
  form.expect_operands(1);
  append_address(form, form.operand(0));
  finish(form, Action::tensor_work, TensorWork{.step = TensorWork::Step::shift, .is_paired = take_is_paired(form)});
}

void commit(Form& form) {
  form.require_one_of({Modifier::mbarrier_arrive_one});
  form.take(ptx::Space::shared_cluster);
  form.take_type({Type::b64});
  const TensorWork work{.step = TensorWork::Step::commit,
                        .is_paired = take_is_paired(form),
                        .multicast = form.take(Modifier::multicast_cluster)};
  form.expect_operands(work.multicast ? 2 : 1);
  append_address(form, form.operand(0));
  pad_inputs(form, kProductB);
  if (work.multicast) form.input(form.operand(1), Type::b16);
  finish(form, Action::tensor_work, work);
}

void tcgen05(Form& form) {
  form.require_tensor_memory();
  if (const auto kind = form.take_one_of({Modifier::alloc, Modifier::dealloc, Modifier::relinquish_alloc_permit}))
    return allocation(form, static_cast<TensorAllocation::Kind>(*kind));
  if (const auto direction = form.take_one_of({Modifier::ld, Modifier::st})) return move(form, *direction == 0);
  if (form.take(Modifier::mma)) return decode_product(form);
  if (form.take(Modifier::cp)) return copy(form);
  if (form.take(Modifier::shift)) return shift(form);
  if (form.take(Modifier::commit)) return commit(form);
  form.expect_operands(0);
  if (form.take_one_of({Modifier::fence_before_thread_sync, Modifier::fence_after_thread_sync}))
    return decode_group_step(form, OpClass::none, {});
  form.require_one_of({Modifier::wait_ld, Modifier::wait_st});
  take_sync_aligned(form);
  decode_group_step(form, OpClass::group_wait, GroupWait{.group = AsyncGroup::warpgroup, .commits_first = true});
}

const Family kTcgen05{{Opcode::tcgen05, tcgen05}};

}  // namespace
}  // namespace warpsim
