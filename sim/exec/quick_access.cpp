#include "sim/exec/quick_access.h"

#include "isa/simd/targets.h"
#include "sim/exec/lane_values.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/exec/quick_access.cpp"
#include <hwy/foreach_target.h>

#include "sim/exec/warp_access-inl.h"

#if WARPSIM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace warpsim::simd::HWY_NAMESPACE {
namespace {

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

// Most stores to global memory fill a line.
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
  const bool fills_line =
      active == kAllLanes && address % kLineBytes == 0 && low[0] < low[kWarpSize - 1] && is_zero(astray);
  const bool is_on_device =
      region != nullptr && region->kind == RegionKind::device && region->holds(address, kLineBytes);
  u8* const line = fills_line && is_on_device ? executor.log.write_line_if_room(*region, address) : nullptr;
  if (line == nullptr) return run<WarpAccess<u32, 1, false, false>, false>(op, frame, active);
  const Row& values = frame.in(op.operands[2]);
  WARPSIM_EACH_PART(i) StoreU(part_of(values, i), kWords, reinterpret_cast<u32*>(line) + i * kLanes);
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
  if constexpr (kCount == 1 && !kShared && !kRecorded && !kLoads) return store_line;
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
  const bool loads = op.action == Action::load, is_shared = op.access.space == Space::shared;
  if (op.access.ordered || (!loads && op.action != Action::store)) return {};
  QuickAccess quick{loads ? choose_space<true>(op.access, is_recorded) : choose_space<false>(op.access, is_recorded)};
  if (quick.call == nullptr) return {};
  if (loads) quick.aim = is_recorded ? choose_aim<true>(op.access) : choose_aim<false>(op.access);
  const u32 bytes = access_bytes(op.access);
  if (loads && keeps_shape(is_shared, is_recorded, bytes)) quick.shortcut = native::Shortcut::load_shape;
  if (is_shared && bytes == 4 && planes_are_words(op.access)) quick.shortcut = native::Shortcut::shared_run;
  return quick;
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
