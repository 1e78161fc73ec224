// A load or store whose lanes may lie anywhere in one piece of memory, on vectors. Compiled once for each of Highway's
// targets.
#if defined(WARPSIM_SIM_EXEC_WARP_ACCESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_SIM_EXEC_WARP_ACCESS_INL_H
#undef WARPSIM_SIM_EXEC_WARP_ACCESS_INL_H
#else
#define WARPSIM_SIM_EXEC_WARP_ACCESS_INL_H
#endif

#include <cstring>

#include "isa/simd/vectors-inl.h"
#include "sim/exec/quick_records-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {

using ptx::Space;

// The host's own prefetcher loses track among so many streams. Later warps tend to read further on, and in a matrix the
// next blocks read just beside.
constexpr u32 kBytesAhead = 4096, kBytesBeside = native::LoadShape::kBytesBeside;
constexpr u32 kWindowWords = HWY_TARGET == HWY_AVX3 ? 2 * kLanes : kLanes;

// In both, only the low bits of a place count.
HWY_INLINE Words pick_from_vector(const u8* vector, Words places) {
  return TableLookupLanes(LoadU(kWords, reinterpret_cast<const u32*>(vector)),
                          IndicesFromVec(kWords, places & splat_bits(kLanes - 1)));
}
HWY_INLINE Words pick_from_window(const u8* window, Words places) {
#if HWY_TARGET == HWY_AVX3
  const auto* words = reinterpret_cast<const u32*>(window);
  return Words{_mm512_permutex2var_epi32(LoadU(kWords, words).raw, places.raw, LoadU(kWords, words + kLanes).raw)};
#else
  return pick_from_vector(window, places);
#endif
}

// Of each vector of lanes, if all its words lie within one or two vectors of memory.
struct LoadWindows {
  Words places[kParts];  // in bytes from their window's start
  s32 starts[kParts];    // in bytes from the first active lane
  bool are_narrow;       // one vector will do, and the second would only be one more line to fetch
};

// Whether a load that wide leaves a native::LoadShape. It does if a run of lanes would fit its windows.
constexpr bool keeps_shape(bool is_shared, bool is_recorded, u32 bytes) {
  return HWY_ARCH_X86 && !is_shared && !is_recorded && bytes * kLanes <= 4 * kWindowWords;
}

// The kCount elements of that type that each lane moves, and where. With kNarrow, the op's own are narrower, or signed.
template <class Element, u32 kCount, bool kShared, bool kRecorded, bool kNarrow = false>
class WarpAccess {
 public:
  HWY_INLINE WarpAccess(Executor& executor, const Op& op, LaneMask active)
      : executor_(executor), op_(op), active_(active) {}

  HWY_INLINE bool load() {
    if (!locate()) return false;
    constexpr bool kKeepsShape = keeps_shape(kShared, kRecorded, kBytes);
    LoadWindows windows{};
    const bool has_windows = (kKeepsShape || !is_run_) && find_windows(windows);
    const Reach reach = is_run_       ? Reach{0, kRunBytes}
                        : has_windows ? reach_of(windows)
                                      : Reach{-static_cast<s32>(first_), last_ + kBytes};
    if constexpr (kKeepsShape) {
      if (has_windows) keep_shape(windows);
    }
    const bool is_overlaid = !kShared && meets_own_stores(reach);
    if ((is_overlaid && (!is_run_ || any_line(&StoreLog::is_unsettled))) || !record(AccessKind::load)) return false;
    Words values[kCount][kParts];
    if (is_overlaid) {
      HWY_ALIGN u8 packed[kRunBytes];
      std::memcpy(packed, host_ + first_, kRunBytes);
      executor_.log.overlay(address_, packed, kRunBytes);
      unpack(packed, values);
    } else if (is_run_) {
      read_run(host_ + first_, values);
    } else if (has_windows) {
      read_windows(host_ + first_, windows, values);
    } else {
      HWY_ALIGN u8 packed[kRunBytes];
      const Row offsets = offsets_as_row();
      // At a short stride, the next warps go on from the last lane.
      if (const u32 span = offsets[kWarpSize - 1] - first_; !kShared && span < kBytesAhead / 2)
        read_ahead_lines(host_ + first_ + kBytesAhead, span);
      _Pragma("GCC unroll 8") for (u32 lane = 0; lane < kWarpSize; ++lane)
          std::memcpy(packed + lane * kBytes, host_ + offsets[lane], kBytes);
      unpack(packed, values);
    }
    write_results(values);
    return true;
  }

  HWY_INLINE bool store() {
    if (!locate() || (!kShared && region_->kind == RegionKind::constant) || !record(AccessKind::store)) return false;
    if (!kShared && !is_run_ && executor_.log.is_direct) return false;
    HWY_ALIGN u8 packed[kRunBytes];
    u8* const host = host_;
    pack(kShared && is_run_ ? host + first_ : packed);
    if (is_run_) {
      if (!kShared) executor_.log.write(*region_, address_, packed, kRunBytes);
      return true;
    }
    const Row offsets = offsets_as_row();
    if (!kShared && is_shorter_run()) {
      executor_.log.write(*region_, address_, packed + std::countr_zero(active_) * kBytes,
                          std::popcount(active_) * kBytes);
    } else if (!kShared) {
      executor_.log.scatter(*region_, address_ - first_, {.offsets = offsets, .lanes = active_}, packed, kBytes);
    } else if (active_ == kAllLanes) {
      _Pragma("GCC unroll 8") for (u32 lane = 0; lane < kWarpSize; ++lane)
          std::memcpy(host + offsets[lane], packed + lane * kBytes, kBytes);
    } else {
      for (const u32 lane : Bits{active_}) std::memcpy(host + offsets[lane], packed + lane * kBytes, kBytes);
    }
    return true;
  }

 private:
  static constexpr u32 kBytes = sizeof(Element) * kCount, kRunBytes = kWarpSize * kBytes;

  static constexpr u32 kWindowBytes = 4 * kWindowWords;

  // The bytes that a load may read, from its first active lane on.
  struct Reach {
    s32 lowest;
    u32 extent;
  };

  // True if all the lanes are aligned, and within the memory that the first is in.
  HWY_INLINE bool locate() {
    const Row& low = executor_.in(op_.input(0));
    const u32 lane = std::countr_zero(active_), start = low[lane];
    if (!(kShared ? reach_shared(start) : reach_global(start, lane)) || address_ % kBytes != 0) return false;

    Words out_of_step = Zero(kWords);
    WARPSIM_EACH_PART(i) {
      distances_[i] = IfThenElseZero(lanes_of(active_, i), part_of(low, i) - splat_bits(start));
      out_of_step = out_of_step | (distances_[i] ^ (Iota(kWords, i * kLanes) * splat_bits(kBytes)));
    }
    is_run_ = active_ == kAllLanes && is_zero(out_of_step);
    if (is_run_) return last_ - first_ >= kRunBytes - kBytes;
    Words furthest = Zero(kWords), any = furthest;
    WARPSIM_EACH_PART(i) {
      furthest = Max(furthest, distances_[i] + splat_bits(first_));
      any = any | distances_[i];
    }
    return is_zero((Max(furthest, splat_bits(last_)) ^ splat_bits(last_)) | (any & splat_bits(kBytes - 1)));
  }

  // As at the edge of a grid.
  HWY_INLINE bool is_shorter_run() const {
    Words out_of_step = Zero(kWords);
    WARPSIM_EACH_PART(i) {
      const Words in_step = Iota(kWords, i * kLanes - std::countr_zero(active_)) * splat_bits(kBytes);
      out_of_step = out_of_step | IfThenElseZero(lanes_of(active_, i), distances_[i] ^ in_step);
    }
    return is_one_run(active_) && is_zero(out_of_step);
  }

  HWY_INLINE bool reach_shared(u32 start) {
    const std::span<u8> shared = executor_.shared_variables();
    address_ = start + static_cast<u32>(op_.offset);
    host_ = shared.data();
    first_ = static_cast<u32>(address_) - address_map::kSharedBegin;
    last_ = static_cast<u32>(shared.size()) - kBytes;
    return u64{first_} + kBytes <= shared.size();
  }

  // The reach ends where the low plane would wrap.
  HWY_INLINE bool reach_global(u32 start, u32 lane) {
    const Row& high = executor_.in(op_.input(1));
    Words others = Zero(kWords);
    WARPSIM_EACH_PART(i)
    others = others | IfThenElseZero(lanes_of(active_, i), part_of(high, i) ^ splat_bits(high[lane]));
    address_ = (u64{high[lane]} << 32U | start) + static_cast<u64>(s64{op_.offset});
    region_ = executor_.region_at(address_);
    if (region_ == nullptr || region_->kind == RegionKind::managed || !region_->holds(address_, kBytes)) return false;
    const u64 before = address_ - region_->address;
    first_ = static_cast<u32>(std::min<u64>(before, std::min(start, kFurthest))) / kBytes * kBytes;
    last_ = first_ + static_cast<u32>(std::min<u64>(region_->bytes - kBytes - before, std::min(~start, kFurthest)));
    host_ = region_->host_of(address_) - first_;
    return is_zero(others);
  }

  HWY_INLINE bool meets_own_stores(Reach reach) const {
    return executor_.log.may_hold(address_ + reach.lowest, reach.extent) &&
           (!is_run_ || any_line(&StoreLog::holds_line_of));
  }

  // The shape serves as far each way as the load would stay in its region and its zone, with the same high words.
  HWY_INLINE void keep_shape(const LoadWindows& windows) const {
    const Reach reach = reach_of(windows);
    const u64 begin = address_ + reach.lowest, end = begin + reach.extent, zone = begin / StoreLog::kZoneBytes;
    const u64 given = address_ - static_cast<u64>(s64{op_.offset});
    const s64 low_begin = s64{static_cast<u32>(given)} + reach.lowest;
    const s64 before = std::min<s64>(std::min(begin - region_->address, begin % StoreLog::kZoneBytes), low_begin);
    const s64 after =
        std::min<s64>(std::min(region_->address + region_->bytes, (zone + 1) * StoreLog::kZoneBytes) - end,
                      (s64{1} << 32U) - low_begin - reach.extent);
    if (before < 0 || after < 0) return;
    const u32 step = static_cast<u32>(before) / kBytes * kBytes;
    native::LoadShape& shape = executor_.shape_in_hand();
    shape.active = active_;
    shape.high = static_cast<u32>(given >> 32U);
    shape.form = native::LoadShape::form_of(op_.offset, kBytes);
    shape.generation = executor_.regions_generation();
    shape.least = static_cast<u32>(given) - step;
    shape.room = step + static_cast<u32>(after);
    shape.read = {begin - step, end - step};
    shape.zone = zone % StoreLog::kZones;
    shape.ahead = bytes_ahead(windows);
    WARPSIM_EACH_PART(i) {
      Store(distances_[i], kWords, shape.distances.lanes + i * kLanes);
      Store(windows.places[i], kWords, shape.places.lanes + i * kLanes);
      shape.first_vectors[i] = host_ + first_ + windows.starts[i] - step;
      shape.second_vectors[i] = shape.first_vectors[i] + (windows.are_narrow ? 0 : 4 * kLanes);
    }
  }

  // Of a run.
  HWY_INLINE bool any_line(bool (StoreLog::*test)(u64)) const {
    for (u64 at = address_ / kLineBytes * kLineBytes; at < address_ + kRunBytes; at += kLineBytes) {
      if ((executor_.log.*test)(at)) return true;
    }
    return false;
  }

  // False if the handler must make the record.
  HWY_INLINE bool record(AccessKind kind) {
    if (!kRecorded) return true;
    if (kShared) {
      executor_.record(op_, use_of_shared<kBytes>(executor_, distances_, active_, address_, kind));
      return true;
    }
    const bool is_constant = op_.access.space == Space::constant;
    if (executor_.world().options.ideal.perfect_coalescing || (is_constant && !are_all_zero(distances_)) ||
        (!is_run_ && kind == AccessKind::store))
      return false;
    const u64 physical = physical_address(*region_, address_, executor_.world().device);
    const u32 least = is_constant ? 1 : least_passes(active_, kBytes);
    const u32 passes =
        is_constant || is_run_ ? least : count_passes<kBytes>(executor_, distances_, active_, address_, false);
    AccessRecord& record = executor_.record(op_, is_constant ? Route::constant : Route::global, kind);
    record.passes = static_cast<u16>(passes);
    record.ideal_passes = static_cast<u16>(std::min(passes, least));
    record.lanes = static_cast<u8>(std::popcount(active_));
    record.bytes = kBytes;
    BurstRecord& burst = executor_.burst();
    if (is_constant) {
      burst.add_range(physical, 1);
    } else if (!is_run_) {
      add_lines_of_load(burst, distances_, active_, physical);
    } else if (kRunBytes >= kLineBytes && physical % kLineBytes == 0) {
      for (u32 i = 0; i < kRunBytes / kLineBytes; ++i) burst.add_line({line_of(physical) + i, kAllSectors});
    } else {
      for (u64 line = physical / kLineBytes; line * kLineBytes < physical + kRunBytes; ++line)
        burst.add_line(part_in_line(line, physical, physical + kRunBytes));
    }
    return true;
  }

  // Where each part's words lie close after those of its first lane, one or two vectors hold them all.
  HWY_INLINE bool find_windows(LoadWindows& windows) const {
    if ((kShared && sizeof(Element) == 4) || last_ + kBytes < kWindowBytes) return false;
    const u32 last_start = (last_ + kBytes - kWindowBytes) / sizeof(Element) * sizeof(Element);
    Words beyond = Zero(kWords);
    WARPSIM_EACH_PART(i) {
      const u32 start = std::min(first_ + GetLane(distances_[i]), last_start) - first_;
      const Words places = distances_[i] - splat_bits(start);
      windows.starts[i] = static_cast<s32>(start);
      windows.places[i] = places;
      beyond = beyond | IfThenElseZero(lanes_of(active_, i), ShiftRight<2>(places) + splat_bits(kCount - 1));
    }
    windows.are_narrow = is_zero(beyond & splat_bits(~(kLanes - 1)));
    return is_zero(beyond & splat_bits(~(kWindowWords - 1)));
  }

  static HWY_INLINE Reach reach_of(const LoadWindows& windows) {
    const auto [lowest, highest] = std::ranges::minmax(windows.starts);
    return {lowest, static_cast<u32>(highest) - lowest + (windows.are_narrow ? 4 * kLanes : kWindowBytes)};
  }

  // The next warps tend to take the next rows.
  static HWY_INLINE s64 bytes_ahead(const LoadWindows& windows) {
    return std::max<s64>(kBytesAhead, 4 * s64{windows.starts[kParts / 2]});
  }

  static HWY_INLINE void read_run(const u8* first, Words (&values)[kCount][kParts]) {
    if (!kShared) read_ahead_lines(first + kBytesAhead, kRunBytes);
    if (!kShared) read_ahead_lines(first + std::max(kBytesBeside, 2 * kRunBytes), kRunBytes);
    unpack(first, values);
  }

  static HWY_INLINE void read_windows(const u8* first, const LoadWindows& windows, Words (&values)[kCount][kParts]) {
    WARPSIM_EACH_PART(i) {
      const u8* const window = first + windows.starts[i];
      const Words places = windows.places[i];
      _Pragma("GCC unroll 4") for (u32 word = 0; word < kCount; ++word) {
        const Words at = ShiftRight<2>(places) + splat_bits(word);
        values[word][i] = windows.are_narrow ? pick_from_vector(window, at) : pick_from_window(window, at);
      }
      if (sizeof(Element) < 4) values[0][i] = values[0][i] >> ShiftLeft<3>(places & splat_bits(3));
      if (kShared || i * kLanes % (kHostLineBytes / 4) != 0) continue;
      __builtin_prefetch(window + bytes_ahead(windows));
      __builtin_prefetch(window + kBytesBeside);
    }
  }

  HWY_INLINE void write_results(const Words (&values)[kCount][kParts]) const {
    if (kNarrow) return write_elements(values);
    _Pragma("GCC unroll 4") for (u32 i = 0; i < kCount; ++i)
        store_row(executor_.out(op_.result(i)), values[i], active_);
  }

  static HWY_INLINE void unpack(const u8* packed, Words (&values)[kCount][kParts]) {
    WARPSIM_EACH_PART(i) {
      const Element* from = reinterpret_cast<const Element*>(packed) + i * kLanes * kCount;
      if constexpr (sizeof(Element) < 4) {
        values[0][i] = to_bits(PromoteTo(kInts, LoadU(Rebind<Element, ScalableTag<s32>>(), from)));
      } else if constexpr (kCount == 1) {
        values[0][i] = LoadU(kWords, from);
      } else if constexpr (kCount == 2) {
        LoadInterleaved2(kWords, from, values[0][i], values[1][i]);
      } else {
        LoadInterleaved4(kWords, from, values[0][i], values[1][i], values[2][i], values[3][i]);
      }
    }
  }

  HWY_INLINE void write_elements(const Words (&words)[kCount][kParts]) const {
    const int bits = 8 * kBytes >> std::countr_zero(op_.access.elements);
    const Words kept = splat_bits(ptx::is_signed(op_.access.type) ? ~0U : (1U << bits) - 1);
    for (int element = 0; element < op_.access.elements; ++element) {
      Words values[kParts];
      WARPSIM_EACH_PART(i) {
        const Words at_top = ShiftLeftSame(words[element * bits / 32][i], 32 - bits - element * bits % 32);
        values[i] = to_bits(ShiftRightSame(as_signed(at_top), 32 - bits)) & kept;
      }
      store_row(executor_.out(op_.result(element)), values, active_);
    }
  }

  HWY_INLINE Words input(u32 word, u32 part) const {
    if (!kNarrow) return part_of(executor_.in(op_.input(2 + word)), part);
    const u32 count = op_.access.elements / kCount, bits = 8 * sizeof(Element) / count;
    Words packed = Zero(kWords);
    for (u32 i = 0; i < count; ++i) {
      const Words element = part_of(executor_.in(op_.input(2 + word * count + i)), part);
      packed = packed | ShiftLeftSame(element & splat_bits((1U << bits) - 1), static_cast<int>(i * bits));
    }
    return packed;
  }

  HWY_INLINE void pack(u8* packed) const {
    WARPSIM_EACH_PART(i) {
      Element* to = reinterpret_cast<Element*>(packed) + i * kLanes * kCount;
      if constexpr (sizeof(Element) < 4) {
        constexpr Rebind<Element, ScalableTag<u32>> kElements;
        StoreU(TruncateTo(kElements, input(0, i)), kElements, to);
      } else if constexpr (kCount == 1) {
        StoreU(input(0, i), kWords, to);
      } else if constexpr (kCount == 2) {
        StoreInterleaved2(input(0, i), input(1, i), kWords, to);
      } else {
        StoreInterleaved4(input(0, i), input(1, i), input(2, i), input(3, i), kWords, to);
      }
    }
  }

  HWY_INLINE Row offsets_as_row() const {
    Row offsets;
    WARPSIM_EACH_PART(i) Store(distances_[i] + splat_bits(first_), kWords, offsets.lanes + i * kLanes);
    return offsets;
  }

  Distances distances_;
  Executor& executor_;
  const Op& op_;
  const LaneMask active_;
  const Region* region_ = nullptr;
  u8* host_ = nullptr;   // what the lanes can reach
  u32 first_ = 0;        // the first lane's offset in that
  u32 last_ = 0;         // and the last that a lane may have
  u64 address_ = 0;      // the first lane's
  bool is_run_ = false;  // all lanes, one after another
};

template <class Kind, bool kLoads>
HWY_FLATTEN HWY_NOINLINE bool run(const Op& op, Frame& frame, LaneMask active) noexcept {
  Executor& executor = Executor::of(frame);
  try {
    Kind access(executor, op, active);
    if constexpr (kLoads) {
      if (access.load()) return false;
    } else {
      if (access.store()) return false;
    }
    op.run(op, frame, active);
  } catch (...) {
    executor.hold_exception();
  }
  return executor.is_interrupted();
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
