// Instructions that work across a warp's lanes. The last input of each is the member mask, which may differ by lane.
#include "isa/ops/warp.h"

#include <algorithm>
#include <cmath>
#include <compare>

#include "isa/ops/float_formats.h"
#include "isa/ops/lanewise.h"

namespace warpsim {
namespace {

using ptx::Type;

// Gives `work` the lanes of each group that shares a member mask, and those of its members that are present.
template <class Work>
void for_each_group(const Op& op, const Frame& frame, LaneMask active, Work work) {
  const Row masks = frame.in(op.input(op.inputs - 1));
  for (LaneMask left = active; left != 0;) {
    const LaneMask mask = masks[*Bits{left}];
    LaneMask group = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane) group |= masks[lane] == mask ? 1U << lane : 0;
    group &= left;
    work(group, (mask & active) | group);
    left &= ~group;
  }
}

void fill(Row& row, LaneMask lanes, u32 value) {
  for (const u32 lane : Bits{lanes}) row[lane] = value;
}

constexpr LaneMask everywhere(bool value) { return value ? kAllLanes : 0; }

// d, p <- a, b, c, members
void shuffle(const Op& op, Frame& frame, LaneMask active) {
  const auto mode = static_cast<Shuffle>(op.flags);
  const Row values = frame.in(op.input(0));
  LaneMask in_range = 0;
  for (const u32 lane : Bits{active}) {
    const auto source = shuffle_source(mode, lane, frame.in(op.input(1))[lane], frame.in(op.input(2))[lane]);
    // PTX leaves the value from an absent lane open. Zero does not depend on what its register last held.
    const u32 from = source.value_or(lane);
    frame.out(op.result(0))[lane] = (active >> from & 1U) != 0 ? values[from] : 0;
    in_range |= source ? 1U << lane : 0;
  }
  frame.set(op.result(1), in_range, active);
}

// d or p <- p, members
void vote(const Op& op, Frame& frame, LaneMask active) {
  const auto mode = static_cast<Vote>(op.flags);
  const LaneMask votes = frame.test(op.input(0));
  for_each_group(op, frame, active, [&](LaneMask group, LaneMask members) {
    if (mode == Vote::ballot) return fill(frame.out(op.result(0)), group, votes & members);
    frame.set(op.result(0), everywhere(carries(mode, votes, members)), group);
  });
}

// d, and p for .all <- one or two planes, members
template <bool kAll>
void match(const Op& op, Frame& frame, LaneMask active) {
  const Row low = frame.in(op.input(0)), high = frame.in(op.input(op.inputs - 2));
  for_each_group(op, frame, active, [&](LaneMask group, LaneMask members) {
    for (LaneMask left = group; left != 0;) {
      const u32 first = *Bits{left};
      LaneMask same = 0;
      for (const u32 lane : Bits{members})
        same |= low[lane] == low[first] && high[lane] == high[first] ? 1U << lane : 0;
      fill(frame.out(op.result(0)), same & group, kAll && same != members ? 0 : same);
      if constexpr (kAll) frame.set(op.result(1), everywhere(same == members), same & group);
      left &= ~same;
    }
  });
}

enum class Reduction : u8 { add, min, max, bit_and, bit_or, bit_xor };

template <class T>
T combine(Reduction reduction, T a, T b) {
  switch (reduction) {
    case Reduction::add: return static_cast<T>(s64{a} + b);
    case Reduction::min: return std::min(a, b);
    case Reduction::max: return std::max(a, b);
    case Reduction::bit_and: return a & b;
    case Reduction::bit_or: return a | b;
    default: return a ^ b;
  }
}

// d <- a, members
template <class T>
void reduce(const Op& op, Frame& frame, LaneMask active) {
  const Row values = frame.in(op.input(0));
  for_each_group(op, frame, active, [&](LaneMask group, LaneMask members) {
    auto total = static_cast<T>(values[*Bits{members}]);
    for (const u32 lane : Bits{members & (members - 1)}) {
      total = combine(static_cast<Reduction>(op.flags), total, static_cast<T>(values[lane]));
    }
    fill(frame.out(op.result(0)), group, static_cast<u32>(total));
  });
}

struct FloatReduction {
  bool is_greatest = false;
  bool of_magnitudes = false;
  bool keeps_nan = false;
  bool unused = false;
};

// d <- a, members
void reduce_floats(const Op& op, Frame& frame, LaneMask active) {
  const auto how = std::bit_cast<FloatReduction>(op.flags);
  const Row values = frame.in(op.input(0));
  for_each_group(op, frame, active, [&](LaneMask group, LaneMask members) {
    std::optional<float> best;
    bool has_nan = false;
    for (const u32 lane : Bits{members}) {
      const auto value = std::bit_cast<float>(how.of_magnitudes ? values[lane] & kF32.nan() : values[lane]);
      has_nan |= std::isnan(value);
      if (!std::isnan(value) && (!best || std::is_gt(std::strong_order(value, *best)) == how.is_greatest)) best = value;
    }
    fill(frame.out(op.result(0)), group, best && !(has_nan && how.keeps_nan) ? std::bit_cast<u32>(*best) : kF32.nan());
  });
}

// d, p <- members
void elect(const Op& op, Frame& frame, LaneMask active) {
  for_each_group(op, frame, active, [&](LaneMask group, LaneMask members) {
    const u32 leader = *Bits{members};
    fill(frame.out(op.result(0)), group, leader);
    frame.set(op.result(1), 1U << leader, group);
  });
}

void active_mask(const Op& op, Frame& frame, LaneMask active) { fill(frame.out(op.result(0)), active, active); }

// Reads the inputs and then the member mask, which is every lane for a form without one.
void define_collective(Form& form, std::initializer_list<Type> inputs, bool has_mask, Handler handler, OpClass op_class,
                       u32 flags = 0) {
  form.expect_operands(1 + inputs.size() + (has_mask ? 1 : 0));
  size_t next = 1;
  for (const Type type : inputs) exact_input(form, form.operand(next++), type);
  has_mask ? exact_input(form, form.operand(next), Type::b32) : form.input(Word::immediate(kAllLanes));
  set_handler(form, handler, op_class, flags);
  form.decoded.op.action = Action::collective;
}

void require_sync(Form& form, u32 capability) {
  form.require_capability(capability);
  form.require_one_of({Modifier::sync});
}

void decode_shfl(Form& form) {
  const u32 mode = form.require_one_of({Modifier::up, Modifier::down, Modifier::bfly, Modifier::idx});
  const Type type = form.take_type({Type::b32});
  read_result_pair(form, type);
  define_collective(form, {type, type, type}, form.take(Modifier::sync), shuffle, OpClass::shuffle, mode);
}

void decode_vote(Form& form) {
  const u32 mode = form.require_one_of({Modifier::all, Modifier::any, Modifier::uni, Modifier::ballot});
  exact_result(form, form.operand(0),
               form.take_type({static_cast<Vote>(mode) == Vote::ballot ? Type::b32 : Type::pred}));
  define_collective(form, {Type::pred}, form.take(Modifier::sync), vote, OpClass::alu, mode);
}

void decode_match(Form& form) {
  require_sync(form, 70);
  const bool all = form.require_one_of({Modifier::any, Modifier::all}) == 1;
  all ? read_result_pair(form, Type::b32) : exact_result(form, form.operand(0), Type::b32);
  define_collective(form, {form.take_type({Type::b32, Type::b64})}, true, all ? match<true> : match<false>,
                    all ? OpClass::warp_reduce : OpClass::warp_match);
}

void decode_redux(Form& form) {
  require_sync(form, 80);
  if (form.take(Type::f32)) {
    form.require_specific_target({100});
    const FloatReduction how{form.require_one_of({Modifier::min, Modifier::max}) == 1, form.take(Modifier::abs),
                             form.take(Modifier::keep_nan)};
    exact_result(form, form.operand(0), Type::f32);
    return define_collective(form, {Type::f32}, true, reduce_floats, OpClass::warp_reduce, std::bit_cast<u32>(how));
  }
  const u32 reduction = form.require_one_of(
      {Modifier::add, Modifier::min, Modifier::max, Modifier::bit_and, Modifier::bit_or, Modifier::bit_xor});
  const bool is_arithmetic = static_cast<Reduction>(reduction) <= Reduction::max;
  const Type type = is_arithmetic ? form.take_type({Type::u32, Type::s32}) : form.take_type({Type::b32});
  exact_result(form, form.operand(0), type);
  define_collective(form, {type}, true, is_signed(type) ? reduce<s32> : reduce<u32>, OpClass::warp_reduce, reduction);
}

void decode_elect(Form& form) {
  require_sync(form, 90);
  if (form.operand(0).kind != ptx::Operand::Kind::pair) form.fail(form.operand(0), "expected d|p or _|p");
  read_result_pair(form, Type::b32);
  define_collective(form, {}, true, elect, OpClass::alu);
}

void decode_activemask(Form& form) {
  read_operands(form, {form.take_type({Type::b32})});
  set_handler(form, active_mask, OpClass::alu);
}

const Family kWarpFamily{
    {Opcode::shfl, decode_shfl},
    {Opcode::vote, decode_vote},
    {Opcode::match, decode_match},
    {Opcode::redux, decode_redux},
    {Opcode::elect, decode_elect},

    {Opcode::activemask, decode_activemask},
};

}  // namespace
}  // namespace warpsim
