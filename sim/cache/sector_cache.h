// The tags of a sectored cache, and the misses that it has in flight. It holds no data.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "sim/cache/interleave.h"
#include "sim/cache/pool.h"
#include "sim/cache/replacement.h"

namespace warpsim {

struct CacheLine {
  SectorMask valid = 0;
  SectorMask pending = 0;  // on their way
  SectorMask dirty = 0;
  SectorMask partial = 0;  // dirty, but neither valid nor wholly written
  u32 stamp = 0;           // with pending sectors, the miss; otherwise the low bits of when the last fill lands

  // Fills are entered as soon as their time is known, which may be ahead.
  Cycle readable_at(Cycle now) const {
    const u32 ahead = stamp - static_cast<u32>(now);
    return pending == 0 && ahead < 1U << 20U ? now + ahead : now;
  }
};

class SectorCache {
 public:
  struct Place {
    u32 way = 0;
    CacheLine* line = nullptr;  // null: not there, or no room
  };
  struct Evicted {
    LineNumber number = 0;
    CacheLine line;
  };

  SectorCache(u32 sets, u32 ways, std::unique_ptr<Replacement> replacement)
      : sets_(sets),
        ways_(ways),
        stride_(static_cast<u32>(round_up(ways, kTagsAtOnce))),
        tags_(size_t{sets} * stride_),
        lines_(size_t{sets} * ways),
        states_(sets),
        replacement_(std::move(replacement)) {}

  u32 set_of(u32 index) const { return interleave(index, sets_).unit; }
  void prefetch(u32 set) const {
    __builtin_prefetch(&tags_[size_t{set} * stride_]);
    __builtin_prefetch(&lines_[size_t{set} * ways_]);
    __builtin_prefetch(&lines_[size_t{set} * ways_ + ways_ / 2]);
    __builtin_prefetch(&states_[set]);
  }

  // A line that is found counts as used.
  Place find(const CacheVisit& visit) {
    Tags found{}, ways{1, 2, 3, 4};
    for (u32 i = 0; i < stride_; i += kTagsAtOnce, ways += kTagsAtOnce) {
      Tags some;
      std::memcpy(&some, &tags_[size_t{visit.set} * stride_ + i], sizeof some);
      found |= (some == tag_of(visit.line)) & ways;
    }
    const u32 way = (found[0] | found[1] | found[2] | found[3]) - 1;
    if (way >= ways_) return {};
    replacement_->wake_if_due(visit.time);
    replacement_->on_hit(visit, way);
    return at(visit.set, way);
  }

  // Makes room for a line that is not there. A line with sectors on their way is never the victim.
  Place insert(const CacheVisit& visit, Evicted& evicted) {
    SetState& state = states_[visit.set];
    const u64 candidates = ~u64{0} >> (64 - ways_) & ~state.pinned;
    if (candidates == 0) return {};
    replacement_->wake_if_due(visit.time);
    const u32 way = state.filled < ways_ ? state.filled++ : replacement_->victim(visit, candidates);
    const Place place = at(visit.set, way);
    evicted = clean(visit.set, way);
    tags_[size_t{visit.set} * stride_ + way] = tag_of(visit.line);
    *place.line = {.stamp = static_cast<u32>(visit.time)};
    replacement_->on_fill(visit, way);
    return place;
  }

  Place at(u32 set, u32 way) { return {way, &lines_[size_t{set} * ways_ + way]}; }
  void pin(u32 set, u32 way) { states_[set].pinned |= u64{1} << way; }
  void unpin(u32 set, u32 way) { states_[set].pinned &= ~(u64{1} << way); }

  void mark_dirty(u32 set, u32 way) { states_[set].dirty |= u64{1} << way; }
  u64 dirty_ways(u32 set) const { return states_[set].dirty; }
  u32 victim_among(const CacheVisit& visit, u64 ways) { return replacement_->victim(visit, ways); }
  // The line stays, and is no longer dirty. Returns it as it was.
  Evicted clean(u32 set, u32 way) {
    CacheLine& line = *at(set, way).line;
    const Evicted before{tags_[size_t{set} * stride_ + way] - 1, line};
    line.valid |= line.partial;
    line.dirty = line.partial = 0;
    states_[set].dirty &= ~(u64{1} << way);
    return before;
  }

 private:
  static constexpr u32 kTagsAtOnce = 4;
  using Tags = u32 __attribute__((vector_size(4 * kTagsAtOnce)));
  struct SetState {
    u64 pinned = 0;
    u64 dirty = 0;
    u32 filled = 0;
  };
  static u32 tag_of(LineNumber line) { return line + 1; }  // 0 is an empty way

  u32 sets_;
  u32 ways_;
  u32 stride_;
  std::vector<u32> tags_;
  std::vector<CacheLine> lines_;
  std::vector<SetState> states_;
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
            ? line->stamp
            : misses_.add({.cache = line != nullptr ? &cache : nullptr, .set = set, .way = place.way, .first = waiter});
    Miss& miss = misses_[id];
    if (is_open) miss.more = links_.add({waiter, miss.more});
    if (line != nullptr) {
      sectors &= ~(line->valid | line->pending);
      line->pending |= sectors;
      line->stamp = id;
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
      line.stamp = static_cast<u32>(miss.ready);
      miss.cache->unpin(miss.set, miss.way);
    }
    resume(miss.first, miss.ready);
    for (u32 next = miss.more; next != kNoItem;) {
      const Link link = links_.take(next);
      next = link.next;
      resume(link.waiter, miss.ready);
    }
  }

  bool empty() const { return misses_.size() == 0; }

 private:
  struct Miss {
    SectorCache* cache;
    Cycle ready = 0;
    u32 set;
    u32 way;
    u32 fetches = 0;
    u32 more = kNoItem;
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
