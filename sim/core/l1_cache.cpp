#include "sim/core/l1_cache.h"

#include <ranges>

#include "sim/exec/address_space.h"

namespace warpsim {

L1Cache::L1Cache(const Config& config, u32 sm, PolicyCounters& policy_counters)
    : config_(config),
      policy_counters_(policy_counters),
      request_time_(FineCycles::of(config.crossbar.cycles_per_request)),
      write_time_(FineCycles::of(kSectorBytes / config.crossbar.sm_write_bytes_per_cycle)),
      prefetcher_(make_policy<Prefetcher>(config.l1.prefetcher, "l1.prefetcher", {sm}, policy_counters)),
      prefetches_(config.l1.prefetcher.name != "none"),
      send_queue_(config.l1.send_queue_lines) {}

void L1Cache::reset(u64 carve_out) {
  if (!misses_.empty()) return;
  const L1Config& l1 = config_.l1;
  const u64 bytes = l1.size.count - std::min(l1.size.count, l1.reserved.count + carve_out);
  const u32 sets = std::max(static_cast<u32>(bytes / kLineBytes / l1.ways), 1U);
  cache_.emplace(sets, l1.ways,
                 make_policy<Replacement>(l1.replacement, "l1.replacement", {sets, l1.ways}, policy_counters_));
  cache_->make_sets();
}

// Returns when it leaves.
inline Cycle L1Cache::reserve_port(Cycle time, FineCycles busy) {
  const Cycle leaves = out_.reserve(time, busy);
  has_room_at_ = send_queue_.add(leaves);
  return leaves;
}

L1Cache::Lookup L1Cache::miss(const Request& request, u32 set, SectorCache::Place place) {
  const auto [id, missing] = misses_.wait_for(*cache_, set, place, request.sectors, request.token);
  if (missing != 0) {
    --reads_left_;
    new (&outbox.emplace_back()) Request{.time = reserve_port(request.time, request_time_),
                                         .line = request.line,
                                         .token = id,
                                         .from = request.from,
                                         .sectors = missing,
                                         .streaming = request.streaming,
                                         .account = request.account};
  }
  return {.fetched = missing};
}

[[gnu::always_inline]] inline SectorCache::Place L1Cache::insert(const CacheVisit& visit) {
  SectorCache::Evicted evicted;
  const SectorCache::Place place = cache_->insert(visit, evicted);
  if (on_event && evicted.is_a_line()) on_event({L1Event::Kind::eviction, evicted.number, visit.time, visit.from});
  return place;
}

inline CacheVisit L1Cache::visit_of(const Request& request) const {
  return {cache_->set_of(request.line), request.line, request.time, request.from, request.streaming, request.kind};
}

[[gnu::always_inline]] inline L1Cache::Lookup L1Cache::look_up(const Request& request) {
  const CacheVisit visit = visit_of(request);
  SectorCache::Place place = cache_->find(visit);
  if (place.line != nullptr && (request.sectors & ~place.line->valid) == 0)
    return {place.line->readable_at(request.time)};
  if (place.line == nullptr) place = insert(visit);
  return miss(request, visit.set, place);
}

L1Cache::Lookup L1Cache::read(const Request& request, bool cacheable) {
  if (!cacheable) return miss(request, 0, {});
  const Lookup lookup = look_up(request);
  if (on_event) [[unlikely]]
    on_event(
        {lookup.fetched == 0 ? L1Event::Kind::hit : L1Event::Kind::miss, request.line, request.time, request.from});
  if (prefetches_) [[unlikely]]
    tell_prefetcher(request, lookup.is_hit());
  return lookup;
}

[[gnu::noinline]] void L1Cache::tell_prefetcher(const Request& load, bool is_hit) {
  latest_load_ = load;
  tell_fills(load.time);
  prefetcher_->wake_if_due(load.time);
  prefetcher_->on_load(load, is_hit);
  grant_wishes(load, config_.l1.max_pending_reads);
}

void L1Cache::grant_wishes(const Request& cause, u32 most_pending) {
  for (const LineToFetch& wanted : prefetcher_->wishes) {
    Request prefetch = cause;
    prefetch.line = wanted.line;
    prefetch.sectors = wanted.sectors & kAllSectors;
    prefetch.token = kNoItem;
    if (!is_full() && config_.l1.max_pending_reads - reads_left_ < most_pending && prefetch.sectors != 0 &&
        !is_off_board(u64{wanted.line} * kLineBytes))
      look_up(prefetch);
  }
  prefetcher_->wishes.clear();
}

// Replies are taken before their time, so the prefetcher hears of them later.
void L1Cache::note_fill(const Reply& reply) {
  if (const std::optional<CacheFill> fill = misses_.fill_by(reply.token, reply.time)) fills_.push_back(*fill);
}

// Wishes that follow fills get only half of the room, or a chain of them could keep every load out.
void L1Cache::tell_due_fills(Cycle now, bool is_in_use) {
  const auto later = std::ranges::find_if(fills_, [&](const CacheFill& fill) { return is_in_use && fill.time > now; });
  Request cause = latest_load_;
  for (auto fill = fills_.begin(); fill != later; ++fill) {
    cause.time = std::min(fill->time, now);
    prefetcher_->on_fill(*fill);
    grant_wishes(cause, is_in_use ? config_.l1.max_pending_reads / 2 : 0);
  }
  fills_.erase(fills_.begin(), later);
}

// Parts of a sector that are written in quick succession, as by a struct's members, leave as one. They meet in a small
// buffer that is indexed by address, so the rows of a wide matrix push one another out.
bool L1Cache::merge_write(const Request& request) {
  const u32 entries = config_.l1.write_merge_lines;
  if (request.kind != AccessKind::store || request.partial == 0 || entries == 0) return false;
  const u32 entry = request.line % entries;
  for (Request& earlier : outbox | std::views::reverse | std::views::take(config_.l1.send_queue_lines)) {
    if (earlier.kind != AccessKind::store || earlier.line % entries != entry) continue;
    if (earlier.line != request.line || earlier.time + config_.l1.write_merge_window < request.time) return false;
    if ((request.sectors & ~earlier.sectors) != 0) continue;
    const u32 bytes = earlier.partial_bytes + ((earlier.partial & request.partial) != 0 ? request.partial_bytes : 0);
    earlier.partial &= ~(request.sectors & ~request.partial);
    if (fills(bytes, earlier.partial)) earlier.partial = 0;
    earlier.partial_bytes = earlier.partial != 0 ? static_cast<u8>(bytes) : 0;
    return true;
  }
  return false;
}

// Whether sectors are on their way into the line, or an earlier store has yet to be read out of it.
bool L1Cache::is_in_transit(const CacheLine& line, const Request& store) const {
  if (line.pending != 0 || line.readable_at(store.time) > store.time) return true;
  for (const Request& earlier :
       outbox | std::views::reverse | std::views::take(config_.l1.send_queue_lines + kWarpSize)) {
    if (earlier.time + config_.l1.latency < store.time) break;
    if (earlier.line == store.line && earlier.kind == AccessKind::store) return true;
  }
  return false;
}

// A store cannot change a line that is in transit. It starts the line anew, and what that held is lost.
void L1Cache::cache_store(const Request& request, bool has_merged) {
  const CacheVisit visit = visit_of(request);
  const SectorCache::Place found = cache_->find(visit);
  CacheLine* line = found.line != nullptr ? found.line : insert(visit).line;
  if (line == nullptr) return;
  const bool starts_anew = found.line != nullptr && !has_merged && is_in_transit(*line, request);
  if (starts_anew) {
    misses_.forget(*cache_, visit.set, found);
    *line = {.filled_at = static_cast<u32>(request.time)};
  }
  // Approximation: in a line that has lost nothing, a load is taken to want only bytes that are there.
  if (starts_anew || line->dirty != 0) return line->write(request);
  line->valid |= request.sectors & ~line->pending;
}

Cycle L1Cache::write(const Request& request, bool allocates, bool may_merge) {
  const bool has_merged = may_merge && merge_write(request);
  if (allocates) {
    cache_store(request, has_merged);
  } else if (request.kind == AccessKind::atomic) {
    cache_->drop(visit_of(request), request.sectors);
  }
  if (has_merged) return kNever;
  --writes_left_;
  const Cycle leaves = reserve_port(request.time, std::max(request_time_, write_time_ * request.packets()));
  return stores_sent_at_ = outbox.emplace_back(request).time = leaves;
}

}  // namespace warpsim
