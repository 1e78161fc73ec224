// Rows as vectors, and a warp's handler made from a function of them. Compiled once for each of Highway's targets.
#if defined(WARPSIM_ISA_SIMD_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_ISA_SIMD_VECTORS_INL_H
#undef WARPSIM_ISA_SIMD_VECTORS_INL_H
#else
#define WARPSIM_ISA_SIMD_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>
#include <utility>

#include "isa/simd/hot_forms.h"
#include "isa/simd/row_kernels.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

constexpr ScalableTag<u32> kWords;
constexpr ScalableTag<s32> kInts;
constexpr ScalableTag<float> kFloats;
constexpr ScalableTag<u64> kLongs;
constexpr ScalableTag<s64> kSignedLongs;
constexpr ScalableTag<double> kDoubles;
using Words = Vec<ScalableTag<u32>>;
using Ints = Vec<ScalableTag<s32>>;
using Floats = Vec<ScalableTag<float>>;
using Longs = Vec<ScalableTag<u64>>;
using Doubles = Vec<ScalableTag<double>>;
using Lanes = Mask<ScalableTag<u32>>;

// A row is kParts vectors of kLanes.
constexpr u32 kLanes = MaxLanes(kWords);
constexpr u32 kParts = kWarpSize / kLanes;

// Two planes: a 64-bit value, or two results.
struct Wide {
  Words low, high;
};

// A result and its carry.
struct Carried {
  Words value;
  Lanes carry;
};

struct Flags {
  u32 bits;
};

HWY_INLINE Words splat_bits(u32 bits) { return Set(kWords, bits); }
HWY_INLINE Floats splat(float value) { return Set(kFloats, value); }
HWY_INLINE Floats from_bits(Words bits) { return BitCast(kFloats, bits); }
HWY_INLINE Ints as_signed(Words bits) { return BitCast(kInts, bits); }
template <class Vector>
HWY_INLINE Words to_bits(Vector vector) {
  return BitCast(kWords, vector);
}

// The low bits of each lane, extended as a T is.
template <class T>
HWY_INLINE Words extended(Words a) {
  constexpr int kSpare = 32 - 8 * sizeof(T);
  if constexpr (kSpare == 0) return a;
  if constexpr (std::is_signed_v<T>) return to_bits(ShiftRight<kSpare>(as_signed(ShiftLeft<kSpare>(a))));
  return a & splat_bits(~0U >> kSpare);
}

// 64-bit values are worked on as two vectors, of the even lanes and of the odd: so no data crosses a vector.
HWY_INLINE Longs even(Wide a) {
  return BitCast(kLongs, OddEven(to_bits(ShiftLeft<32>(BitCast(kLongs, a.high))), a.low));
}
HWY_INLINE Longs odd(Wide a) {
  return BitCast(kLongs, OddEven(a.high, to_bits(ShiftRight<32>(BitCast(kLongs, a.low)))));
}
template <class Vector>
HWY_INLINE Wide join(Vector even_lanes, Vector odd_lanes) {
  return {OddEven(to_bits(ShiftLeft<32>(BitCast(kLongs, odd_lanes))), to_bits(even_lanes)),
          OddEven(to_bits(odd_lanes), to_bits(ShiftRight<32>(BitCast(kLongs, even_lanes))))};
}
HWY_INLINE Doubles even_doubles(Wide a) { return BitCast(kDoubles, even(a)); }
HWY_INLINE Doubles odd_doubles(Wide a) { return BitCast(kDoubles, odd(a)); }

// Exactly. Within 2^52 + x lie the bits of x.
template <class T>
HWY_INLINE Wide integer_to_f64(Words a) {
  constexpr u32 kBias = std::is_signed_v<T> ? 0x8000'0000 : 0;
  const Wide biased{a ^ splat_bits(kBias), splat_bits(0x4330'0000)};
  const Doubles offset = Set(kDoubles, 0x1p52 + kBias);
  return join(even_doubles(biased) - offset, odd_doubles(biased) - offset);
}

// The low 32 bits of doubles that are integers.
HWY_INLINE Words integral_to_words(Doubles even_lanes, Doubles odd_lanes) {
  const Doubles rounder = Set(kDoubles, 0x1.8p52);
  return join(even_lanes + rounder, odd_lanes + rounder).low;
}

HWY_INLINE Words part_of(const Row& row, u32 part) { return Load(kWords, row.lanes + part * kLanes); }

HWY_INLINE Lanes lanes_of(LaneMask mask, u32 part) {
  const u64 bits = mask >> (part * kLanes);
  return LoadMaskBits(kWords, reinterpret_cast<const u8*>(&bits));
}

HWY_INLINE LaneMask mask_of(Lanes lanes, u32 part) {
  u64 bits = 0;
  StoreMaskBits(kWords, lanes, reinterpret_cast<u8*>(&bits));
  return static_cast<LaneMask>(bits) << (part * kLanes);
}

#define WARPSIM_EACH_PART(part) _Pragma("GCC unroll 8") for (u32 part = 0; (part) < kParts; ++(part))

HWY_INLINE void store_row(Row& row, const Words (&parts)[kParts], LaneMask active) {
  if (HWY_LIKELY(active == kAllLanes)) {
    WARPSIM_EACH_PART(i) Store(parts[i], kWords, row.lanes + i * kLanes);
  } else {
    // A whole store, unlike a masked one, is forwarded to the next load.
    WARPSIM_EACH_PART(i)
    Store(IfThenElse(lanes_of(active, i), parts[i], part_of(row, i)), kWords, row.lanes + i * kLanes);
  }
}

// See RowKernels::hash.
HWY_INLINE u32 hash_of(const Words (&parts)[kParts]) {
  Words sum = Zero(kWords);
  WARPSIM_EACH_PART(i) {
    const Words product = parts[i] * part_of(kHashFactors, i);
    sum += product ^ ShiftRight<15>(product);
  }
  return GetLane(SumOfLanes(kWords, sum));
}

template <class T>
constexpr size_t kSlots = std::is_same_v<T, Flags>                                ? 0
                          : std::is_same_v<T, Wide> || std::is_same_v<T, Carried> ? 2
                                                                                  : 1;

template <class T>
HWY_INLINE T read_part(const Op& op, const Frame& frame, const Slot* slot, u32 part) {
  if constexpr (std::is_same_v<T, Flags>) {
    return {op.flags};
  } else if constexpr (std::is_same_v<T, Lanes>) {
    return lanes_of(frame.test(*slot), part);
  } else if constexpr (std::is_same_v<T, Wide>) {
    return {part_of(frame.in(slot[0]), part), part_of(frame.in(slot[1]), part)};
  } else {
    return BitCast(DFromV<T>(), part_of(frame.in(*slot), part));
  }
}

template <auto kFunction>
struct Signature;

template <class Result, class... Inputs, Result (*kFunction)(Inputs...)>
struct Signature<kFunction> {
  static constexpr size_t first_slot(size_t input) {
    size_t place = 0, slots = kSlots<Result>;
    ((slots += place++ < input ? kSlots<Inputs> : 0), ...);
    return slots;
  }
  static constexpr u16 kResults = kSlots<Result>;
  static constexpr u16 kInputs = (0 + ... + kSlots<Inputs>);

  template <size_t... kInput>
  static HWY_INLINE Result compute(const Op& op, const Frame& frame, u32 part, std::index_sequence<kInput...>) {
    return kFunction(read_part<Inputs>(op, frame, op.operands + first_slot(kInput), part)...);
  }

  static HWY_FLATTEN void run(const Op& op, Frame& frame, LaneMask active) {
    [[maybe_unused]] Words low[kParts], high[kParts];
    [[maybe_unused]] LaneMask predicate = 0;
    WARPSIM_EACH_PART(i) {
      const Result result = compute(op, frame, i, std::index_sequence_for<Inputs...>{});
      if constexpr (std::is_same_v<Result, Wide>) {
        low[i] = result.low;
        high[i] = result.high;
      } else if constexpr (std::is_same_v<Result, Carried>) {
        low[i] = result.value;
        predicate |= mask_of(result.carry, i);
      } else if constexpr (std::is_same_v<Result, Lanes>) {
        predicate |= mask_of(result, i);
      } else {
        low[i] = to_bits(result);
      }
    }
    if constexpr (std::is_same_v<Result, Lanes>) return frame.set(op.result(0), predicate, active);
    // Vector stores may alias anything, so the rows are found first.
    Row& first = frame.out(op.result(0));
    if constexpr (std::is_same_v<Result, Carried>) frame.set(op.result(1), predicate, active);
    if constexpr (std::is_same_v<Result, Wide>) store_row(frame.out(op.result(1)), high, active);
    store_row(first, low, active);
  }
};

// The forms that `kFunction` computes: its parameters are their inputs, and then perhaps their Flags.
template <auto kFunction>
constexpr HotForm form(std::string_view mnemonics) {
  return {mnemonics, Signature<kFunction>::kResults, Signature<kFunction>::kInputs, Signature<kFunction>::run};
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Declares a file's kForms. It goes after HWY_AFTER_NAMESPACE(), since it runs on hosts that lack the target too.
#define WARPSIM_DECLARE_HOT_FORMS                      \
  namespace warpsim::simd::HWY_NAMESPACE {             \
  static const HotForms kDeclared(HWY_TARGET, kForms); \
  }
#endif

#endif
