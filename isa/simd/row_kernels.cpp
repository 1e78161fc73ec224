#include "isa/simd/row_kernels.h"

#include <cstring>

#include "isa/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/simd/row_kernels.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/vectors-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

void analyse(const Row& low, const Row& high, LaneMask active, u32 bias, u32 bytes, AddressPattern& pattern) {
  const u32 first = std::countr_zero(active), top = high[first];
  // Most patterns start at their first lane, which spares one reduction.
  u32 lowest = low[first] + bias;
  Words addresses[kParts];
  LaneMask lanes = 0, lower = 0;
  WARPSIM_EACH_PART(i) {
    addresses[i] = part_of(low, i) + splat_bits(bias);
    lanes |= mask_of(part_of(high, i) == splat_bits(top), i);
    lower |= mask_of(addresses[i] < splat_bits(lowest), i);
  }
  lanes &= active;
  if ((lower & lanes) != 0) {
    Words least = splat_bits(lowest);
    WARPSIM_EACH_PART(i) least = Min(least, IfThenElse(lanes_of(lanes, i), addresses[i], least));
    lowest = GetLane(MinOfLanes(kWords, least));
  }

  Words most = Zero(kWords), any = most;
  LaneMask in_step = 0;
  WARPSIM_EACH_PART(i) {
    const Words offsets = IfThenElseZero(lanes_of(lanes, i), addresses[i] - splat_bits(lowest));
    Store(offsets, kWords, pattern.offsets.lanes + i * kLanes);
    most = Max(most, offsets);
    any = any | offsets;
    in_step |= mask_of(offsets == (part_of(kLaneNumbers, i) - splat_bits(first)) * splat_bits(bytes), i);
  }
  pattern.lowest = u64{top} << 32U | lowest;
  pattern.lanes = lanes;
  pattern.contiguous = (lanes & ~in_step) == 0 && is_one_run(lanes);
  pattern.low_bits = AllTrue(kWords, (any & splat_bits(bytes - 1)) == Zero(kWords)) ? 0 : 1;
  pattern.span =
      pattern.contiguous ? (31 - std::countl_zero(lanes) - first) * bytes : GetLane(MaxOfLanes(kWords, most));
}

u32 hash(const Row& offsets) {
  Words parts[kParts];
  WARPSIM_EACH_PART(i) parts[i] = part_of(offsets, i);
  return hash_of(parts);
}

void fill(Row& to, u32 value, LaneMask active) {
  Words parts[kParts];
  WARPSIM_EACH_PART(i) parts[i] = splat_bits(value);
  store_row(to, parts, active);
}

void copy(Row& to, const Row& from, LaneMask active) {
  Words parts[kParts];
  WARPSIM_EACH_PART(i) parts[i] = part_of(from, i);
  store_row(to, parts, active);
}

bool is_whole_run(const AddressPattern& pattern) { return pattern.contiguous && pattern.lanes == kAllLanes; }

// Copying lane by lane and then shuffling beats the host's gather instructions, the more so the wider the access.
template <u32 kCount>
HWY_INLINE void gather_words(const u8* base, const AddressPattern& pattern, Row* const* rows) {
  HWY_ALIGN u32 staged[kCount * kWarpSize];
  const auto* source = reinterpret_cast<const u32*>(base);
  if (!is_whole_run(pattern)) {
    _Pragma("GCC unroll 32") for (u32 lane = 0; lane < kWarpSize; ++lane) {
      std::memcpy(staged + kCount * lane, base + pattern.offsets[lane], 4 * kCount);
    }
    source = staged;
  }
  Words parts[kCount][kParts];
  WARPSIM_EACH_PART(i) {
    const u32* from = source + i * kLanes * kCount;
    if constexpr (kCount == 1) parts[0][i] = LoadU(kWords, from);
    if constexpr (kCount == 2) LoadInterleaved2(kWords, from, parts[0][i], parts[1][i]);
    if constexpr (kCount == 4) LoadInterleaved4(kWords, from, parts[0][i], parts[1][i], parts[2][i], parts[3][i]);
  }
  const LaneMask lanes = pattern.lanes;
  _Pragma("GCC unroll 4") for (u32 word = 0; word < kCount; ++word) store_row(*rows[word], parts[word], lanes);
}

// When all the lanes' words lie within two vectors, they are picked out of those.
HWY_INLINE bool gather_nearby([[maybe_unused]] const u8* base, [[maybe_unused]] const AddressPattern& pattern,
                              [[maybe_unused]] u32 words, [[maybe_unused]] Row* const* rows) {
#if HWY_TARGET == HWY_AVX3
  const u32 extent = pattern.span / 4 + words;
  if (extent > 2 * kLanes) return false;
  const LaneMask present = kAllLanes >> (kWarpSize - extent), lanes = pattern.lanes;
  const __m512i low = _mm512_maskz_loadu_epi32(static_cast<u16>(present), base);
  const __m512i high = _mm512_maskz_loadu_epi32(static_cast<u16>(present >> kLanes), base + 4 * kLanes);
  for (u32 word = 0; word < words; ++word) {
    Words parts[kParts];
    WARPSIM_EACH_PART(i) {
      const Words places = ShiftRight<2>(part_of(pattern.offsets, i)) + splat_bits(word);
      parts[i] = Words{_mm512_permutex2var_epi32(low, places.raw, high)};
    }
    store_row(*rows[word], parts, lanes);
  }
  return true;
#else
  return false;
#endif
}

void gather(const u8* base, const AddressPattern& pattern, u32 words, Row* const* rows) {
  if (pattern.span == 0) {
    for (u32 i = 0; i < words; ++i) {
      u32 value = 0;
      std::memcpy(&value, base + 4 * i, 4);
      fill(*rows[i], value, pattern.lanes);
    }
    return;
  }
  if (words == 1 && is_whole_run(pattern)) return gather_words<1>(base, pattern, rows);
  if (gather_nearby(base, pattern, words, rows)) return;
  if (words == 1) return gather_words<1>(base, pattern, rows);
  if (words == 2) return gather_words<2>(base, pattern, rows);
  if (words == 4) return gather_words<4>(base, pattern, rows);
  scalar_row_kernels().gather(base, pattern, words, rows);
}

template <u32 kCount>
HWY_INLINE void scatter_words(u8* base, const AddressPattern& pattern, const Row* const* rows) {
  HWY_ALIGN u32 staged[kCount * kWarpSize];
  const bool direct = is_whole_run(pattern);
  u32* const target = direct ? reinterpret_cast<u32*>(base) : staged;
  WARPSIM_EACH_PART(i) {
    const auto word = [&](u32 which) HWY_ATTR { return part_of(*rows[which], i); };
    u32* to = target + i * kLanes * kCount;
    if constexpr (kCount == 1) StoreU(word(0), kWords, to);
    if constexpr (kCount == 2) StoreInterleaved2(word(0), word(1), kWords, to);
    if constexpr (kCount == 4) StoreInterleaved4(word(0), word(1), word(2), word(3), kWords, to);
  }
  if (direct) return;
  for (const u32 lane : Bits{pattern.lanes})
    std::memcpy(base + pattern.offsets[lane], staged + kCount * lane, 4 * kCount);
}

void scatter(u8* base, const AddressPattern& pattern, u32 words, const Row* const* rows) {
  if (words == 1) return scatter_words<1>(base, pattern, rows);
  if (words == 2) return scatter_words<2>(base, pattern, rows);
  if (words == 4) return scatter_words<4>(base, pattern, rows);
  scalar_row_kernels().scatter(base, pattern, words, rows);
}

template <class Narrow>
HWY_INLINE void gather_as(const u8* base, const AddressPattern& pattern, Row& row) {
  HWY_ALIGN Narrow staged[kWarpSize];
  const auto* source = reinterpret_cast<const Narrow*>(base);
  if (!is_whole_run(pattern)) {
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(staged + lane, base + pattern.offsets[lane], sizeof(Narrow));
    source = staged;
  }
  Words parts[kParts];
  WARPSIM_EACH_PART(i) parts[i] = PromoteTo(kWords, LoadU(Rebind<Narrow, ScalableTag<u32>>(), source + i * kLanes));
  store_row(row, parts, pattern.lanes);
}

void gather_narrow(const u8* base, const AddressPattern& pattern, u32 bytes, Row& row) {
  return bytes == 1 ? gather_as<u8>(base, pattern, row) : gather_as<u16>(base, pattern, row);
}

}  // namespace

void supply(RowKernels& kernels) {
  kernels = {analyse, hash, fill, copy, gather, scatter, gather_narrow, kernels.scatter_narrow};
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace warpsim {

RowKernels row_kernels_for([[maybe_unused]] s64 instruction_set) {
  RowKernels kernels = scalar_row_kernels();
#if HWY_TARGETS & HWY_AVX3
  if (instruction_set == HWY_AVX3) simd::N_AVX3::supply(kernels);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (instruction_set == HWY_AVX2) simd::N_AVX2::supply(kernels);
#endif
#if HWY_TARGETS & HWY_NEON
  if (instruction_set == HWY_NEON) simd::N_NEON::supply(kernels);
#endif
  return kernels;
}

const RowKernels& row_kernels() {
  static const RowKernels kFastest = [] {
    const std::vector<simd::InstructionSet> sets = simd::instruction_sets();
    return sets.empty() ? scalar_row_kernels() : row_kernels_for(sets.front());
  }();
  return kFastest;
}

}  // namespace warpsim
#endif
