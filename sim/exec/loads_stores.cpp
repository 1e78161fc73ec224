// ld and st, in every state space.
#include <cstring>

#include "sim/exec/coalescer.h"
#include "sim/exec/lane_values.h"

namespace warpsim {
namespace {

using ptx::Space;

constexpr u32 kMostAccessBytes = 4 * kMostAccessWords;
using RowPointers = std::array<Row*, kMostAccessWords>;

RowPointers pointers_to(LaneWords& words) {
  RowPointers rows;
  for (u32 i = 0; i < kMostAccessWords; ++i) rows[i] = &words.rows[i];
  return rows;
}

void gather(const RowKernels& kernels, const u8* host, const AddressPattern& pattern, u32 bytes, Row* const* rows) {
  if (bytes >= 4) return kernels.gather(host, pattern, bytes / 4, rows);
  kernels.gather_narrow(host, pattern, bytes, *rows[0]);
}

void scatter(const RowKernels& kernels, u8* host, const AddressPattern& pattern, u32 bytes, const Row* const* rows) {
  if (bytes >= 4) return kernels.scatter(host, pattern, bytes / 4, rows);
  kernels.scatter_narrow(host, pattern, bytes, *rows[0]);
}

template <class Test>
bool any_line(const AddressPattern& pattern, u64 address, Test test) {
  u64 last = ~u64{0};
  for (const u32 lane : Bits{pattern.lanes}) {
    const u64 at = address + pattern.offsets[lane];
    if (std::exchange(last, at / kLineBytes) != at / kLineBytes && test(at)) return true;
  }
  return false;
}

enum class Source : u8 { memory, each_lane, commit };

Source source_of(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes) {
  if (place.space == Space::shared) return Source::memory;
  const Source when_settled = executor.log.is_direct ? Source::memory : Source::commit;
  if (place.space == Space::shared_cluster) return when_settled;
  if (place.region == nullptr) return place.host != nullptr ? Source::memory : Source::each_lane;
  if (op.access.ordered) {
    executor.polled_host_memory |= place.region->is_written_from_outside();
    return when_settled;
  }
  StoreLog& log = executor.log;
  if (log.may_hold(place.address, pattern.span + bytes) &&
      any_line(pattern, place.address, [&](u64 at) { return log.holds_line_of(at); })) {
    return any_line(pattern, place.address, [&](u64 at) { return log.is_unsettled(at); }) ? Source::commit
                                                                                          : Source::each_lane;
  }
  return Source::memory;
}

void load_at_commit(Executor& executor, const Op& op, const AddressPattern& pattern, const u8* host, u32 bytes) {
  executor.log.defer([&op, frame = static_cast<const Frame&>(executor), pattern, host, bytes] {
    LaneWords words;
    gather(row_kernels(), host, pattern, bytes, pointers_to(words).data());
    unpack_results(op, frame, words, pattern.lanes);
  });
  executor.await_results(op);
}

void load_each_lane(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                    Row* const* rows) {
  if (place.space == Space::local && bytes >= 4) {
    const Row* local = executor.warp().storage->local.data() + place.address / 4;
    for (u32 i = 0; i < bytes / 4; ++i) {
      if (pattern.span == 0) {
        executor.kernels().copy(*rows[i], local[i], pattern.lanes);
      } else {
        for (const u32 lane : Bits{pattern.lanes}) (*rows[i])[lane] = local[pattern.offsets[lane] / 4 + i][lane];
      }
    }
    return;
  }
  for (const u32 lane : Bits{pattern.lanes}) {
    std::array<u32, kMostAccessWords> value{};
    read_bytes(executor, op, lane, place.advanced(pattern.offsets[lane]), value.data(), bytes);
    for (u32 i = 0; i < words_in(bytes); ++i) (*rows[i])[lane] = value[i];
  }
}

// Neighbouring warps run next, and the host's own prefetcher loses track among so many streams.
void read_ahead_next(const u8* host, u32 bytes) {
  for (u32 line = 0; line < bytes; line += 64) __builtin_prefetch(host + 2 * bytes + line);
}

template <bool kDirect>
void load(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 bytes = kDirect ? 4 * op.results : access_bytes(op.access);
  for_each_group(executor, op, 0, op.offset, op.access.space, bytes, AccessKind::load, active,
                 [&](const AddressPattern& pattern, const Place& place) {
                   if (executor.records(op)) record_access(executor, op, pattern, place, bytes, AccessKind::load);
                   if (Checker* checker = executor.checker())
                     checker->on_lanes(executor, op, pattern, place, bytes, AccessKind::load);
                   const Source source = source_of(executor, op, pattern, place, bytes);
                   if (source == Source::commit) return load_at_commit(executor, op, pattern, place.host, bytes);

                   LaneWords words;
                   RowPointers rows;
                   for (u32 i = 0; i < words_in(bytes); ++i)
                     rows[i] = kDirect ? &frame.out(op.result(i)) : &words.rows[i];
                   if (source == Source::memory) {
                     if (place.region != nullptr && pattern.contiguous) read_ahead_next(place.host, kWarpSize * bytes);
                     gather(executor.kernels(), place.host, pattern, bytes, rows.data());
                   } else {
                     load_each_lane(executor, op, pattern, place, bytes, rows.data());
                   }
                   if (!kDirect) unpack_results(op, frame, words, pattern.lanes);
                 });
}

AddressPattern packed_lanes(u32 bytes) {
  AddressPattern pattern{.offsets = {}, .lanes = kAllLanes};
  for (u32 lane = 0; lane < kWarpSize; ++lane) pattern.offsets[lane] = lane * bytes;
  pattern.span = (kWarpSize - 1) * bytes;
  pattern.contiguous = true;
  return pattern;
}

void store_each_lane(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                     const Row* const* rows) {
  for (const u32 lane : Bits{pattern.lanes}) {
    std::array<u32, kMostAccessWords> value;
    for (u32 i = 0; i < words_in(bytes); ++i) value[i] = (*rows[i])[lane];
    write_bytes(executor, op, lane, place.advanced(pattern.offsets[lane]), value.data(), bytes);
  }
}

// Lanes that may share an address go one by one, so that the sanitizer sees what each overwrites.
void store_directly(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                    const Row* const* rows) {
  if (!pattern.contiguous || place.host == nullptr) return store_each_lane(executor, op, pattern, place, bytes, rows);
  alignas(Row) std::array<u8, kWarpSize * kMostAccessBytes> values;
  scatter(executor.kernels(), values.data(), pattern, bytes, rows);
  const ByteRun run{pattern.span + bytes, static_cast<u32>(std::countr_zero(pattern.lanes)), bytes, values.data()};
  if (Checker* checker = executor.checker()) checker->on_bytes(executor, op, place, run, AccessKind::store);
  if (place.region != nullptr) return executor.log.write(*place.region, place.address, values.data(), run.bytes);
  std::memcpy(place.host, values.data(), run.bytes);
}

void store_group(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                 const Row* const* rows) {
  if (executor.log.is_direct) [[unlikely]]
    return store_directly(executor, op, pattern, place, bytes, rows);
  if (place.space == Space::shared) return scatter(executor.kernels(), place.host, pattern, bytes, rows);
  if (place.region != nullptr) {
    alignas(Row) std::array<u8, kWarpSize * kMostAccessBytes> run;
    scatter(executor.kernels(), run.data(), pattern.contiguous ? pattern : packed_lanes(bytes), bytes, rows);
    if (pattern.contiguous) return executor.log.write(*place.region, place.address, run.data(), pattern.span + bytes);
    return executor.log.scatter(*place.region, place.address, pattern, run.data(), bytes);
  }
  if (place.space == Space::local && bytes >= 4) {
    Row* local = executor.warp().storage->local.data() + place.address / 4;
    for (u32 i = 0; i < bytes / 4; ++i) {
      if (pattern.span == 0) {
        executor.kernels().copy(local[i], *rows[i], pattern.lanes);
      } else {
        for (const u32 lane : Bits{pattern.lanes}) local[pattern.offsets[lane] / 4 + i][lane] = (*rows[i])[lane];
      }
    }
    return;
  }
  store_each_lane(executor, op, pattern, place, bytes, rows);
}

template <bool kDirect>
void store(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 bytes = kDirect ? 4 * (op.inputs - 2U) : access_bytes(op.access);
  LaneWords words;
  if (!kDirect) pack_inputs(op, frame, 2, words);
  std::array<const Row*, kMostAccessWords> rows;
  for (u32 i = 0; i < words_in(bytes); ++i) rows[i] = kDirect ? &frame.in(op.input(2 + i)) : &words.rows[i];
  for_each_group(executor, op, 0, op.offset, op.access.space, bytes, AccessKind::store, active,
                 [&](const AddressPattern& pattern, const Place& place) {
                   if (executor.records(op)) record_access(executor, op, pattern, place, bytes, AccessKind::store);
                   store_group(executor, op, pattern, place, bytes, rows.data());
                 });
}

// A spilled value never leaves its row here; only its traffic is timed.
template <AccessKind kKind>
void spill(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  if (!executor.records(op)) return;
  const Grid& grid = executor.grid();
  const Place place{Space::local, 4 * u64{grid.local_words} - grid.program.spill_bytes + op.offset};
  record_access(executor, op, {.offsets = {}, .lanes = active}, place, 4, kKind);
  executor.burst().latest_access().returns = kKind == AccessKind::load;
}

const Binding kLoad{Action::load,
                    [](const Op& op) -> Handler { return planes_are_words(op.access) ? load<true> : load<false>; }};
const Binding kStore{Action::store,
                     [](const Op& op) -> Handler { return planes_are_words(op.access) ? store<true> : store<false>; }};
const Binding kSpill{Action::spill, spill<AccessKind::store>};
const Binding kFill{Action::fill, spill<AccessKind::load>};

}  // namespace
}  // namespace warpsim
