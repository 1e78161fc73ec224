#include "sim/exec/quick_access.h"

#include <cstring>

#include "isa/simd/targets.h"
#include "sim/exec/coalescer.h"
#include "sim/exec/lane_values.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/exec/quick_access.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/vectors-inl.h"
#include "sim/exec/quick_records-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

using ptx::Space;

constexpr u32 kBytesAhead = 1024;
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

// The kCount elements of that type that each lane moves, and where. With kNarrow, the op's own are narrower, or signed.
template <class Element, u32 kCount, bool kShared, bool kRecorded, bool kNarrow = false>
class WarpAccess {
 public:
  HWY_INLINE WarpAccess(Executor& executor, const Op& op, LaneMask active)
      : executor_(executor), op_(op), active_(active) {}

  HWY_INLINE bool load() {
    if (!locate()) return false;
    const bool is_overlaid = !kShared && meets_own_stores();
    if ((is_overlaid && (!is_run_ || any_line(&StoreLog::is_unsettled))) || !record(AccessKind::load)) return false;
    Words values[kCount][kParts];
    if (is_overlaid) {
      HWY_ALIGN u8 packed[kRunBytes];
      std::memcpy(packed, host_ + first_, kRunBytes);
      executor_.log.overlay(address_, packed, kRunBytes);
      unpack(packed, values);
    } else if (is_run_) {
      // Neighbouring warps run next, and the host's own prefetcher loses track among so many streams.
      if (!kShared) read_ahead_bytes(host_ + first_ + kBytesAhead, kRunBytes);
      if (kRecorded && !kShared) read_ahead_bytes(host_ + first_ + 2 * kRunBytes, kRunBytes);
      unpack(host_ + first_, values);
    } else if (!pick_from_windows(values)) {
      HWY_ALIGN u8 packed[kRunBytes];
      const Row offsets = offsets_as_row();
      _Pragma("GCC unroll 8") for (u32 lane = 0; lane < kWarpSize; ++lane)
          std::memcpy(packed + lane * kBytes, host_ + offsets[lane], kBytes);
      unpack(packed, values);
    }
    if (kNarrow) {
      write_elements(values);
      return true;
    }
    _Pragma("GCC unroll 4") for (u32 i = 0; i < kCount; ++i)
        store_row(executor_.out(op_.result(i)), values[i], active_);
    return true;
  }

  HWY_INLINE bool store() {
    if (!locate() || (!kShared && (!is_run_ || region_->kind == RegionKind::constant)) || !record(AccessKind::store))
      return false;
    HWY_ALIGN u8 packed[kRunBytes];
    pack(kShared && is_run_ ? host_ + first_ : packed);
    if (!kShared) {
      executor_.log.write(*region_, address_, packed, kRunBytes);
    } else if (!is_run_) {
      const Row offsets = offsets_as_row();
      for (const u32 lane : Bits{active_}) std::memcpy(host_ + offsets[lane], packed + lane * kBytes, kBytes);
    }
    return true;
  }

 private:
  static constexpr u32 kBytes = sizeof(Element) * kCount, kRunBytes = kWarpSize * kBytes;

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
    first_ = static_cast<u32>(std::min<u64>(before, std::min(start, kFurthest)));
    last_ = first_ + static_cast<u32>(std::min<u64>(region_->bytes - kBytes - before, std::min(~start, kFurthest)));
    host_ = region_->host_of(address_) - first_;
    return is_zero(others);
  }

  HWY_INLINE bool meets_own_stores() const {
    if (!is_run_) return executor_.log.may_hold(address_ - first_, u64{last_} + kBytes);
    return executor_.log.may_hold(address_, kRunBytes) && any_line(&StoreLog::holds_line_of);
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
  HWY_INLINE bool pick_from_windows(Words (&values)[kCount][kParts]) const {
    constexpr u32 kWindowBytes = 4 * kWindowWords;
    if (sizeof(Element) != 4 || kShared || last_ + kBytes < kWindowBytes) return false;
    u32 starts[kParts];
    Words places[kParts], beyond = Zero(kWords);
    WARPSIM_EACH_PART(i) {
      const u32 last_start = (last_ + kBytes - kWindowBytes) / 4 * 4;
      starts[i] = std::min(first_ + GetLane(distances_[i]), last_start);
      places[i] = ShiftRight<2>(distances_[i] + splat_bits(first_ - starts[i]));
      beyond = beyond | IfThenElseZero(lanes_of(active_, i), places[i] + splat_bits(kCount - 1));
    }
    if (!is_zero(beyond & splat_bits(~(kWindowWords - 1)))) return false;
    // Where one vector will do, the second would only be one more line to fetch.
    const bool is_narrow = is_zero(beyond & splat_bits(~(kLanes - 1)));
    WARPSIM_EACH_PART(i) {
      _Pragma("GCC unroll 4") for (u32 word = 0; word < kCount; ++word) {
        const Words at = places[i] + splat_bits(word);
        values[word][i] = is_narrow ? pick_from_vector(host_ + starts[i], at) : pick_from_window(host_ + starts[i], at);
      }
    }
    return true;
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

// Most loads of shared memory find all of a part's words in one or two vectors, from where those of its first lane are.
template <u32 kCount, bool kRecorded>
bool load_nearby_shared(const Op& op, Frame& frame, LaneMask active) noexcept {
  constexpr u32 kBytes = 4 * kCount, kWindowBytes = 4 * kWindowWords;
  const std::span<u8> shared = Executor::of(frame).shared_variables();
  const Row& addresses = frame.in(op.operands[kCount]);
  const u32 bias = static_cast<u32>(op.offset) - address_map::kSharedBegin;
  const u8* windows[kParts];
  Words places[kParts], any = Zero(kWords);
  WARPSIM_EACH_PART(i) {
    const u32 start = std::min(addresses[i * kLanes] + bias, static_cast<u32>(shared.size()) - kWindowBytes) & -kBytes;
    windows[i] = shared.data() + start;
    places[i] = part_of(addresses, i) + splat_bits(bias - start);
    any = any | IfThenElseZero(lanes_of(active, i), places[i]);
  }
  if (shared.size() < kWindowBytes || !AllTrue(kWords, (any & splat_bits(~(kWindowBytes - kBytes))) == Zero(kWords)))
    return run<WarpAccess<u32, kCount, true, kRecorded>, true>(op, frame, active);
  if (kRecorded) Executor::of(frame).record(op, use_of_shared_load<kBytes>(frame, addresses, active));
  _Pragma("GCC unroll 4") for (u32 word = 0; word < kCount; ++word) {
    Words values[kParts];
    WARPSIM_EACH_PART(i) values[i] = pick_from_window(windows[i], ShiftRight<2>(places[i]) + splat_bits(word));
    store_row(frame.out(op.result(word)), values, active);
  }
  return false;
}

// Most stores to shared memory are of a word from each lane, in a row.
template <bool kRecorded>
bool store_row_in_shared(const Op& op, Frame& frame, LaneMask active) noexcept {
  Executor& executor = Executor::of(frame);
  const std::span<u8> shared = executor.shared_variables();
  const Row &addresses = frame.in(op.operands[0]), &values = frame.in(op.operands[2]);
  const u32 start = addresses[0] + static_cast<u32>(op.offset) - address_map::kSharedBegin;
  Words astray = Zero(kWords);
  WARPSIM_EACH_PART(i) {
    const Words in_step = splat_bits(addresses[0]) + Iota(kWords, i * kLanes) * splat_bits(4);
    astray = astray | IfThenElseZero(lanes_of(active, i), part_of(addresses, i) ^ in_step);
  }
  if (u64{start} + sizeof(Row) > shared.size() || start % 4 != 0 || !is_zero(astray))
    return run<WarpAccess<u32, 1, true, kRecorded>, false>(op, frame, active);
  if (kRecorded) executor.record(op, SharedUse::of(AccessKind::store, 1, 1));
  auto* const words = reinterpret_cast<u32*>(shared.data() + start);
  WARPSIM_EACH_PART(i) {
    u32* const to = words + i * kLanes;
    StoreU(IfThenElse(lanes_of(active, i), part_of(values, i), LoadU(kWords, to)), kWords, to);
  }
  return false;
}

// And most to global memory fill a line.
bool store_line(const Op& op, Frame& frame, LaneMask active) noexcept {
  Executor& executor = Executor::of(frame);
  const Row &low = frame.in(op.operands[0]), &high = frame.in(op.operands[1]);
  Words astray = Zero(kWords);
  WARPSIM_EACH_PART(i) {
    const Words in_step = splat_bits(low[0]) + Iota(kWords, i * kLanes) * splat_bits(4);
    astray = astray | (part_of(low, i) ^ in_step) | (part_of(high, i) ^ splat_bits(high[0]));
  }
  const u64 address = (u64{high[0]} << 32U | low[0]) + static_cast<u64>(s64{op.offset});
  const Region* const region = executor.likely_region_at(address);
  u8* const line = active == kAllLanes && address % kLineBytes == 0 && low[0] < low[kWarpSize - 1] &&
                           region != nullptr && region->kind == RegionKind::device &&
                           region->holds(address, kLineBytes) && is_zero(astray)
                       ? executor.log.write_line_if_room(*region, address)
                       : nullptr;
  if (line == nullptr) return run<WarpAccess<u32, 1, false, false>, false>(op, frame, active);
  const Row& values = frame.in(op.operands[2]);
  WARPSIM_EACH_PART(i) StoreU(part_of(values, i), kWords, reinterpret_cast<u32*>(line) + i * kLanes);
  return false;
}

// As load_nearby_shared, for a word of global memory, as in a row of a matrix, in two rows, or all from one place.
bool load_nearby_global(const Op& op, Frame& frame, LaneMask active) noexcept {
  constexpr u32 kWindowBytes = 4 * kWindowWords;
  Executor& executor = Executor::of(frame);
  const Row &low = frame.in(op.operands[1]), &high = frame.in(op.operands[2]);
  u32 lowest = low[0], highest = low[0];
  Words places[kParts], wrong = Zero(kWords);
  WARPSIM_EACH_PART(i) {
    const u32 start = low[i * kLanes];
    lowest = std::min(lowest, start);
    highest = std::max(highest, start);
    places[i] = part_of(low, i) - splat_bits(start);
    const Words astray =
        (places[i] & splat_bits(~(kWindowBytes - 1))) | ((part_of(low, i) | splat_bits(start)) & splat_bits(3));
    wrong = wrong | IfThenElseZero(lanes_of(active, i), astray | (part_of(high, i) ^ splat_bits(high[0])));
  }
  const u64 address = (u64{high[0]} << 32U | lowest) + static_cast<u64>(s64{op.offset});
  const u64 bytes = u64{highest} - lowest + kWindowBytes;
  const Region* const region = executor.likely_region_at(address);
  if (region == nullptr || region->kind == RegionKind::managed || !region->holds(address, bytes) ||
      highest > 0 - kWindowBytes || op.offset % 4 != 0 || executor.log.may_hold(address, bytes) || !is_zero(wrong))
    return run<WarpAccess<u32, 1, false, false>, true>(op, frame, active);
  const u8* const host = region->host_of(address);
  Words values[kParts];
  WARPSIM_EACH_PART(i) {
    const u8* const window = host + (low[i * kLanes] - lowest);
    values[i] = pick_from_window(window, ShiftRight<2>(places[i]));
    if (i * kLanes % (kHostLineBytes / 4) == 0) __builtin_prefetch(window + kBytesAhead);
  }
  store_row(frame.out(op.result(0)), values, active);
  return false;
}

// As load_nearby_shared finds its windows, for a native::Aim.
template <u32 kCount, bool kRecorded>
bool aim(const Row& addresses, Frame& frame, LaneMask active, s32 offset, u32 range, native::Window& window) noexcept {
  constexpr u32 kBytes = 4 * kCount, kWindowBytes = 4 * kWindowWords;
  const std::span<u8> shared = Executor::of(frame).shared_variables();
  if (shared.size() < range + kBytes) return false;
  const u32 bias = static_cast<u32>(offset) - address_map::kSharedBegin, room = static_cast<u32>(shared.size()) - range;
  const Words last = splat_bits(room - kBytes);
  Words wrong = Zero(kWords), any = wrong;
  WARPSIM_EACH_PART(i) {
    const u32 start = std::min(addresses[i * kLanes] + bias, room - kWindowBytes) & -kBytes;
    const Words own = part_of(addresses, i) + splat_bits(bias), places = own - splat_bits(start);
    wrong = wrong | IfThenElseZero(lanes_of(active, i), (Max(own, last) ^ last) | (own & splat_bits(kBytes - 1)));
    any = any | IfThenElseZero(lanes_of(active, i), places);
    window.starts[i] = shared.data() + (room < kWindowBytes ? 0 : start);
    Store(ShiftRight<2>(places), kWords, window.places.data() + i * kLanes);
  }
  if (room < kWindowBytes || !AllTrue(kWords, (any & splat_bits(~(kWindowBytes - 1))) == Zero(kWords)))
    window.starts[0] = nullptr;
  if (!is_zero(wrong)) return false;
  if (kRecorded) window.note = std::bit_cast<u32>(use_of_shared_load<kBytes>(frame, addresses, active));
  return true;
}

template <u32 kCount, bool kLoads, bool kShared, bool kRecorded>
constexpr native::Call for_words() {
  if constexpr (kLoads && kShared) return load_nearby_shared<kCount, kRecorded>;
  if constexpr (kShared && kCount == 1) return store_row_in_shared<kRecorded>;
  if constexpr (kCount == 1 && !kRecorded) return kLoads ? load_nearby_global : store_line;
  return run<WarpAccess<u32, kCount, kShared, kRecorded>, kLoads>;
}

template <bool kLoads, bool kShared, bool kRecorded>
native::Call choose_width(const Access& access) {
  const u32 bytes = access_bytes(access);
  if (planes_are_words(access)) {
    if (bytes == 4) return for_words<1, kLoads, kShared, kRecorded>();
    if (bytes == 8) return for_words<2, kLoads, kShared, kRecorded>();
    if (bytes == 16) return for_words<4, kLoads, kShared, kRecorded>();
  } else if (access.element_planes == 1) {
    if (bytes == 1) return run<WarpAccess<u8, 1, kShared, kRecorded, true>, kLoads>;
    if (bytes == 2) return run<WarpAccess<u16, 1, kShared, kRecorded, true>, kLoads>;
    if (bytes == 4) return run<WarpAccess<u32, 1, kShared, kRecorded, true>, kLoads>;
    if (bytes == 8) return run<WarpAccess<u32, 2, kShared, kRecorded, true>, kLoads>;
  }
  return nullptr;
}

template <bool kLoads>
native::Call choose_space(const Access& access, bool is_recorded) {
  if (access.space == Space::shared)
    return is_recorded ? choose_width<kLoads, true, true>(access) : choose_width<kLoads, true, false>(access);
  if (access.space != Space::global && access.space != Space::generic && access.space != Space::constant)
    return nullptr;
  return is_recorded ? choose_width<kLoads, false, true>(access) : choose_width<kLoads, false, false>(access);
}

}  // namespace

template <bool kRecorded>
native::Aim choose_aim(const Access& access) {
  if (access.space != Space::shared || !planes_are_words(access)) return nullptr;
  const u32 bytes = access_bytes(access);
  return bytes == 4 ? aim<1, kRecorded> : bytes == 8 ? aim<2, kRecorded> : bytes == 16 ? aim<4, kRecorded> : nullptr;
}

QuickAccess choose_quick_access(const Op& op, bool is_recorded) {
  if (op.access.ordered) return {};
  if (op.action == Action::load)
    return {choose_space<true>(op.access, is_recorded),
            is_recorded ? choose_aim<true>(op.access) : choose_aim<false>(op.access)};
  return {op.action == Action::store ? choose_space<false>(op.access, is_recorded) : nullptr};
}

}  // namespace warpsim::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace warpsim {

QuickAccess quick_access_for([[maybe_unused]] const Op& op, [[maybe_unused]] bool is_recorded,
                             [[maybe_unused]] simd::InstructionSet set) {
#if HWY_TARGETS & HWY_AVX3
  if (set == HWY_AVX3) return simd::N_AVX3::choose_quick_access(op, is_recorded);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (set == HWY_AVX2) return simd::N_AVX2::choose_quick_access(op, is_recorded);
#endif
  return {};
}

}  // namespace warpsim
#endif
