// What the coalescer would record of an access, worked out from vectors of its addresses. Compiled once for each of
// Highway's targets.
#if defined(WARPSIM_SIM_EXEC_QUICK_RECORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_SIM_EXEC_QUICK_RECORDS_INL_H
#undef WARPSIM_SIM_EXEC_QUICK_RECORDS_INL_H
#else
#define WARPSIM_SIM_EXEC_QUICK_RECORDS_INL_H
#endif

#include "isa/simd/vectors-inl.h"
#include "sim/exec/executor.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {

constexpr u32 kFurthest = 1U << 30U;  // from the first lane, so that distances fit 32 bits

// In bytes from the first lane that is active, and 0 for those that are not.
using Distances = Words[kParts];

HWY_INLINE bool is_zero(Words words) { return AllTrue(kWords, words == Zero(kWords)); }

HWY_INLINE Words union_of(const Distances& distances) {
  Words any = distances[0];
  WARPSIM_EACH_PART(i) any = any | distances[i];
  return any;
}
HWY_INLINE bool are_all_zero(const Distances& distances) { return is_zero(union_of(distances)); }

// Banks go by the distances between lanes, whatever the lowest address.
template <u32 kBytes>
HWY_INLINE u32 count_passes(Executor& executor, const Distances& distances, LaneMask active, u64 first,
                            bool pairs_share) {
  if (kBytes == 4 && is_zero(union_of(distances) & splat_bits(~(kLineBytes - 1)))) return 1;
  return executor.banks().passes(hash_of(distances), active, first, kBytes, pairs_share, [&]() HWY_ATTR {
    AddressPattern pattern;
    pattern.lowest = first;
    pattern.lanes = active;
    WARPSIM_EACH_PART(i) Store(distances[i] + splat_bits(kFurthest), kWords, pattern.offsets.lanes + i * kLanes);
    return pattern;
  });
}

template <u32 kBytes>
HWY_INLINE SharedUse use_of_shared(Executor& executor, const Distances& distances, LaneMask active, u64 first,
                                   AccessKind kind) {
  const u32 least = least_passes(active, kBytes);
  const u32 passes = executor.world().options.ideal.no_bank_conflicts
                         ? least
                         : count_passes<kBytes>(executor, distances, active, first, kind == AccessKind::load);
  return SharedUse::of(kind, passes, least);
}

// In the order of their first lanes.
HWY_INLINE void add_lines_of_load(BurstRecord& burst, const Distances& distances, LaneMask active, u64 first_physical) {
  Row lines;
  LaneMask in_odd_sector = 0, in_upper_half = 0;
  WARPSIM_EACH_PART(i) {
    const Words offsets = distances[i] + splat_bits(static_cast<u32>(first_physical % kLineBytes));
    const Words own = to_bits(ShiftRight<std::countr_zero(kLineBytes)>(as_signed(offsets)));
    Store(own + splat_bits(line_of(first_physical)), kWords, lines.lanes + i * kLanes);
    in_odd_sector |= mask_of(TestBit(offsets, splat_bits(kSectorBytes)), i);
    in_upper_half |= mask_of(TestBit(offsets, splat_bits(2 * kSectorBytes)), i);
  }
  for (LaneMask rest = active; rest != 0;) {
    const LineNumber line = lines[std::countr_zero(rest)];
    LaneMask same = 0;
    WARPSIM_EACH_PART(i) same |= mask_of(part_of(lines, i) == splat_bits(line), i);
    same &= rest;
    rest &= ~same;
    const auto of_half = [&](LaneMask lanes) {
      return u32{(lanes & ~in_odd_sector) != 0} | u32{(lanes & in_odd_sector) != 0} << 1U;
    };
    burst.add_line({.line = line, .sectors = of_half(same & ~in_upper_half) | of_half(same & in_upper_half) << 2U});
  }
}

// Of whole words.
template <u32 kBytes>
HWY_INLINE SharedUse use_of_shared_load(Frame& frame, const Row& addresses, LaneMask active) {
  Distances distances;
  const Words first = splat_bits(addresses[std::countr_zero(active)]);
  WARPSIM_EACH_PART(i) distances[i] = IfThenElseZero(lanes_of(active, i), part_of(addresses, i) - first);
  return use_of_shared<kBytes>(Executor::of(frame), distances, active, 0, AccessKind::load);
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
