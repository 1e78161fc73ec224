#include "sim/memory/l2_slice.h"

namespace warpsim {
namespace {

constexpr size_t kSetsReadAhead = 8;
constexpr size_t kMostMissesToPrefetch = 512;  // assumed

SectorMask absent_from(const CacheLine* line, SectorMask sectors) {
  return line != nullptr ? sectors & ~line->valid : sectors;
}

}  // namespace

L2Slice::L2Slice(const Config& config, u32 index, const std::vector<Cycle>& write_backlogs,
                 PolicyCounters& policy_counters)
    : config_(config),
      write_backlogs_(write_backlogs),
      map_(config),
      index_(index),
      most_dirty_ways_(config.l2.max_dirty_ways),
      has_prefetcher_(config.l2.prefetcher.name != "none"),
      ports_(config) {
  const L2Config& l2 = config.l2;
  const auto sets = static_cast<u32>(l2.size.count / kLineBytes / l2.partitions / l2.slices_per_partition / l2.ways);
  partitions_.reserve(l2.partitions);
  for (u32 i = 0; i < l2.partitions; ++i) {
    partitions_.push_back(
        {{sets, l2.ways, make_policy<Replacement>(l2.replacement, "l2.replacement", {sets, l2.ways}, policy_counters)},
         ReadMerger(config.crossbar),
         PendingFetches(l2.max_pending_fetches)});
  }
}

// A miss fetches its neighbours too, from DRAM or from another partition.
inline SectorMask L2Slice::widen_to_fetch_size(SectorMask sectors) const {
  const u64 bytes = config_.dram.fetch_size.count;
  if (bytes >= kLineBytes) return kAllSectors;
  return bytes == kSectorBytes ? sectors : sectors | (sectors & 0b0101U) << 1U | (sectors & 0b1010U) >> 1U;
}

inline void L2Slice::make_sets() {
  if (partitions_[0].cache.has_sets()) return;
  for (Partition& partition : partitions_) partition.cache.make_sets();
}

[[gnu::flatten]] void L2Slice::serve(Cycle horizon, Ledger::Page& ledger) {
  make_sets();
  read_ahead(*this);
  take_fills();
  stalled_until_ = 0;
  sets_.resize(requests.size());
  for (size_t i = 0; i < requests.size() + kSetsReadAhead; ++i) {
    if (i < requests.size()) sets_[i] = read_ahead_for(*requests[i]);
    if (i < kSetsReadAhead) continue;
    const Request& request = *requests[i - kSetsReadAhead];
    const u32 set = sets_[i - kSetsReadAhead];
    if (stalled_ != 0 && request.time >= stalled_until_) end_stalls(request.time, ledger);
    if (stalled_ != 0 && partitions_[request.partition].is_stalled()) {
      stall(request.partition, request);
    } else {
      serve_or_stall(request, set, ledger);
    }
  }
  requests.clear();
  if (stalled_ != 0) end_stalls(horizon, ledger);
}

inline bool L2Slice::lacks(u32 partition, const Request& request, u32 set) {
  const CacheLine* line = partitions_[partition].cache.peek(set, request.line);
  return line == nullptr || (request.sectors & ~(line->valid | line->pending)) != 0;
}

// A miss needs room for its fetch. A write cannot go into a line, or a copy of it, while any of that is being fetched.
inline Cycle L2Slice::may_enter_at(const Request& request, u32 set, u32 partition) {
  if (request.kind != AccessKind::store) {
    if (partition != request.home) return request.time;
    const Cycle room = partitions_[partition].fetches.room_at(request.time);
    const bool waits = room != request.time && lacks(partition, request, set) && lacks(request.partition, request, set);
    return waits ? room : request.time;
  }
  const CacheLine* line = partitions_[partition].cache.peek(set, request.line);
  if (line == nullptr) return request.time;
  if (line->pending != 0) return kNever;
  if (request.time < landing_until_) return request.time;
  Cycle ready = line->readable_at(request.time);
  // A write beside the home takes the other copies away, and cannot do that to one that is still crossing.
  for (u32 other = 0; request.partition == request.home && other < partitions_.size(); ++other) {
    const CacheLine* copy = other != partition ? partitions_[other].cache.peek(set, request.line) : nullptr;
    if (copy != nullptr) ready = std::max(ready, copy->readable_at(request.time));
  }
  return ready;
}

// For a request that its near partition has taken.
inline void L2Slice::serve_or_stall(const Request& request, u32 set, Ledger::Page& ledger) {
  const auto has_copy = [&] { return request.kind == AccessKind::load && !lacks(request.partition, request, set); };
  const bool is_behind_stall = stalled_ != 0 && partitions_[request.home].is_stalled() && !has_copy();
  if (request.partition != request.home && may_enter_at(request, set, request.partition) > request.time)
    return stall(request.partition, request);
  if (is_behind_stall || may_enter_at(request, set, request.home) > request.time) return stall(request.home, request);
  counters_ = &ledger[request.account];
  serve(request, set);
}

[[gnu::noinline]] void L2Slice::stall(u32 partition, const Request& request) {
  if (!partitions_[partition].is_stalled()) stalled_until_ = 0;
  partitions_[partition].stalled.push_back(request);
  ++stalled_;
}

// Serves the requests that can go on by then.
[[gnu::noinline]] void L2Slice::end_stalls(Cycle now, Ledger::Page& ledger) {
  stalled_until_ = kNever;
  for (u32 index = 0; index < partitions_.size(); ++index) {
    Partition& partition = partitions_[index];
    while (partition.is_stalled()) {
      Request request = partition.stalled.front();
      const u32 set = partition.cache.set_of(request.index);
      request.time = std::max(request.time, partition.resumed_at);
      request.time = may_enter_at(request, set, index);
      if (request.time > now) {
        stalled_until_ = std::min(stalled_until_, request.time);
        break;
      }
      partition.resumed_at = request.time;
      partition.stalled.pop_front();
      if (partition.stalled.size() > 2 * kSetsReadAhead) read_ahead(partition.stalled[2 * kSetsReadAhead]);
      if (partition.stalled.size() > kSetsReadAhead) read_ahead_for(partition.stalled[kSetsReadAhead]);
      --stalled_;
      if (request.home != index) {
        serve_or_stall(request, set, ledger);
      } else {
        counters_ = &ledger[request.account];
        serve(request, set);
      }
    }
  }
}

inline void L2Slice::take_fills() {
  for (const DramFill& fill : fills) {
    misses_.read_ahead_miss(fill.miss);
    answered_.push_back(fill.miss);
  }
  misses_.read_ahead_arrivals(answered_, [&](const Waiter& waiter) {
    if (!waiter.is_copy()) return;
    misses_.read_ahead_miss(waiter.id);
    answered_copies_.push_back(waiter.id);
  });
  misses_.read_ahead_arrivals(answered_copies_, [](const Waiter& /*reader*/) {});
  for (const DramFill& fill : fills) {
    if (has_prefetcher_) [[unlikely]] {
      if (const std::optional<CacheFill> seen = misses_.fill_by(fill.miss, fill.time)) seen_fills.push_back(*seen);
    }
    partitions_[fill.partition].fetches.note_due(fill.time);
    misses_.arrive(fill.miss, fill.time, [this](const Waiter& waiter, Cycle ready) { resume(waiter, ready); });
  }
  fills.clear();
}

// Returns the request's set, which is the same in every partition.
inline u32 L2Slice::read_ahead_for(const Request& request) {
  const u32 set = partitions_[0].cache.set_of(request.index);
  partitions_[request.home].cache.read_ahead(set);
  if (request.kind != AccessKind::load) {
    for (Partition& partition : partitions_) partition.cache.read_ahead_tags(set);
  } else {
    Partition& near = partitions_[request.partition];
    read_ahead(near.merger.entry_for(request));
    near.cache.read_ahead(set);
  }
  return set;
}

inline void L2Slice::serve(const Request& request, u32 set) {
  const CacheVisit visit{set, request.line, request.time, request.from, request.streaming, request.kind};
  write_back_wait_ = 0;
  switch (request.kind) {
    case AccessKind::load: {
      const size_t answered = replies.size();
      read(request, visit);
      if (has_prefetcher_) [[unlikely]]
        seen_loads.emplace_back(request, replies.size() != answered);
      return;
    }
    case AccessKind::store: write(request, visit); break;
    case AccessKind::atomic: atomic(request, visit); break;
  }
  if (request.landing_delay != 0) [[unlikely]]
    hold_until_landed(request, visit);
}

// Another GPU's write has its value here at once. So that a poll learns of it no sooner than it could, the answer waits
// as long as for the first poll to come after the write has landed. A far partition must then fetch its copy again.
[[gnu::noinline]] void L2Slice::hold_until_landed(const Request& request, const CacheVisit& visit) {
  const Cycle polled = request.time + request.landing_delay + config_.near_l2_round_trip() / 2;
  landing_until_ = std::max(landing_until_, polled);
  for (u32 partition = 0; partition < partitions_.size(); ++partition) {
    CacheLine* line = partitions_[partition].cache.find(visit).line;
    if (line == nullptr || line->pending != 0) continue;  // a poll then waits for the fetch
    line->filled_at =
        static_cast<u32>(line->readable_at(polled + (partition != request.home ? config_.l2.far_latency : 0)));
  }
}

SectorCache::Place L2Slice::find_or_insert(Partition& partition, const CacheVisit& visit, const Request& request) {
  const SectorCache::Place found = partition.cache.find(visit);
  return found.line != nullptr ? found : insert(partition, visit, request);
}

SectorCache::Place L2Slice::insert(Partition& partition, const CacheVisit& visit, const Request& request) {
  SectorCache::Evicted evicted;
  const SectorCache::Place place = partition.cache.insert(visit, evicted);
  if (evicted.dirty != 0) write_back(evicted, request);
  return place;
}

// A read goes to the partition beside its SM. If the line's home is another, this one fetches a copy from there.
void L2Slice::read(const Request& request, const CacheVisit& visit) {
  Partition& near = partitions_[request.partition];
  const u32 sectors = count_sectors(request.sectors), home = request.home;
  SectorCache::Place copy = near.cache.find(visit);
  ReadMerger::Leader& leader = near.merger.entry_for(request);
  const bool joins = near.merger.join(leader, request, copy.line);
  if (!joins) near.merger.lead(leader, request, ports_.read(request, *counters_));
  (*counters_)[joins ? Count::merged_read_sectors : Count::l2_read_sectors] += sectors;
  const Cycle start = std::max(request.time, leader.start);
  const Waiter waiter{.not_before = start, .id = request.token, .is_merged = joins};
  if (copy.line == nullptr) copy = insert(near, visit, request);
  if (home == request.partition) return read_at_home(request, visit, copy, request.sectors, waiter);

  const SectorMask absent = absent_from(copy.line, request.sectors);
  if (absent == 0) return resume(waiter, copy.line->readable_at(start));
  const auto [miss, missing] = misses_.wait_for(near.cache, visit.set, copy, widen_to_fetch_size(absent), waiter);
  if (missing == 0) return;
  (*counters_)[Count::l2_miss_sectors] += count_sectors(missing & request.sectors);
  const Cycle crossed = ports_.fetch_copy(request, start, missing, *counters_);
  read_at_home(request, visit, find_or_insert(partitions_[home], visit, request), missing,
               {.not_before = crossed, .id = miss, .served_by = ServedBy::far_l2, .path = Path::to_copy});
}

// For reads and atomics: answers at once if the sectors are there, and otherwise when DRAM has sent them.
void L2Slice::read_at_home(const Request& request, const CacheVisit& visit, SectorCache::Place place,
                           SectorMask sectors, Waiter waiter) {
  Partition& home = partitions_[request.home];
  const SectorMask absent = absent_from(place.line, sectors);
  if (request.kind == AccessKind::atomic && place.line != nullptr) {
    place.line->dirty |= sectors;
    make_dirty(home, visit, place.way, request);
  }
  if (absent == 0) return resume(waiter, place.line->readable_at(waiter.not_before));

  waiter.served_by = ServedBy::dram;
  const auto [miss, missing] = misses_.wait_for(home.cache, visit.set, place, widen_to_fetch_size(absent), waiter);
  if (missing == 0) return;
  (*counters_)[Count::l2_miss_sectors] += count_sectors(missing & sectors);
  // The miss is found only when the request has had its turn.
  send_to_dram(request, waiter.not_before, request.line, missing, false, miss);
  ports_.move_for_dram(request, missing, *counters_);
}

void L2Slice::prefetch(const Request& request, Ledger::Page& ledger) {
  if (misses_.size() >= kMostMissesToPrefetch) return;
  make_sets();
  counters_ = &ledger[request.account];
  Partition& home = partitions_[request.home];
  const CacheVisit visit{home.cache.set_of(request.index), request.line, request.time, request.from};
  const SectorCache::Place place = find_or_insert(home, visit, request);
  if (place.line == nullptr || (request.sectors & ~(place.line->valid | place.line->pending)) == 0) return;
  const auto [miss, missing] =
      misses_.wait_for(home.cache, visit.set, place, widen_to_fetch_size(request.sectors), nobody(request));
  send_to_dram(request, request.time, request.line, missing, false, miss);
  ports_.move_for_dram(request, missing, *counters_);
}

// A change to any part of a line costs other partitions their whole copy of it.
inline void L2Slice::drop_copies(const CacheVisit& visit, u32 home, u32 kept) {
  for (u32 other = 0; other < partitions_.size(); ++other) {
    if (other != home && other != kept) partitions_[other].cache.drop(visit, kAllSectors);
  }
}

void L2Slice::write(const Request& request, const CacheVisit& visit) {
  const u32 home = request.home, sectors = count_sectors(request.sectors);
  (*counters_)[Count::l2_write_sectors] += sectors;
  const Cycle start = ports_.travel_home(request, *counters_);
  drop_copies(visit, home, request.partition);
  // The copy that a write passes takes in whole sectors, but cannot merge a part.
  if (request.partition != home && request.partial != 0)
    partitions_[request.partition].cache.drop(visit, request.partial);
  const SectorCache::Place place = find_or_insert(partitions_[home], visit, request);
  if (place.line == nullptr) {
    write_back({.number = request.line, .dirty = request.sectors, .partial = request.partial}, request);
  } else {
    const bool was_partial = place.line->partial != 0;
    place.line->write(request);
    make_dirty(partitions_[home], visit, place.way, request);
    if (place.line->partial != 0 && !was_partial) limit_partial_lines(partitions_[home], visit, request);
  }
  resume({.not_before = start, .id = request.token, .kind = AccessKind::store, .path = path_of(request)},
         start + write_back_wait_);
}

// Unlike a store, it leaves no copy in the near partition.
[[gnu::noinline]] void L2Slice::atomic(const Request& request, const CacheVisit& visit) {
  const Cycle done = ports_.atomic(request, *counters_);
  drop_copies(visit, request.home, request.home);
  read_at_home(request, visit, find_or_insert(partitions_[request.home], visit, request), request.sectors,
               {.not_before = done, .id = request.token, .kind = AccessKind::atomic, .path = path_of(request)});
}

// A set that would hold too many dirty lines writes one back.
void L2Slice::make_dirty(Partition& home, const CacheVisit& visit, u32 way, const Request& request) {
  const u64 before = home.cache.dirty_ways(visit.set), ways = before | u64{1} << way;
  if (ways == before) return;
  home.cache.mark_dirty(visit.set, way);
  if (static_cast<u32>(std::popcount(ways)) <= most_dirty_ways_) return;
  clean(home, visit.set, home.cache.victim_among(visit, ways), request);
}

// Likewise for lines that have partly written sectors.
[[gnu::noinline]] void L2Slice::limit_partial_lines(Partition& home, const CacheVisit& visit, const Request& request) {
  u64 ways = 0;
  for (u64 rest = home.cache.dirty_ways(visit.set); rest != 0; rest &= rest - 1) {
    const u32 way = std::countr_zero(rest);
    ways |= home.cache.at(visit.set, way).line->partial != 0 ? u64{1} << way : 0;
  }
  if (static_cast<u32>(std::popcount(ways)) <= config_.l2.max_partial_ways) return;
  clean(home, visit.set, home.cache.victim_among(visit, ways), request);
}

// The line stays, so the rest of its partly written sectors is fetched into it.
[[gnu::noinline]] void L2Slice::clean(Partition& home, u32 set, u32 way, const Request& cause) {
  SectorCache::Evicted cleaned = home.cache.clean(set, way);
  if (const SectorMask partial = cleaned.partial; partial != 0) {
    cleaned.partial = 0;
    const SectorCache::Place place = home.cache.at(set, way);
    const auto [miss, missing] = misses_.wait_for(home.cache, set, place, partial, nobody(cause));
    if (missing != 0) send_to_dram(cause, cause.time, cleaned.number, missing, false, miss);
  }
  write_back(cleaned, cause);
}

// Sectors that are only partly written must first be read.
[[gnu::noinline]] void L2Slice::write_back(const SectorCache::Evicted& evicted, const Request& cause) {
  if (evicted.partial != 0) send_to_dram(cause, cause.time, evicted.number, evicted.partial, false);
  const u32 channel = send_to_dram(cause, cause.time, evicted.number, evicted.dirty, true);
  ports_.move_for_dram(cause, evicted.dirty, *counters_);
  write_back_wait_ = std::max(write_back_wait_, write_backlogs_[channel]);
}

// Returns the channel.
u32 L2Slice::send_to_dram(const Request& cause, Cycle time, LineNumber line, SectorMask sectors, bool is_write,
                          u32 miss) {
  const DramAddress address = map_.in_dram(line);
  (*counters_)[is_write ? Count::dram_write_sectors : Count::dram_read_sectors] += count_sectors(sectors);
  if (miss != kNoItem) partitions_[cause.home].fetches.note_sent();
  new (&to_dram.emplace_back())
      ToDram{{time, line, miss, cause.from, address.row, static_cast<u16>(index_), static_cast<u8>(address.bank),
              static_cast<u8>(count_sectors(sectors)), is_write, miss != kNoItem, cause.account, cause.home},
             address.channel};
  return address.channel;
}

[[gnu::always_inline]] inline void L2Slice::resume(Waiter waiter, Cycle time) {
  if (waiter.id == kNoItem) return;
  const bool is_far = waiter.path != Path::near;
  time = std::max(time, waiter.not_before) + Cycle{is_far} * config_.l2.far_latency;
  if (waiter.is_copy()) return fill_copy(waiter.id, time, waiter.served_by);
  const ServedBy served_by = is_far && waiter.served_by == ServedBy::l2 ? ServedBy::far_l2 : waiter.served_by;
  replies.emplace_back() = {time + config_.l2.latency, waiter.id, served_by, waiter.kind, waiter.is_merged};
}

// Those that wait for a copy are all reads by SMs beside it.
void L2Slice::fill_copy(u32 miss, Cycle time, ServedBy served_by) {
  misses_.arrive(miss, time, [&](const Waiter& reader, Cycle ready) {
    replies.emplace_back() = {std::max(ready, reader.not_before) + config_.l2.latency, reader.id, served_by,
                              reader.kind, reader.is_merged};
  });
}

u64 L2Slice::dirty_lines() const {
  u64 lines = 0;
  for (const Partition& partition : partitions_) lines += partition.cache.dirty_lines();
  return lines;
}

// A write cleans one line at most, so a set that is over the limit stays as full as it is.
void L2Slice::hasten_write_backs(bool hastens) {
  most_dirty_ways_ = hastens ? std::min(config_.l2.max_dirty_ways, 1U) : config_.l2.max_dirty_ways;
}

bool L2Slice::holds(LineNumber line) const {
  const L2Address address = map_.in_l2(line);
  const SectorCache& cache = partitions_[address.home].cache;
  return cache.holds(cache.set_of(address.index), line);
}

void L2Slice::read_ahead_for(L2Address address) {
  make_sets();
  const SectorCache& cache = partitions_[address.home].cache;
  cache.read_ahead(cache.set_of(address.index));
}

void L2Slice::preload(LineNumber line, L2Address address, Cycle now) {
  SectorCache& cache = partitions_[address.home].cache;
  const CacheVisit visit{cache.set_of(address.index), line, now};
  SectorCache::Evicted evicted;
  SectorCache::Place place = cache.find(visit);
  if (place.line == nullptr) place = cache.insert(visit, evicted);
  if (place.line != nullptr) place.line->valid = kAllSectors & ~place.line->pending;
}

}  // namespace warpsim
