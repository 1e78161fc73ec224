// The checks of an access: that it keeps to its array, that its bytes have been written, and that it races with
// nothing.
#include <fmt/core.h>

#include <cstring>

#include "isa/ops/async_copy.h"
#include "isa/syntax/readable_name.h"
#include "sim/exec/bad_address.h"
#include "sim/sanitizer/race_message.h"
#include "sim/sanitizer/sanitizer.h"
#include "sim/sanitizer/visits.h"

namespace warpsim {
namespace {

using ptx::Space;

void report_undefined(const Executor& executor, const UndefinedUse& use, const Op& user) {
  const UnwrittenRead& read = *use.read;
  const Findings::Key key{BugKind::uninitialised_value, line_of(executor.block(), *read.op)};
  Findings& findings = CheckedBlock::of(executor.block()).launch->findings;
  if (!findings.wants(key)) return;
  const u32 lane = (read.lanes >> use.lane & 1U) != 0 ? use.lane : std::countr_zero(read.lanes);
  const Place& place = read.places[lane];
  std::string cause =
      fmt::format("{} of uninitialised {}, {} bytes", read.op->action == Action::atomic ? "atomic update" : "read",
                  describe_place(executor.grid(), place), read.bytes);
  if (&user != read.op)
    cause += fmt::format("; the value {} at {}", use.how, describe_origin(executor.grid().program, user.origin));
  findings.add(key, {executor.warp(), *read.op, lane}, cause,
               place.region != nullptr
                   ? "memory from cudaMalloc holds anything until a copy, a memset or a kernel writes it"
                   : "");
}

}  // namespace

// Of one instruction, in one region or space.
class Sanitizer::AccessCheck {
 public:
  AccessCheck(Sanitizer& sanitizer, Executor& executor, const Op& op, const Place& place, AccessKind kind)
      : sanitizer_(sanitizer), executor_(executor), op_(op), place_(place), kind_(kind) {
    now_ = {.block = block_.order.block(), .pc = pc_, .traits = traits_.visit};
    if (kind != AccessKind::load) now_.traits |= Visit::kWrites;
    if (kind == AccessKind::atomic) now_.traits |= Visit::kStrong;
    if (place.block != nullptr) {
      shadow_ = &*CheckedBlock::of(*place.block).shadow;
    } else if (const Region* region = place.region; region != nullptr && region->kind != RegionKind::constant) {
      if (!region->shadow) region->shadow = std::make_shared<Shadow>(region->address, region->bytes);
      shadow_ = region->shadow.get();
    }
  }

  bool is_of_interest() const {
    return shadow_ != nullptr || (place_.space == Space::local && !op_.access.in_registers);
  }

  void check_lanes(const AddressPattern& pattern, u32 bytes) {
    if (!keeps_to_array(0, pattern.span + bytes)) {
      for (const u32 lane : Bits{pattern.lanes}) check_array(pattern.offsets[lane], bytes, lane);
    }
    if (place_.space == Space::local || !is_all_written(0, pattern.span + bytes)) check_written(pattern, bytes);
    if (kind_ == AccessKind::atomic) {
      for (const u32 lane : Bits{pattern.lanes}) set_written(pattern.offsets[lane], bytes, lane, true);
    }
    if (shadow_ == nullptr || is_held(pattern, bytes)) return;
    release_held_reads();
    if (traits_.is_strong()) {
      for (const u32 lane : Bits{pattern.lanes}) visit_flag(pattern.offsets[lane], {bytes, lane});
      return;
    }
    for_each_run_of_lanes(pattern, bytes, [this](u32 offset, const ByteRun& run) { return visit(offset, run); });
  }

  void check_bytes(const ByteRun& run) {
    const bool is_by_warp = executor_.grid().plans[pc_].aligned;
    if (op_.action <= Action::atomic || op_.action == Action::load_matrix || op_.action == Action::store_matrix ||
        op_.action == Action::copy_async) {
      const u32 each = run.lane_bytes != 0 ? run.lane_bytes : static_cast<u32>(run.bytes);
      for (u32 at = 0; !keeps_to_array(0, run.bytes) && at < run.bytes; at += each)
        check_array(at, each, run.first_lane + at / each);
    }
    if (kind_ == AccessKind::load && place_.region != nullptr && !is_any_written(0, run.bytes, run.first_lane))
      report_unwritten(0, static_cast<u32>(run.bytes), run.first_lane);
    if (shadow_ != nullptr) {
      // The lanes of a warp make such an access together.
      if (is_by_warp) block_.order.meet({warp_, kAllLanes, true});
      note_copy(run);
      release_held_reads();
      if (traits_.is_strong()) {
        visit_flags(run);
      } else {
        visit(0, run);
      }
      if (is_by_warp) block_.order.meet({warp_, kAllLanes, true});
    }
    if (kind_ != AccessKind::load) note_store(run);
  }

 private:
  // The arrays.

  u64 array_address(u64 offset) const {
    const Warp& warp = executor_.warp();
    return place_.address + offset -
           (place_.space == Space::local ? warp.frames[warp.paths.current().frame].local_base : 0);
  }

  bool keeps_to_array(u64 offset, u64 bytes) const {
    const NamedArray& array = traits_.array;
    return array.variable == nullptr || array.variable->variable->space != place_.space ||
           (array_address(offset) >= array.begin && array_address(offset) + bytes <= array.end);
  }

  void check_array(u64 offset, u32 bytes, u32 lane) {
    const Findings::Key key{BugKind::array_overrun, traits_.line};
    if (keeps_to_array(offset, bytes) || !launch_.findings.wants(key)) return;
    const NamedArray& array = traits_.array;
    const std::string name =
        array.variable->variable->name.starts_with("__local_depot")
            ? "a local array"
            : fmt::format("{} array '{}'", ptx::name_of(place_.space), readable_name(array.variable->variable->name));
    const std::string cause = fmt::format(
        "out of bounds: {} of {} bytes, {}", verb_of(launch_.program(), now_), bytes,
        explain_overrun(array_address(offset), array.begin, array.end,
                        array.end == ~0U ? name : fmt::format("{} ({} bytes)", name, array.end - array.begin))
            .where);
    if (kind_ == AccessKind::load && executor_.world().options.allow_stray_reads)
      return executor_.warn(op_, lane, cause);
    launch_.findings.add(key, {executor_.warp(), op_, lane}, cause,
                         "another variable lies there, so a GPU gives no error");
  }

  // What has been written.

  const u8* written_flags(u64 offset) const {
    return place_.region->written + (place_.address - place_.region->address) + offset;
  }

  bool is_all_written(u64 offset, u64 bytes) const {
    constexpr u64 kLongestScan = 4096;
    if (place_.region != nullptr)
      return place_.region->written == nullptr ||
             (bytes <= kLongestScan && std::memchr(written_flags(offset), 0, bytes) == nullptr);
    const std::vector<u32>& written = CheckedBlock::of(*place_.block).shared_written;
    u32 missing = 0;
    for_each_sector(place_.address + offset, bytes,
                    [&](u64 sector, u32 mask, u64) { missing |= mask & ~written[sector]; });
    return missing == 0;
  }

  // A struct's padding may be copied with it, so one written byte is enough.
  bool is_any_written(u64 offset, u64 bytes, u32 lane) const {
    if (place_.region != nullptr)
      return place_.region->written == nullptr || std::memchr(written_flags(offset), 1, bytes) != nullptr;
    u32 found = 0;
    if (place_.block != nullptr) {
      const std::vector<u32>& written = CheckedBlock::of(*place_.block).shared_written;
      for_each_sector(place_.address + offset, bytes,
                      [&](u64 sector, u32 mask, u64) { found |= mask & written[sector]; });
      return found != 0;
    }
    // Calls write parameters unseen, so only the function's own arrays are judged.
    if (traits_.array.variable == nullptr) return true;
    const std::vector<LaneMask>& written = block_.warps[warp_].local_written;
    for (u64 at = place_.address + offset; at < place_.address + offset + bytes; at += 4)
      found |= at / 4 < written.size() ? written[at / 4] >> lane & 1U : 0;
    return found != 0;
  }

  void set_written(u64 offset, u64 bytes, u32 lane, bool is_written) {
    // In global memory, the store does that itself.
    if (place_.block != nullptr)
      CheckedBlock::of(*place_.block).set_written(place_.address + offset, bytes, is_written);
    if (place_.space == Space::local) block_.warps[warp_].set_written(place_.address + offset, bytes, lane, is_written);
  }

  void report_unwritten(u32 offset, u32 bytes, u32 lane) const {
    auto read = std::make_shared<UnwrittenRead>(UnwrittenRead{&op_, bytes, 1U << lane});
    read->places[lane] = place_.advanced(offset);
    report_undefined(executor_, {std::move(read), lane}, op_);
  }

  void check_written(const AddressPattern& pattern, u32 bytes) {
    if (kind_ == AccessKind::atomic) {
      // An exchange may be what gives a word its first value.
      for (const u32 lane : Bits{static_cast<AtomicOp>(op_.flags) == AtomicOp::exchange ? 0 : pattern.lanes}) {
        if (!is_any_written(pattern.offsets[lane], bytes, lane))
          return report_unwritten(pattern.offsets[lane], bytes, lane);
      }
      return;
    }
    const u32 element_bytes = bytes / op_.access.elements, planes = op_.results / op_.access.elements;
    for (u32 element = 0; element < op_.access.elements; ++element) {
      LaneMask lanes = 0;
      for (const u32 lane : Bits{pattern.lanes})
        lanes |= is_any_written(pattern.offsets[lane] + element * element_bytes, element_bytes, lane) ? 0 : 1U << lane;
      if (lanes == 0) continue;
      const auto read = std::make_shared<UnwrittenRead>(UnwrittenRead{&op_, element_bytes, lanes});
      for (const u32 lane : Bits{lanes})
        read->places[lane] = place_.advanced(pattern.offsets[lane] + element * element_bytes);
      for (u32 plane = 0; plane < planes; ++plane)
        block_.warps[warp_].undefined.mark(executor_, op_, element * planes + plane, lanes, read);
      executor_.start_stepping();
    }
  }

  void note_store(const ByteRun& run) {
    CheckedWarp& warp = block_.warps[warp_];
    const u32 each = run.lane_bytes != 0 ? run.lane_bytes : static_cast<u32>(run.bytes);
    const LaneMask lanes = byte_mask(run.first_lane, static_cast<u32>(run.bytes / each));
    const LaneMask undefined = executor_.warp().is_stepped ? warp.undefined.stored_lanes() & lanes : 0;
    set_written(0, run.bytes, run.first_lane, true);
    if (place_.region == nullptr) {
      for (const u32 lane : Bits{undefined}) set_written((lane - run.first_lane) * each, each, lane, false);
      return;
    }
    if (undefined != 0) report_undefined(executor_, *warp.undefined.use_of_stored(lanes), op_);
    if (launch_.program().barriers == 0) return;
    auto& stores = warp.stores_since_barrier;
    const auto same = std::ranges::find(stores, pc_, &std::pair<u32, LaneMask>::first);
    (same != stores.end() ? *same : stores.emplace_back(pc_, 0)).second |= lanes;
  }

  // Races.

  void note_copy(const ByteRun& run) {
    const bool is_bulk = op_.action == Action::copy_bulk || op_.action == Action::copy_tensor;
    if (place_.block == nullptr || (!is_bulk && op_.action != Action::copy_async)) return;
    const AsyncGroup kind = is_bulk ? AsyncGroup::bulk : AsyncGroup::copy;
    CheckedWarp& warp = block_.warps[warp_];
    const CopyInFlight copy{place_.block,
                            static_cast<u32>(place_.address),
                            static_cast<u32>(run.bytes),
                            run.first_lane,
                            kind,
                            warp.groups_committed[static_cast<size_t>(kind)][run.first_lane]};
    if (is_bulk && kind_ == AccessKind::load && BulkFlags::of(op_).direction != BulkDirection::shared_to_global) return;
    (is_bulk && kind_ != AccessKind::load ? sanitizer_.bulk_writes_ : warp.copies).push_back(copy);
    now_.traits |= Visit::kInFlight;
  }

  bool is_held(const AddressPattern& pattern, u32 bytes) {
    if (place_.block == nullptr || place_.block->cluster || kind_ != AccessKind::load || traits_.is_strong())
      return false;
    return block_.held_reads.hold({pattern, timed_visit(), static_cast<u32>(place_.address), bytes, warp_},
                                  block_.order);
  }

  void release_held_reads() {
    if (place_.block != nullptr && !place_.block->cluster) block_.held_reads.make_way_for(now_, block_.order, *shadow_);
  }

  Visit timed_visit() const {
    Visit visit = now_;
    visit.time = block_.order.time();
    return visit;
  }

  void visit_flags(const ByteRun& run) {
    const u32 each = run.lane_bytes != 0 ? run.lane_bytes : static_cast<u32>(run.bytes);
    for (u32 at = 0; at < run.bytes; at += each)
      visit_flag(at, {each, run.first_lane + at / each, 0, static_cast<const u8*>(run.values) + at});
  }

  void visit_flag(u32 offset, const ByteRun& run) {
    auto& flags = place_.block != nullptr ? CheckedBlock::of(*place_.block).flags : sanitizer_.flags_;
    const u64 address = place_.address + offset;
    const Lanes lane = lanes_of(executor_.warp(), 1U << run.first_lane);
    if (op_.results != 0 || traits_.acquires) {
      if (const auto flag = flags.empty() ? flags.end() : flags.find(address); flag != flags.end())
        block_.order.read_flag(lane, flag->second, traits_.reach, traits_.acquires);
      std::array<u64, 4>& latest = block_.latest_flags_read;
      if (latest[0] != address) latest = {address, latest[0], latest[1], latest[2]};
    }
    visit(offset, run);
    if (kind_ != AccessKind::load && (traits_.releases || block_.order.has_fenced()))
      block_.order.write_flag(lane, flags[address], traits_.reach, traits_.releases);
  }

  // Returns whether the shadow has kept it.
  bool visit(u32 offset, const ByteRun& run) {
    if (place_.region != nullptr &&
        (place_.region->kind >= RegionKind::managed || !launch_.unordered_transfers.empty()))
      check_beside_host(offset, run);
    bool was_kept = false;
    for_each_visit(timed_visit(), place_.address + offset, run, warp_, [&](u64 sector, Visit now, u64 done) {
      const u8* values = run.values != nullptr ? static_cast<const u8*>(run.values) + done : nullptr;
      if (values != nullptr && is_unchanged(offset + done, values, std::popcount(now.bytes)))
        now.traits |= Visit::kUnchanged;
      const auto unordered = [&](const Visit& earlier, u32 bytes) {
        return is_of_ordered_launch(earlier) ? 0 : block_.order.unordered(earlier, now, bytes, warp_, skips_l1_);
      };
      const auto race = [&](const Visit& earlier, u32 bytes) {
        judge(sector, earlier, now, bytes, values != nullptr ? values - std::countr_zero(now.bytes) : nullptr);
      };
      // Only the warpgroup as a whole waits for a wgmma, so what follows one warp's wait may overwrite what another
      // read.
      if (op_.action == Action::warpgroup_mma) return shadow_->check(sector, now, unordered, race);
      was_kept = shadow_->add(sector, now, unordered, race);
    });
    return was_kept;
  }

  bool is_unchanged(u64 offset, const u8* values, u32 bytes) const {
    return std::memcmp(place_.host + offset, values, bytes) == 0 && is_all_written(offset, bytes);
  }

  bool is_of_ordered_launch(const Visit& earlier) const {
    if (earlier.block < launch_.first_unordered_block) return true;
    if (launch_.has_block(earlier.block)) return false;
    const CheckedLaunch* other = sanitizer_.launch_of(earlier.block);
    return other == nullptr || launch_.task == nullptr || launch_.talks_to_host ||
           !sanitizer_.is_unordered(*other, *launch_.task);
  }

  // Whether two accesses that nothing orders are part of an idiom that works.
  bool is_excused(u64 sector, const Visit& earlier, const Visit& now, u32 bytes) const {
    const bool is_same_warp = earlier.block == now.block && earlier.first_thread() / kWarpSize == warp_;
    if (is_same_warp && !executor_.has_independent_threads() && earlier.pc != now.pc && !earlier.is(Visit::kInFlight))
      return true;
    // A block that has read a ticket has seen every update before its own, and may reset it.
    if (earlier.is(Visit::kStrong) && earlier.is(Visit::kWrites) && !now.is(Visit::kStrong) && place_.region != nullptr)
      return std::ranges::count(block_.latest_flags_read, sector * kSectorBytes + std::countr_zero(bytes)) != 0;
    // Volatile stores are to a flag if something polls it.
    return earlier.is(Visit::kVolatile) && now.is(Visit::kVolatile) &&
           std::ranges::any_of(shadow_->at(sector), [&](const Visit& visit) {
             return (visit.bytes & bytes) != 0 && visit.is(Visit::kStrong) && !visit.is(Visit::kVolatile);
           });
  }

  // `values` are those of a store, by byte of the sector.
  [[gnu::noinline]] void judge(u64 sector, const Visit& earlier, const Visit& now, u32 bytes, const u8* values) {
    if (is_excused(sector, earlier, now, bytes)) return;
    const auto offset = static_cast<s64>(sector * kSectorBytes - place_.address);
    u32 changed = 0;
    for (const u32 byte : Bits{bytes})
      changed |= values == nullptr || values[byte] != place_.host[offset + byte] ? 1U << byte : 0;
    const bool is_in_flight = earlier.is(Visit::kInFlight);
    const bool is_harmless = now.is(Visit::kWrites)
                                 ? changed == 0 && (earlier.is(Visit::kWrites) || now.is(Visit::kUnchanged))
                                 : earlier.is(Visit::kUnchanged) && !is_in_flight;
    // Cooperative groups have a whole warp store its sum in their scratch, which the user cannot change.
    if (is_harmless && place_.block != nullptr && sector * kSectorBytes < address_map::kSharedBegin) return;
    const u32 byte = std::countr_zero(changed != 0 ? changed : bytes);
    const CheckedLaunch& other = launch_.has_block(earlier.block) ? launch_ : *sanitizer_.launch_of(earlier.block);
    const Apart apart = &other != &launch_ ? Apart::launches : static_cast<Apart>(Shadow::distance(earlier, now));
    const BugKind kind = is_harmless                ? BugKind::same_value_race
                         : is_in_flight             ? BugKind::copy_not_awaited
                         : apart == Apart::launches ? BugKind::stream_race
                                                    : BugKind::race;
    const auto [low, high] = std::minmax(traits_.line, other.traits->ops[earlier.pc].line);
    const auto extent = static_cast<u32>(apart);
    if (!launch_.findings.wants({kind, low, high}, extent)) return;

    Place place = place_;
    place.address += offset + byte;
    const std::string where = describe_place(executor_.grid(), place),
                      rival = describe_visit(other, earlier, byte, apart);
    const std::string_view verb = verb_of(launch_.program(), now);
    std::string cause = fmt::format("race on {}: nothing orders this {} after {}", where, verb, rival);
    std::string_view hint = apart == Apart::launches ? kStreamRaceHint : hint_for_race(launch_, earlier, now, apart);
    if (is_harmless) {
      cause = "same-value " + cause;
      hint = "the value is the same in either order, so this is harmless while it stays so";
    } else if (is_in_flight) {
      cause = fmt::format("race on {}: nothing has waited for the asynchronous copy, so this {} may come before {}",
                          where, verb, rival);
      hint =
          "wait for the copy's group or its mbarrier first, and before any barrier that hands its bytes to other "
          "threads";
    }
    launch_.findings.add({kind, low, high}, {executor_.warp(), op_, now.thread_at(byte) % kWarpSize}, cause, hint,
                         extent);
  }

  void check_beside_host(u32 offset, const ByteRun& run) {
    const u64 address = place_.address + offset;
    const bool writes = kind_ != AccessKind::load;
    if (place_.region->kind >= RegionKind::managed) {
      launch_.talks_to_host |=
          traits_.may_reach_host || (traits_.is_strong() && place_.region->kind == RegionKind::pinned);
      for (u64 page = address / kHostPageBytes; page * kHostPageBytes < address + run.bytes; ++page)
        launch_.host_pages[page * kHostPageBytes] |= writes;
    }
    for (const TransferSide& side : launch_.unordered_transfers) {
      if (launch_.talks_to_host || !(writes || side.writes) || !side.overlaps(address, run.bytes)) continue;
      launch_.talks_to_host = traits_.is_strong() && !writes;
      const Findings::Key key{BugKind::stream_race, traits_.line, ~0U};
      if (launch_.talks_to_host || !launch_.findings.wants(key)) continue;
      launch_.findings.add(key, {executor_.warp(), op_, run.first_lane},
                           fmt::format("race on {}: nothing orders this {} with {}",
                                       describe_place(executor_.grid(), place_.advanced(offset)),
                                       verb_of(launch_.program(), now_), side.describe()),
                           kStreamRaceHint);
    }
  }

  Sanitizer& sanitizer_;
  Executor& executor_;
  const Op& op_;
  const Place& place_;
  const AccessKind kind_;
  const u32 pc_ = pc_of(executor_, op_);
  const u32 warp_ = executor_.warp().index;
  CheckedBlock& block_ = CheckedBlock::of(executor_.block());
  CheckedLaunch& launch_ = *block_.launch;
  const OpTraits& traits_ = launch_.traits->ops[pc_];
  const bool skips_l1_ = traits_.skips_l1 || place_.block != nullptr;
  Shadow* shadow_ = nullptr;
  Visit now_;  // all but its bytes, threads and time
};

void Sanitizer::on_lanes(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                         AccessKind kind) {
  AccessCheck check(*this, executor, op, place, kind);
  if (check.is_of_interest()) check.check_lanes(pattern, bytes);
}

void Sanitizer::on_bytes(Executor& executor, const Op& op, const Place& place, const ByteRun& run, AccessKind kind) {
  AccessCheck check(*this, executor, op, place, kind);
  if (check.is_of_interest()) check.check_bytes(run);
}

void Sanitizer::on_runtime_write(const Warp& warp, u32 lane, u64 address, u64 bytes) {
  CheckedBlock& block = CheckedBlock::of(*warp.block);
  if (const u64 at = address - address_map::kSharedWindow; at < warp.block->shared.size())
    block.set_written(at, bytes, true);
  if (const u64 at = address - address_map::kLocalWindow; at < 4 * warp.storage->local.size())
    block.warps[warp.index].set_written(at, bytes, lane, true);
}

void Sanitizer::before_op(Executor& executor, const Op& op, LaneMask lanes) {
  UndefinedValues& undefined = CheckedBlock::of(executor.block()).warps[executor.warp().index].undefined;
  if (const std::optional<UndefinedUse> use = undefined.follow(executor, op, lanes))
    report_undefined(executor, *use, op);
  if (undefined.empty() && undefined.stored_lanes() == 0) executor.stop_stepping();
}

}  // namespace warpsim
