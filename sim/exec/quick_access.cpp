#include "sim/exec/quick_access.h"

#include <cstring>

#include "isa/simd/targets.h"
#include "sim/exec/coalescer.h"
#include "sim/exec/lane_values.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/exec/quick_access.cpp"
#include <hwy/foreach_target.h>

#include "isa/simd/vectors-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

using ptx::Space;

constexpr u32 kFurthest = 1U << 30U;  // from the first lane, so that distances fit 32 bits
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

// The kCount elements of that type that each lane moves, and where.
template <class Element, u32 kCount, bool kShared, bool kRecorded>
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
      unpack(host_ + first_, values);
    } else if (!pick_from_windows(values)) {
      HWY_ALIGN u8 packed[kRunBytes];
      const Row offsets = offsets_as_row();
      _Pragma("GCC unroll 8") for (u32 lane = 0; lane < kWarpSize; ++lane)
          std::memcpy(packed + lane * kBytes, host_ + offsets[lane], kBytes);
      unpack(packed, values);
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

  // False if the handler must make the record. Banks go by the distances between lanes, whatever the lowest address.
  HWY_INLINE bool record(AccessKind kind) {
    if (!kRecorded) return true;
    if (!kShared && !is_run_) return false;
    AddressPattern pattern;
    pattern.lowest = address_;
    pattern.lanes = active_;
    pattern.contiguous = is_run_;
    pattern.span = is_run_ ? kRunBytes - kBytes : 2 * kFurthest;
    if (!is_run_) {
      WARPSIM_EACH_PART(i) Store(distances_[i] + splat_bits(kFurthest), kWords, pattern.offsets.lanes + i * kLanes);
    }
    const Space space = kShared ? Space::shared : op_.access.space == Space::constant ? Space::constant : Space::global;
    record_access(executor_, op_, pattern, {space, address_, host_ + first_, region_}, kBytes, kind);
    return true;
  }

  // Where each part's words lie close after those of its first lane, one or two vectors hold them all.
  HWY_INLINE bool pick_from_windows(Words (&values)[kCount][kParts]) const {
    constexpr u32 kWindowBytes = 4 * kWindowWords;
    if (sizeof(Element) != 4 || (kShared && !kRecorded) || last_ + kBytes < kWindowBytes) return false;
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

  HWY_INLINE Words input(u32 word, u32 part) const { return part_of(executor_.in(op_.input(2 + word)), part); }

  HWY_INLINE void pack(u8* packed) const {
    WARPSIM_EACH_PART(i) {
      Element* to = reinterpret_cast<Element*>(packed) + i * kLanes * kCount;
      if constexpr (sizeof(Element) < 4) {
        constexpr Rebind<Element, ScalableTag<u32>> kNarrow;
        StoreU(TruncateTo(kNarrow, input(0, i)), kNarrow, to);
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

  static HWY_INLINE bool is_zero(Words words) { return AllTrue(kWords, words == Zero(kWords)); }

  Words distances_[kParts];  // from the first lane; 0 in those that take no part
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
template <u32 kCount>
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
    return run<WarpAccess<u32, kCount, true, false>, true>(op, frame, active);
  _Pragma("GCC unroll 4") for (u32 word = 0; word < kCount; ++word) {
    Words values[kParts];
    WARPSIM_EACH_PART(i) values[i] = pick_from_window(windows[i], ShiftRight<2>(places[i]) + splat_bits(word));
    store_row(frame.out(op.result(word)), values, active);
  }
  return false;
}

// As load_nearby_shared finds its windows, for a native::Aim.
template <u32 kCount>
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
  return AllTrue(kWords, wrong == Zero(kWords));
}

template <u32 kCount, bool kLoads, bool kShared, bool kRecorded>
constexpr native::Call for_words() {
  if constexpr (kLoads && kShared && !kRecorded) return load_nearby_shared<kCount>;
  return run<WarpAccess<u32, kCount, kShared, kRecorded>, kLoads>;
}

template <bool kLoads, bool kShared, bool kRecorded>
native::Call choose_width(const Access& access) {
  const u32 bytes = access_bytes(access);
  if (planes_are_words(access)) {
    if (bytes == 4) return for_words<1, kLoads, kShared, kRecorded>();
    if (bytes == 8) return for_words<2, kLoads, kShared, kRecorded>();
    if (bytes == 16) return for_words<4, kLoads, kShared, kRecorded>();
  } else if (access.elements == 1 && access.element_planes == 1 && !(kLoads && ptx::is_signed(access.type))) {
    if (bytes == 1) return run<WarpAccess<u8, 1, kShared, kRecorded>, kLoads>;
    if (bytes == 2) return run<WarpAccess<u16, 1, kShared, kRecorded>, kLoads>;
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

native::Aim choose_aim(const Access& access) {
  if (access.space != Space::shared || !planes_are_words(access)) return nullptr;
  const u32 bytes = access_bytes(access);
  return bytes == 4 ? aim<1> : bytes == 8 ? aim<2> : bytes == 16 ? aim<4> : nullptr;
}

QuickAccess choose_quick_access(const Op& op, bool is_recorded) {
  if (op.access.ordered) return {};
  if (op.action == Action::load)
    return {choose_space<true>(op.access, is_recorded), is_recorded ? nullptr : choose_aim(op.access)};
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
