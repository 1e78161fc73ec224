// cp.async. The bytes move when it issues; only the timing model knows that they are still on their way.
#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/lower/operands.h"
#include "sim/exec/coalescer.h"

namespace warpsim {
namespace {

using ptx::Space;

constexpr size_t kSource = 2, kSourceSize = 4;

template <u32 kBytes>
class WarpCopy {
 public:
  WarpCopy(Executor& executor, const Op& op) : executor_(executor), op_(op), records_(executor.records(op)) {}

  void run(LaneMask active) {
    find_destinations(active);
    const LaneMask whole = lanes_reading_all() & active;
    for_each_group(executor_, op_, kSource, static_cast<s32>(op_.flags), Space::global, kBytes, AccessKind::load, whole,
                   [&](const AddressPattern& pattern, const Place& place) { copy_group(pattern, place); });
    for (const u32 lane : Bits{active & ~whole}) copy_part(lane);
    if (records_ && passes_ != 0) amend(executor_.record(op_, Route::copy_async, AccessKind::load));
  }

 private:
  bool has_predicate() const { return is_predicate(op_, kSourceSize); }

  LaneMask lanes_reading_all() const {
    if (has_predicate()) return ~executor_.test(op_.input(kSourceSize));
    const Row& sizes = executor_.in(op_.input(kSourceSize));
    u32 differences = 0;
    for (const u32 size : sizes.lanes) differences |= size ^ kBytes;
    if (differences == 0) return kAllLanes;
    LaneMask lanes = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane) lanes |= (sizes[lane] == kBytes ? 1U : 0U) << lane;
    return lanes;
  }

  void find_destinations(LaneMask active) {
    for_each_group(executor_, op_, 0, op_.offset, Space::shared, kBytes, AccessKind::store, active,
                   [&](const AddressPattern& pattern, const Place& place) {
                     if (place.space != Space::shared) {
                       executor_.fault(FaultKind::illegal_address, op_, std::countr_zero(pattern.lanes),
                                       "cp.async can write only the block's own shared memory");
                     }
                     const auto first = static_cast<u32>(place.address);
                     if (pattern.lanes == kAllLanes) {
                       for (u32 lane = 0; lane < kWarpSize; ++lane) destinations_[lane] = first + pattern.offsets[lane];
                     } else {
                       for (const u32 lane : Bits{pattern.lanes}) destinations_[lane] = first + pattern.offsets[lane];
                     }
                     if (records_) count_passes(pattern);
                   });
  }

  void count_passes(const AddressPattern& pattern) {
    const auto ideal = static_cast<u32>(ceil_div(std::popcount(pattern.lanes) * kBytes, kLineBytes));
    const u32 passes =
        executor_.world().options.ideal.no_bank_conflicts ? ideal : executor_.banks().passes(pattern, kBytes, false);
    passes_ += passes;
    ideal_passes_ += std::min(ideal, passes);
  }

  void copy_group(const AddressPattern& pattern, const Place& place) {
    const bool is_plain =
        executor_.checker() == nullptr && !executor_.log.may_hold(place.address, u64{pattern.span} + kBytes);
    u8* const shared = executor_.block().shared.data();
    const u8* const source = place.host;
    if (is_plain) {
      for (const u32 lane : Bits{executor_.grid().needs_products ? pattern.lanes : 0})
        std::memcpy(shared + destinations_[lane], source + pattern.offsets[lane], kBytes);
    } else {
      for (const u32 lane : Bits{pattern.lanes}) {
        const u32 offset = pattern.offsets[lane];
        copy_lane(lane, {Space::global, place.address + offset, place.host + offset, place.region}, kBytes);
      }
    }
    if (records_) record(pattern, place);
  }

  // A lane that reads nothing may give any address.
  void copy_part(u32 lane) {
    const u32 size = has_predicate() ? 0 : executor_.in(op_.input(kSourceSize))[lane];
    if (size == 0) return copy_lane(lane, {}, 0);
    if (size > kBytes)
      executor_.fault(FaultKind::illegal_instruction, op_, lane, "cp.async's src-size is more than its cp-size");
    const u64 address = executor_.input64(op_, kSource, lane) + static_cast<u64>(s64{static_cast<s32>(op_.flags)});
    const Place place = locate(executor_, op_, lane, Space::global, address, size, kBytes, AccessKind::load);
    copy_lane(lane, place, size);
    if (records_) record({.lowest = address, .lanes = 1U << lane}, place);
  }

  void copy_lane(u32 lane, const Place& source, u32 size) {
    std::array<u8, kBytes> data{};
    if (size != 0) read_bytes(executor_, op_, lane, source, data.data(), size);
    Block& block = executor_.block();
    const u32 offset = destinations_[lane];
    write_bytes(executor_, op_, lane, {Space::shared, offset, &block.shared[offset], nullptr, &block}, data.data(),
                kBytes);
  }

  void record(const AddressPattern& pattern, const Place& place) {
    record_access(executor_, op_, pattern, place, kBytes, AccessKind::load);
    amend(executor_.burst().latest_access());
  }

  // Makes a load's record that of a copy. The first one takes all the passes of the shared-memory side.
  void amend(AccessRecord& record) {
    record.route = Route::copy_async;
    record.hint = op_.access.hint;  // unlike an ordered load, it may hit in L1
    record.passes = static_cast<u16>(std::exchange(passes_, 0));
    record.ideal_passes = static_cast<u16>(std::exchange(ideal_passes_, 0));
  }

  Row destinations_;  // offsets into the block's shared memory
  Executor& executor_;
  const Op& op_;
  const bool records_;
  u32 passes_ = 0;
  u32 ideal_passes_ = 0;
};

template <u32 kBytes>
void copy(const Op& op, Frame& frame, LaneMask active) {
  WarpCopy<kBytes>(Executor::of(frame), op).run(active);
}

Handler choose(const Op& op) {
  return op.access.elements == 4 ? copy<16> : op.access.elements == 2 ? copy<8> : copy<4>;
}

const Binding kCopyAsync{Action::copy_async, choose};

}  // namespace
}  // namespace warpsim
