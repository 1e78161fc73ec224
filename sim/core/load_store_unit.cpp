#include "sim/core/load_store_unit.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr u32 kLinesReadAhead = 4;  // a wider access overlaps its own misses

bool is_bulk(Route route) { return route == Route::bulk_load || route == Route::bulk_store; }

// Each trip of a loop of compare-and-swap lets one lane of each bank through. It loads for all that are left, whose
// conflicts so grow fewer.
u32 conflict_passes_of_swap_loop(SharedUse use) {
  const u32 conflicts = use.passes - std::min<u32>(use.passes, use.repeats);
  return conflicts * (conflicts + 1) / 2;
}

u32 passes_of_swap_loop(SharedUse use) {
  constexpr u32 kPassesPerTrip = 3;  // one to load and two to swap
  return kPassesPerTrip * use.passes + conflict_passes_of_swap_loop(use);
}

// From the start of its first pass to when its result can be read. A load that is wider than a word for each lane takes
// longer, even without conflicts.
u32 shared_latency(const SharedConfig& shared, SharedUse use) {
  if (use.swap_loop) {
    return 2 * shared.atomic_latency + shared.float_atomic_cycles * (use.passes - 1U) +
           shared.latency_per_pass * conflict_passes_of_swap_loop(use);
  }
  const u32 first_pass = use.kind == AccessKind::atomic ? shared.atomic_latency : shared.latency;
  const u32 widths = use.kind == AccessKind::load && !use.is_matrix ? std::max<u32>(use.ideal_passes, 1) : 1;
  return first_pass + shared.latency_per_pass * (std::max<u32>(use.passes, 1) - 1) +
         shared.latency_per_wide_pass * (widths - 1);
}

// Tags lie in banks by a hash of the line, which spreads any power-of-two stride evenly. Returns the most in one bank.
u32 tag_lookups(std::span<const LineAccess> lines, const Divisor& banks) {
  if (lines.size() <= 1) return static_cast<u32>(lines.size());
  std::array<u8, kWarpSize> counts{};
  u32 most = 0;
  for (const LineAccess line : lines) {
    u32 folded = line.line;
    for (const u32 shift : {16U, 8U, 4U, 2U}) folded ^= folded >> shift;
    most = std::max<u32>(most, ++counts[banks.remainder(folded)]);
  }
  return most;
}

// A copy through L1 moves one line in a pass. What bypasses L1 lands in shared memory by another way, which leaves the
// banks only its conflicts, and the zeros that it fills in.
u32 passes_of_copy(const AccessRecord& record, bool uses_l1) {
  if (uses_l1) return std::max(record.passes, record.lines);
  u32 sectors = 0;
  for (const LineAccess line : lines_of(record)) sectors += count_sectors(line.sectors);
  return record.passes - std::min<u32>(record.passes, sectors / kSectorsPerLine);
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const Config& config, const SimOptions& options, u32 sm, PolicyCounters& policy_counters)
    : l1(config, sm, policy_counters),
      fetch_path(config, options.cold_caches),
      config_(config),
      options_(options),
      sm_(sm),
      tag_banks_(config.l1.lines_per_cycle),
      pass_time_(FineCycles::of(config.l1.cycles_per_pass)),
      store_pass_time_(FineCycles::of(config.l1.cycles_per_pass * config.l1.store_pass_factor)),
      remote_sector_time_(FineCycles::of(config.shared.remote_cycles_per_sector)),
      constant_address_time_(FineCycles::of(config.sm.constant_cycles_per_address)) {}

void LoadStoreUnit::reset(u64 carve_out) {
  if (pending_.size() == 0) observed_ = std::ranges::any_of(options_.observers, &Observer::watches_accesses);
  l1.reset(carve_out);
  fetch_path.flush();
}

void LoadStoreUnit::read_ahead_accesses(const std::vector<Reply>& replies) {
  expected_.clear();
  if (observed_) return;
  l1.read_ahead_waiters(replies, [&](u32 token) {
    if (!expected_.empty() && expected_.back() == token) return;
    expected_.push_back(token);
    read_ahead(pending_[token]);
  });
}

void LoadStoreUnit::read_ahead_for(const AccessRecord& record) const {
  if (record.lines > kLinesReadAhead)
    return read_ahead_bytes(&record + 1, lines_of(record).size_bytes() + kHostLineBytes);
  for (const LineAccess line : lines_of(record)) l1.read_ahead_for(line.line);
}

bool LoadStoreUnit::uses_l1(const AccessRecord& record) const {
  if (record.route == Route::local) return true;
  return (record.route == Route::global || record.route == Route::copy_async) && record.kind != AccessKind::atomic &&
         record.hint != CacheHint::bypass_l1 && (record.read_only || config_.l1.caches_global_loads);
}

[[gnu::flatten]] Cycle LoadStoreUnit::access(TimedWarp& warp, const AccessRecord& record, Cycle arrival,
                                             u32 lines_between) {
  InstructionCounters& profile = warp.launch->profile[warp.op->pc];
  ++profile.requests;
  profile.passes += record.passes;
  profile.ideal_passes += record.ideal_passes;
  profile.atomic_conflicts += record.repeats - 1U;
  switch (record.route) {
    case Route::remote_shared: return access_remote(warp, record, arrival);
    case Route::constant: return access_constant(warp, record, arrival);
    case Route::dispatcher:
      schedule_ticket(warp, record.ticket, arrival + config_.dispatch.cancel_latency);
      return arrival;
    case Route::after_copies:
      if (warp.async().copies != 0) {
        warp.async().tickets.push_back(record.ticket);
      } else {
        schedule_ticket(warp, record.ticket, std::max(arrival, warp.async().copies_done));
      }
      return arrival;
    default: return access_lines(warp, record, arrival, record.lines + lines_between <= config_.l1.write_merge_depth);
  }
}

Cycle LoadStoreUnit::access_shared(TimedWarp& warp, SharedUse use, Cycle arrival) {
  const u32 passes = use.swap_loop ? passes_of_swap_loop(use) : use.passes;
  const Cycle start = occupy(arrival, passes);
  const Cycle done = start + shared_latency(config_.shared, use);
  InstructionCounters& profile = warp.launch->profile[warp.op->pc];
  Counters& counters = *warp.launch->counters;
  set_results(warp, *warp.op, Availability::at(done, Stall::short_scoreboard));
  warp.accesses_through = std::max(warp.accesses_through, start + passes);

  ++profile.requests;
  profile.passes += use.passes;
  profile.ideal_passes += use.ideal_passes;
  counters[Count::l1_passes] += passes;
  if (use.kind == AccessKind::atomic) {
    if (use.swap_loop) warp.hold_until(done, Stall::short_scoreboard);
    profile.atomic_conflicts += use.repeats - 1U;
    counters[Count::shared_atomic_passes] += passes;
  } else {
    const bool is_load = use.kind == AccessKind::load;
    counters[is_load ? Count::shared_load_passes : Count::shared_store_passes] += passes;
    counters[is_load ? Count::shared_load_conflicts : Count::shared_store_conflicts] += passes - use.ideal_passes;
  }
  if (observed_) [[unlikely]]
    report(event_for(warp, use.kind, arrival), done, ServedBy::shared);
  return start;
}

// Approximation: the network between SMs is a port at the sender; the receiver's banks are not held up.
[[gnu::noinline]] Cycle LoadStoreUnit::access_remote(TimedWarp& warp, const AccessRecord& record, Cycle arrival) {
  const u32 sectors = record.remote_sectors != 0 ? record.remote_sectors : record.passes * kSectorsPerLine;
  const FineCycles busy = remote_sector_time_ * (record.kind == AccessKind::atomic ? 2 * sectors : sectors);
  const Cycle start = std::max(occupy(arrival, 1), remote_.reserve(turn_start_, busy));
  const Cycle done = start + busy.cycle() + config_.shared.remote_latency;
  set_results(warp, *warp.op, Availability::at(done, Stall::long_scoreboard));
  warp.accesses_through = std::max(warp.accesses_through, start + busy.cycle());
  if (record.ticket != Ticket::none) schedule_ticket(warp, record.ticket, done);
  (*warp.launch->counters)[Count::remote_shared_cycles] += busy.cycle();
  if (observed_) report(event_for(warp, record.kind, arrival), done, ServedBy::remote_shared);
  return start;
}

// A warp's misses follow one another. Parameters are given
// physical addresses from kCodePhysical up.
[[gnu::noinline]] Cycle LoadStoreUnit::access_constant(TimedWarp& warp, const AccessRecord& record, Cycle arrival) {
  const OpTiming& timing = config_.timing_of(OpClass::constant_load);
  const Cycle start = take_constant_turns(record.passes, arrival);
  Cycle fetched = start, misses = 0;
  for (const LineAccess line : lines_of(record)) {
    for (const u32 sector : Bits{u32{line.sectors}}) {
      const u64 address = u64{line.line} * kLineBytes + kSectorBytes * sector;
      const Cycle ready =
          address >= kCodePhysical ? fetch_path.parameter(address, start) : fetch_path.constant(address, start);
      misses += ready > start ? 1 : 0;
      fetched = std::max(fetched, ready);
    }
  }
  if (misses > 1) {
    // Only the accesses of the same scheduler wait behind them.
    const Cycle replays = (misses - 1) * config_.constant_cache.miss_latency;
    constants_.reserve(turn_start_, FineCycles::at(replays / config_.sm.schedulers));
    fetched += replays;
  }
  const Cycle done = fetched + timing.latency + (constant_address_time_ * (record.passes - 1)).cycle();
  set_results(warp, *warp.op, Availability::at(done, Stall::short_scoreboard));
  if (observed_) report(event_for(warp, record.kind, arrival), done, ServedBy::constant_cache);
  return start;
}

Cycle LoadStoreUnit::access_lines(TimedWarp& warp, const AccessRecord& record, Cycle arrival, bool may_merge) {
  const bool bulk = is_bulk(record.route);
  const u32 lookups = bulk ? 0 : tag_lookups(lines_of(record), tag_banks_);
  const u32 passes = record.route == Route::copy_async ? passes_of_copy(record, uses_l1(record)) : record.passes;
  const FineCycles each = record.kind == AccessKind::store ? store_pass_time_ : pass_time_;
  const FineCycles busy = std::max(each * passes, FineCycles::at(lookups));
  if (!bulk && record.kind == AccessKind::load) arrival = std::max(arrival, l1.has_room_at());
  // A bulk copy uses the banks between the warps' accesses, and so does not wait for them.
  const Cycle start = bulk ? arrival : std::max(arrival, use_banks(busy));
  if (!bulk && record.kind == AccessKind::load && passes > config_.l1.passes_that_stores_outlast)
    l1.hold_up_stores(start, pass_time_ * passes);
  const u32 latency = bulk ? config_.l1.bulk_copy_latency
                           : config_.l1.latency + std::max(lookups, 1U) - 1 +
                                 config_.shared.latency_per_pass * (std::max<u32>(record.passes, 1) - 1);
  ResidentLaunch& resident = *warp.launch;
  (*resident.counters)[Count::l1_passes] += bulk ? record.passes : std::max<u32>(passes, busy.cycle());
  if (passes < record.passes) (*resident.counters)[Count::direct_copy_passes] += record.passes - passes;
  if (!bulk) warp.accesses_through = std::max(warp.accesses_through, start + busy.cycle());

  const bool is_copy = record.route == Route::copy_async;
  const bool returns = record.returns || is_copy || record.route == Route::bulk_load;
  const u32 copy_group = is_copy ? warp.async()[AsyncGroup::copy].add_pending() : 0;
  if (is_copy) ++warp.async().copies;
  ++(returns ? warp.loads : warp.stores);
  ++resident.accesses;
  const u32 id = pending_.add({.warp = &warp,
                               .op = warp.op,
                               .done = start + latency,
                               .latency = returns ? latency : 0,
                               .ticket = record.ticket,
                               .copy_group = copy_group,
                               .route = record.route,
                               .returns = returns});
  send_lines(warp, record, start, id, may_merge);
  if (pending_[id].lines == 0) {
    complete(pending_.take(id));
  } else if (record.returns) {
    follow_earlier_misses(warp, id);
    set_results(warp, *warp.op, Availability::at(kNever, Stall::long_scoreboard));
  }
  return start;
}

void LoadStoreUnit::follow_earlier_misses(TimedWarp& warp, u32 id) {
  Pending& pending = pending_[id];
  pending.done = std::max(pending.done, warp.misses_done);
  const u32 earlier = std::exchange(warp.latest_miss, id);
  if (earlier == kNoItem) return;
  pending_[earlier].next = id;
  ++pending.lines;
}

void LoadStoreUnit::send_lines(TimedWarp& warp, const AccessRecord& record, Cycle start, u32 id, bool may_merge) {
  const bool cacheable = uses_l1(record);
  if ((cacheable || record.kind == AccessKind::atomic) && record.lines > kLinesReadAhead) {
    for (const LineAccess line : lines_of(record)) l1.read_ahead_for(line.line);
  }
  Request request{.time = start,
                  .token = id,
                  .from = {warp.op->pc, static_cast<u16>(sm_), warp.id},
                  .kind = record.kind,
                  .float_atomic = record.float_atomic,
                  .wide_atomic = record.kind == AccessKind::atomic && record.bytes == 8,
                  .returns = record.kind == AccessKind::load || record.returns,
                  .streaming = record.hint == CacheHint::streaming,
                  .account = warp.launch->timed->account};
  Pending& pending = pending_[id];
  u32 sectors = 0, fetched = 0;
  Cycle sent = start;
  for (const LineAccess line : lines_of(record)) {
    request.line = line.line;
    request.sectors = line.sectors;
    request.partial = line.partial;
    request.partial_bytes = line.partial_bytes;
    request.word = line.word;
    sectors += count_sectors(line.sectors);
    if (observed_) {
      AccessEvent event = event_for(warp, record.kind, start);
      event.physical_address = u64{line.line} * kLineBytes;
      event.sectors = line.sectors;
      request.token = observed_lines_.add({id, event});
    }
    if (record.kind != AccessKind::load) {
      if (const Cycle leaves = l1.write(request, cacheable, may_merge); leaves != kNever) {
        sent = leaves;
        ++pending.lines;
      } else if (observed_) {
        report_line(request.token, start, ServedBy::l1);
      }
      continue;
    }
    const L1Cache::Lookup lookup = l1.read(request, cacheable);
    fetched += count_sectors(lookup.fetched);

    if (!lookup.is_hit()) {
      ++pending.lines;
      continue;
    }
    pending.done = std::max(pending.done, lookup.ready + pending.latency);
    if (observed_) report_line(request.token, lookup.ready, ServedBy::l1);
  }
  // Approximation: a bulk group is done when its shared memory has been read, whichever kind of wait follows.
  if (record.route == Route::bulk_store)
    warp.async()[AsyncGroup::bulk].add_done_at(sent + config_.l1.bulk_copy_latency);
  if (!is_bulk(record.route)) warp.stores_sent = std::max(warp.stores_sent, sent);
  count_lines(warp, record, sectors, fetched);
}

void LoadStoreUnit::count_lines(const TimedWarp& warp, const AccessRecord& record, u32 sectors, u32 fetched) const {
  Counters& counters = *warp.launch->counters;
  counters[Count::sm_read_port_sectors] += fetched;
  if (record.kind != AccessKind::load) counters[Count::sm_write_port_sectors] += sectors;
  if (is_bulk(record.route)) return;
  InstructionCounters& profile = warp.launch->profile[warp.op->pc];
  profile.sectors += sectors;
  // No layout would save the sectors that an atomic sends again for its repeats.
  profile.ideal_sectors += std::min<u64>(sectors, record.repeats * ceil_div(record.lanes * record.bytes, kSectorBytes));
  const bool is_local = record.route == Route::local;
  if (record.kind == AccessKind::load) {
    counters[is_local ? Count::local_load_sectors : Count::global_load_sectors] += sectors;
    counters[is_local ? Count::local_load_hit_sectors : Count::global_load_hit_sectors] += sectors - fetched;
    counters[Count::global_load_requests] += is_local ? 0 : 1;
  } else if (is_local) {
    counters[Count::local_store_sectors] += sectors;
  } else {
    const bool is_store = record.kind == AccessKind::store;
    counters[is_store ? Count::global_store_sectors : Count::global_atomic_sectors] += sectors;
    ++counters[is_store ? Count::global_store_requests : Count::global_atomic_requests];
  }
}

void LoadStoreUnit::complete(const Pending& pending) {
  TimedWarp& warp = *pending.warp;
  --warp.launch->accesses;
  warp.launch->busy_until = std::max(warp.launch->busy_until, pending.done);
  --(pending.returns ? warp.loads : warp.stores);
  if (!pending.returns) warp.stores_done = std::max(warp.stores_done, pending.done);
  if (pending.route != Route::copy_async) {
    set_results(warp, *pending.op, Availability::at(pending.done, Stall::long_scoreboard));
    if (pending.ticket != Ticket::none) schedule_ticket(warp, pending.ticket, pending.done);
    return;
  }
  AsyncState& async = warp.async();
  async[AsyncGroup::copy].land(pending.copy_group, pending.done);
  async.copies_done = std::max(async.copies_done, pending.done);
  if (--async.copies != 0) return;
  for (const Ticket ticket : std::exchange(async.tickets, {})) schedule_ticket(warp, ticket, async.copies_done);
}

[[gnu::noinline]] void LoadStoreUnit::schedule_ticket(TimedWarp& warp, Ticket ticket, Cycle time) {
  ++warp.loads;
  ++warp.launch->accesses;
  tickets.push({time, ticket, &warp});
}

[[gnu::noinline]] AccessEvent LoadStoreUnit::event_for(const TimedWarp& warp, AccessKind kind, Cycle issued) const {
  const Grid& grid = warp.launch->grid();
  return {.warp = {grid.launch.id, warp.block->block->index, warp.index, sm_},
          .issued = issued,
          .program = &grid.program,
          .pc = warp.op->pc,
          .kind = kind};
}

[[gnu::noinline]] void LoadStoreUnit::report(AccessEvent event, Cycle done, ServedBy served_by) {
  event.done = done;
  event.served_by = served_by;
  observed.add(event);
}

[[gnu::noinline]] u32 LoadStoreUnit::report_line(u32 token, Cycle time, ServedBy served_by) {
  const ObservedLine& line = observed_lines_.take(token);
  report(line.event, time + pending_[line.pending].latency, served_by);
  return line.pending;
}

}  // namespace warpsim
