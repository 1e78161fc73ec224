// The forms that give a predicate or look across lanes: comparisons, shfl and vote.
// clang-format off
#include "isa/simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/masks.cpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "isa/ops/comparison.h"
#include "isa/ops/warp.h"
#include "isa/simd/floats-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

// The commonest comparisons get a handler each.
template <class Vector, u8 kRelations>
Lanes holds(Vector a, Vector b) {
  if constexpr (kRelations == kLess) return RebindMask(kWords, a < b);
  if constexpr (kRelations == kEqual) return RebindMask(kWords, a == b);
  if constexpr (kRelations == kGreater) return RebindMask(kWords, a > b);
  return Not(holds < Vector, kRelations ^ (kLess | kEqual | kGreater) > (a, b));
}

// The rest find how each pair of lanes stands, and pick from that.
struct Order {
  LaneMask less = 0, equal = 0, greater = 0;
};

template <class Vector>
void add_order(Order& order, Vector a, Vector b, u32 part) {
  order.less |= mask_of(RebindMask(kWords, a < b), part);
  order.equal |= mask_of(RebindMask(kWords, a == b), part);
  if (hwy::IsFloat<TFromV<Vector>>()) order.greater |= mask_of(RebindMask(kWords, a > b), part);
}

// Unsigned values are compared as signed ones, which every target can do, by flipping their top bits.
template <class T>
Ints comparable(const Frame& frame, Slot slot, u32 part) {
  const Words value = extended<T>(part_of(frame.in(slot), part));
  return as_signed(std::is_same_v<T, u32> ? value ^ splat_bits(0x8000'0000) : value);
}

template <class T>
Order order_integers(const Frame& frame, Slot a, Slot b) {
  Order order;
  WARPSIM_EACH_PART(i) add_order(order, comparable<T>(frame, a, i), comparable<T>(frame, b, i), i);
  order.greater = ~(order.less | order.equal);
  return order;
}

template <class T>
Order order_of(const Frame& frame, const Slot* inputs) {
  return order_integers<T>(frame, inputs[0], inputs[1]);
}

template <class High>
Order order_of_64(const Frame& frame, const Slot* inputs) {
  const Order low = order_integers<u32>(frame, inputs[0], inputs[2]);
  const Order high = order_integers<High>(frame, inputs[1], inputs[3]);
  return {high.less | (high.equal & low.less), high.equal & low.equal, high.greater | (high.equal & low.greater)};
}

template <class Format>
Order order_of_floats(const Frame& frame, const Slot* inputs) {
  Order order;
  WARPSIM_EACH_PART(i) {
    add_order(order, Format::widen(part_of(frame.in(inputs[0]), i)), Format::widen(part_of(frame.in(inputs[1]), i)), i);
  }
  return order;
}

LaneMask mask_of_doubles(Mask<ScalableTag<double>> even_lanes, Mask<ScalableTag<double>> odd_lanes, u32 part) {
  const Words ones = OddEven(to_bits(VecFromMask(kDoubles, odd_lanes)), to_bits(VecFromMask(kDoubles, even_lanes)));
  return mask_of(MaskFromVec(ones), part);
}

Order order_of_f64(const Frame& frame, const Slot* inputs) {
  Order order;
  WARPSIM_EACH_PART(i) {
    const Wide a{part_of(frame.in(inputs[0]), i), part_of(frame.in(inputs[1]), i)};
    const Wide b{part_of(frame.in(inputs[2]), i), part_of(frame.in(inputs[3]), i)};
    order.less |= mask_of_doubles(even_doubles(a) < even_doubles(b), odd_doubles(a) < odd_doubles(b), i);
    order.equal |= mask_of_doubles(even_doubles(a) == even_doubles(b), odd_doubles(a) == odd_doubles(b), i);
    order.greater |= mask_of_doubles(even_doubles(a) > even_doubles(b), odd_doubles(a) > odd_doubles(b), i);
  }
  return order;
}

template <auto kOrder>
HWY_FLATTEN void set_predicate(const Op& op, Frame& frame, LaneMask active) {
  const auto comparison = std::bit_cast<Comparison>(op.flags);
  const auto [less, equal, greater] = kOrder(frame, op.operands + op.results);
  const u32 wanted = comparison.relations;
  const LaneMask holds = (less & (0 - (wanted / kLess & 1U))) | (equal & (0 - (wanted / kEqual & 1U))) |
                         (greater & (0 - (wanted / kGreater & 1U))) |
                         (~(less | equal | greater) & (0 - (wanted / kUnordered & 1U)));
  if (HWY_LIKELY(op.results == 1)) return frame.set(op.result(0), holds, active);
  const LaneMask c = frame.test(op.input(op.inputs - 1));
  frame.set(op.result(0), combined(holds, c, comparison.combine), active);
  frame.set(op.result(1), combined(~holds, c, comparison.combine), active);
}

template <class Format>
Words ones_if_related(Words a, Words b, u32 relations) {
  const Floats x = Format::widen(a), y = Format::widen(b);
  Words relation = IfThenElse(RebindMask(kWords, x < y), splat_bits(kLess), splat_bits(kUnordered));
  relation = IfThenElse(RebindMask(kWords, x == y), splat_bits(kEqual), relation);
  relation = IfThenElse(RebindMask(kWords, x > y), splat_bits(kGreater), relation);
  return VecFromMask(kWords, TestBit(splat_bits(relations), relation));
}

template <class Format>
Words set_halves(Words a, Words b, Lanes /*always*/, Words if_true, Flags flags) {
  const u32 relations = std::bit_cast<Comparison>(flags.bits).relations;
  const Words upper = ones_if_related<Format>(ShiftRight<16>(a), ShiftRight<16>(b), relations);
  return if_true & (ShiftLeft<16>(upper) | ShiftRight<16>(ones_if_related<Format>(a, b, relations)));
}

template <Shuffle kMode>
HWY_FLATTEN void shuffle(const Op& op, Frame& frame, LaneMask active) {
  Words values[kParts], results[kParts];
  WARPSIM_EACH_PART(i) values[i] = IfThenElseZero(lanes_of(active, i), part_of(frame.in(op.input(0)), i));
  LaneMask in_range = 0;
  WARPSIM_EACH_PART(i) {
    const Words lane = Iota(kWords, i * kLanes), any_lane = splat_bits(kWarpSize - 1);
    const Words b = part_of(frame.in(op.input(1)), i) & any_lane, c = part_of(frame.in(op.input(2)), i);
    const Words segment = ShiftRight<8>(c) & any_lane;
    const Ints limit = as_signed((lane & segment) | AndNot(segment, c & any_lane));
    const Words source = kMode == Shuffle::up          ? lane - b
                         : kMode == Shuffle::down      ? lane + b
                         : kMode == Shuffle::butterfly ? lane ^ b
                                                       : (lane & segment) | AndNot(segment, b);
    const Lanes outside =
        RebindMask(kWords, kMode == Shuffle::up ? as_signed(source) < limit : as_signed(source) > limit);
    const Words from = IfThenElse(outside, lane, source);
    const auto within_part = IndicesFromVec(kWords, from & splat_bits(kLanes - 1));
    results[i] = TableLookupLanes(values[0], within_part);
    WARPSIM_EACH_PART(j) {
      if (j == 0) continue;
      const Lanes is_later = RebindMask(kWords, as_signed(from) > Set(kInts, static_cast<s32>(j * kLanes - 1)));
      results[i] = IfThenElse(is_later, TableLookupLanes(values[j], within_part), results[i]);
    }
    in_range |= mask_of(Not(outside), i);
  }
  frame.set(op.result(1), in_range, active);
  store_row(frame.out(op.result(0)), results, active);
}

HWY_FLATTEN void vote(const Op& op, Frame& frame, LaneMask active) {
  const auto mode = static_cast<Vote>(op.flags);
  const LaneMask votes = frame.test(op.input(0));
  const Row& masks = frame.in(op.input(1));
  for (LaneMask left = active; left != 0;) {
    const LaneMask mask = masks[*Bits{left}];
    LaneMask group = 0;
    WARPSIM_EACH_PART(i) group |= mask_of(part_of(masks, i) == splat_bits(mask), i);
    group &= left;
    left &= ~group;
    const LaneMask members = (mask & active) | group;
    if (mode == Vote::ballot) {
      Words ballots[kParts];
      WARPSIM_EACH_PART(i) ballots[i] = splat_bits(votes & members);
      store_row(frame.out(op.result(0)), ballots, group);
    } else {
      frame.set(op.result(0), carries(mode, votes, members) ? kAllLanes : 0, group);
    }
  }
}

constexpr HotForm kForms[] = {
    form<holds<Words, kEqual>>("setp.eq.{b,u,s}32"),
    form<holds<Words, kLess | kGreater>>("setp.ne.{b,u,s}32"),
    form<holds<Words, kLess>>("setp.{lt,lo}.u32"),
    form<holds<Words, kLess | kEqual>>("setp.{le,ls}.u32"),
    form<holds<Words, kGreater>>("setp.{gt,hi}.u32"),
    form<holds<Words, kGreater | kEqual>>("setp.{ge,hs}.u32"),
    form<holds<Ints, kLess>>("setp.lt.s32"),
    form<holds<Ints, kLess | kEqual>>("setp.le.s32"),
    form<holds<Ints, kGreater>>("setp.gt.s32"),
    form<holds<Ints, kGreater | kEqual>>("setp.ge.s32"),
    {"setp.{eq,ne}.b16 setp.{eq,ne,lt,le,gt,ge,lo,ls,hi,hs}.u16", 1, 2, set_predicate<order_of<u16>>},
    {"setp.{eq,ne,lt,le,gt,ge}.s16", 1, 2, set_predicate<order_of<s16>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,.and,.or}.u32", 2, 3, set_predicate<order_of<u32>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,.and,.or}.s32", 2, 3, set_predicate<order_of<s32>>},
    {"setp.{eq,ne}.b64 setp.{eq,ne,lt,le,gt,ge,lo,ls,hi,hs}.u64", 1, 4, set_predicate<order_of_64<u32>>},
    {"setp.{eq,ne,lt,le,gt,ge}.s64", 1, 4, set_predicate<order_of_64<s32>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,u}.f32 setp.{num,nan}.f32", 1, 2, set_predicate<order_of_floats<F32>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,u}.ftz.f32 setp.{num,nan}.ftz.f32", 1, 2, set_predicate<order_of_floats<F32Ftz>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,u}.f16", 1, 2, set_predicate<order_of_floats<F16>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,u}.bf16", 1, 2, set_predicate<order_of_floats<Bf16>>},
    {"setp.{eq,ne,lt,le,gt,ge}{,u}.f64 setp.{num,nan}.f64", 1, 4, set_predicate<order_of_f64>},
    form<set_halves<F16>>("set.{eq,ne,lt,le,gt,ge}.{f16x2,u32}.f16x2"),
    form<set_halves<Bf16>>("set.{eq,ne,lt,le,gt,ge}.{bf16x2,u32}.bf16x2"),
    {"shfl{,.sync}.up.b32", 2, 4, shuffle<Shuffle::up>},
    {"shfl{,.sync}.down.b32", 2, 4, shuffle<Shuffle::down>},
    {"shfl{,.sync}.bfly.b32", 2, 4, shuffle<Shuffle::butterfly>},
    {"shfl{,.sync}.idx.b32", 2, 4, shuffle<Shuffle::index>},
    {"vote{,.sync}.{all.pred,any.pred,uni.pred,ballot.b32}", 1, 2, vote},
};

}  // namespace
}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

WARPSIM_DECLARE_HOT_FORMS
#endif
