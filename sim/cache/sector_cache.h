// The tags of a sectored cache, and the misses that it has in flight. It holds no data.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "sim/cache/interleave.h"
#include "sim/cache/pool.h"
#include "sim/cache/replacement.h"
#include "sim/read_ahead.h"

namespace warpsim {

struct CacheLine {
  SectorMask valid = 0;
  SectorMask pending = 0;  // on their way
  SectorMask dirty : 4 = 0;
  SectorMask partial : 4 = 0;  // dirty, but neither valid nor wholly written
  u8 partial_bytes = 0;        // written in those
  // Only one applies at a time, and a line is kept to eight bytes so that a set fits in few of the host's.
  union {
    u32 filled_at = 0;  // without pending sectors: the low bits of the cycle in which its last fill lands
    u32 miss;           // with them: its place in the MissTable
  };

  // Parts of sectors that add up to whole ones make those valid.
  void write(const Request& store) {
    const SectorMask whole = store.sectors & ~store.partial, parts = store.partial & ~valid;
    const u32 bytes = (partial != 0 ? partial_bytes : 0) +
                      (parts != 0 ? store.partial_bytes * count_sectors(parts) / count_sectors(store.partial) : 0);
    const SectorMask open = (partial | parts) & ~whole, complete = fills(bytes, open) ? whole | open : whole;
    valid |= complete & ~pending;
    partial = open & ~complete;
    partial_bytes = static_cast<u8>(bytes);
    dirty |= store.sectors;
  }

  // A fill is entered as soon as its time is known, which may still lie ahead. Only the low bits of that are kept, so
  // a time further ahead than any fill could be is one in the past.
  Cycle readable_at(Cycle now) const {
    constexpr u32 kFurthestAhead = 1U << 20U;
    const u32 ahead = filled_at - static_cast<u32>(now);
    return pending == 0 && ahead < kFurthestAhead ? now + ahead : now;
  }
};

class SectorCache {
 public:
  struct Place {
    u32 way = 0;
    CacheLine* line = nullptr;  // null: not there, no room, or bypassed
  };
  struct Evicted {
    LineNumber number = 0;
    CacheLine line;

    bool is_a_line() const { return number != ~LineNumber{0} && (line.valid | line.dirty) != 0; }
  };

  SectorCache(u32 sets, u32 ways, std::unique_ptr<Replacement> replacement);

  u32 set_of(u32 index) const { return interleave(index, sets_).unit; }
  void read_ahead(u32 set) const { read_ahead_bytes(start_of(set), set_bytes_); }

  void read_ahead_fill(u32 set, u32 way) {
    warpsim::read_ahead(state_of(set));
    warpsim::read_ahead(*at(set, way).line);
  }

  bool holds(u32 set, LineNumber line) const {
    return std::count(tags_of(set), tags_of(set) + ways_, tag_of(line)) != 0;
  }
  // A line that is found counts as used.
  Place find(const CacheVisit& visit) {
    // Compares several tags at once, without a branch. A match leaves its way's number, plus one, in `found`.
    Tags found{}, ways{1, 2, 3, 4};
    for (u32 i = 0; i < ways_; i += kTagsAtOnce, ways += kTagsAtOnce) {
      Tags some;
      std::memcpy(&some, tags_of(visit.set) + i, sizeof some);
      found |= (some == tag_of(visit.line)) & ways;
    }
    const u32 way = (found[0] | found[1] | found[2] | found[3]) - 1;
    if (way >= ways_) return {};
    replacement_->wake_if_due(visit.time);
    replacement_->on_hit(visit, marks_of(visit.set), way);
    return at(visit.set, way);
  }

  // Makes room for a line that is not there. A line with sectors on their way is never the victim.
  Place insert(const CacheVisit& visit, Evicted& evicted) {
    SetState& state = state_of(visit.set);
    const u64 candidates = ~u64{0} >> (64 - ways_) & ~state.pinned;
    if (candidates == 0) return {};
    replacement_->wake_if_due(visit.time);
    if (replacement_->bypasses(visit)) return {};
    const u32 way = state.filled < ways_ ? state.filled++ : victim_among(visit, candidates);
    const Place place = at(visit.set, way);
    evicted = clean(visit.set, way);
    tags_of(visit.set)[way] = tag_of(visit.line);
    *place.line = {.filled_at = static_cast<u32>(visit.time)};
    replacement_->on_fill(visit, marks_of(visit.set), way);
    return place;
  }

  Place at(u32 set, u32 way) { return {way, reinterpret_cast<CacheLine*>(start_of(set) + lines_at_) + way}; }
  void pin(u32 set, u32 way) { state_of(set).pinned |= u64{1} << way; }
  void unpin(u32 set, u32 way) { state_of(set).pinned &= ~(u64{1} << way); }

  // The way must be clean.
  void mark_dirty(u32 set, u32 way) {
    state_of(set).dirty |= u64{1} << way;
    ++dirty_lines_;
  }
  u64 dirty_lines() const { return dirty_lines_; }
  u64 dirty_ways(u32 set) const { return state_of(set).dirty; }
  u32 victim_among(const CacheVisit& visit, u64 ways) {
    const u32 way = replacement_->victim(visit, marks_of(visit.set), ways);
    if (way >= ways_ || (ways >> way & 1U) == 0) [[unlikely]]
      refuse_victim(way);
    return way;
  }
  LineNumber line_at(u32 set, u32 way) const { return tags_of(set)[way] - 1; }
  // The line stays, and is no longer dirty. Returns it as it was.
  Evicted clean(u32 set, u32 way) {
    CacheLine& line = *at(set, way).line;
    const Evicted before{tags_of(set)[way] - 1, line};
    line.valid |= line.partial;
    line.dirty = line.partial = 0;
    line.partial_bytes = 0;
    dirty_lines_ -= state_of(set).dirty >> way & 1U;
    state_of(set).dirty &= ~(u64{1} << way);
    return before;
  }

 private:
  static constexpr u32 kTagsAtOnce = 4;
  using Tags = u32 __attribute__((vector_size(4 * kTagsAtOnce)));
  struct SetState {
    u64 pinned = 0;  // a bit for each way that has sectors on their way
    u64 dirty = 0;   // likewise for those that are dirty
    u32 filled = 0;  // how many ways have ever been used
  };
  [[noreturn]] void refuse_victim(u32 way) const;
  static u32 tag_of(LineNumber line) { return line + 1; }  // 0 is an empty way

  // All of a set lies together, so that the host fetches it at once: its tags, the policy's marks, state, and lines.
  struct alignas(64) HostLine {
    std::byte bytes[64];
  };
  std::byte* start_of(u32 set) const { return storage_[0].bytes + set * set_bytes_; }
  u32* tags_of(u32 set) const { return reinterpret_cast<u32*>(start_of(set)); }
  u8* marks_of(u32 set) const { return reinterpret_cast<u8*>(start_of(set) + marks_at_); }
  SetState& state_of(u32 set) const { return *reinterpret_cast<SetState*>(start_of(set) + state_at_); }

  Divisor sets_;
  u32 ways_;
  u64 dirty_lines_ = 0;
  size_t marks_at_, state_at_, lines_at_, set_bytes_;
  std::unique_ptr<HostLine[]> storage_;
  std::unique_ptr<Replacement> replacement_;
};

// A line has one miss at a time. Sectors asked for meanwhile join it, and its waiters go on when all have come.
template <class Waiter>
class MissTable {
 public:
  struct Opened {
    u32 miss;
    SectorMask to_fetch;  // if there are any, the caller fetches them and calls arrive() once
  };

  // `place` may be empty, and then nothing is cached.
  Opened wait_for(SectorCache& cache, u32 set, SectorCache::Place place, SectorMask sectors, const Waiter& waiter) {
    CacheLine* line = place.line;
    const bool is_open = line != nullptr && line->pending != 0;
    const u32 id =
        is_open
            ? line->miss
            : misses_.add({.cache = line != nullptr ? &cache : nullptr, .set = set, .way = place.way, .first = waiter});
    Miss& miss = misses_[id];
    if (is_open) miss.more = links_.add({waiter, miss.more});
    if (line != nullptr) {
      sectors &= ~(line->valid | line->pending);
      line->pending |= sectors;
      line->miss = id;
      cache.pin(set, place.way);
    }
    miss.fetches += sectors != 0 ? 1 : 0;
    return {id, sectors};
  }

  // Calls `resume(waiter, time)` for each waiter, if this was the last fetch.
  template <class Resume>
  void arrive(u32 id, Cycle time, Resume resume) {
    misses_[id].ready = std::max(misses_[id].ready, time);
    if (--misses_[id].fetches != 0) return;
    const Miss miss = misses_.take(id);
    if (miss.cache != nullptr) {
      CacheLine& line = *miss.cache->at(miss.set, miss.way).line;
      line.valid |= line.pending;
      line.partial &= ~line.pending;
      line.pending = 0;
      line.filled_at = static_cast<u32>(miss.ready);
      miss.cache->unpin(miss.set, miss.way);
    }
    resume(miss.first, miss.ready);
    for (u32 next = miss.more; next != kNoItem;) {
      const Link link = links_.take(next);
      next = link.next;
      resume(link.waiter, miss.ready);
    }
  }

  // What arrive() is about to put in a cache, if anything.
  std::optional<CacheFill> fill_by(u32 id, Cycle time) {
    const Miss& miss = misses_[id];
    if (miss.fetches != 1 || miss.cache == nullptr) return std::nullopt;
    return CacheFill{miss.cache->line_at(miss.set, miss.way), miss.cache->at(miss.set, miss.way).line->pending,
                     std::max(miss.ready, time)};
  }

  // To be called in this order, with some time between.
  void read_ahead_miss(u32 id) { read_ahead(misses_[id]); }
  void read_ahead_line(u32 id) {
    const Miss& miss = misses_[id];
    if (miss.cache != nullptr) miss.cache->read_ahead_fill(miss.set, miss.way);
  }
  const Waiter& first_waiter(u32 id) { return misses_[id].first; }

  bool empty() const { return misses_.size() == 0; }
  size_t size() const { return misses_.size(); }

 private:
  struct Miss {
    SectorCache* cache;
    Cycle ready = 0;
    u32 set;
    u32 way;
    u32 fetches = 0;     // in flight
    u32 more = kNoItem;  // the list of waiters after the first
    Waiter first;
  };
  struct Link {
    Waiter waiter;
    u32 next;
  };
  Pool<Miss> misses_;
  Pool<Link> links_;
};

}  // namespace warpsim
