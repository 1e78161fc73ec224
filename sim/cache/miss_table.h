#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/cache/pool.h"
#include "sim/cache/sector_cache.h"

namespace warpsim {

// The fetches that a cache has in flight, and who waits for them. A line may have several, each for other sectors.
template <class Waiter>
class MissTable {
 public:
  struct Opened {
    u32 miss;
    SectorMask to_fetch;  // if there are any, the caller fetches them and calls arrive() once
  };

  // `place` may be empty, and then nothing is cached. The waiter goes on when its own sectors have come.
  [[gnu::always_inline]] Opened wait_for(SectorCache& cache, u32 set, SectorCache::Place place, SectorMask sectors,
                                         Waiter waiter) {
    CacheLine* line = place.line;
    const u32 latest = line != nullptr && line->pending != 0 ? line->miss : kNoItem;
    const SectorMask to_fetch = line != nullptr ? sectors & ~(line->valid | line->pending) : sectors;
    if (line != nullptr && to_fetch == 0) {
      join(latest, waiter, sectors, 0);
      return {kNoItem, 0};
    }
    const u32 id = misses_.add();
    new (&misses_[id])
        Miss{line != nullptr ? &cache : nullptr, set, place.way, latest, to_fetch, {0, waiter, kNoItem, sectors}};
    if (line == nullptr) return {id, to_fetch};
    line->pending |= to_fetch;
    line->miss = id;
    cache.pin(set, place.way);
    return {id, to_fetch};
  }

  // Calls `resume(waiter, time)` for each waiter that now has all its sectors. That must not open another miss.
  template <class Resume>
  void arrive(u32 id, Cycle time, Resume resume) {
    const Miss& miss = misses_.take(id);
    const u32 others = miss.cache != nullptr ? fill(id, miss, time) : kNoItem;
    for (const Link* link = &miss.first;;) {
      const Cycle ready = std::max(link->ready, time);
      const u32 next = link->next;
      if (others == kNoItem || !join(others, link->waiter, link->sectors, ready)) resume(link->waiter, ready);
      if (next == kNoItem) return;
      link = &links_.take(next);
    }
  }

  // What is on its way to the line will still reach its waiters, but no longer the cache.
  void forget(SectorCache& cache, u32 set, SectorCache::Place place) {
    if (place.line->pending == 0) return;
    for (u32 id = place.line->miss; id != kNoItem; id = misses_[id].earlier) misses_[id].cache = nullptr;
    cache.unpin(set, place.way);
  }

  // What arrive() is about to put in a cache, if anything.
  std::optional<CacheFill> fill_by(u32 id, Cycle time) {
    const Miss& miss = misses_[id];
    if (miss.cache == nullptr) return std::nullopt;
    return CacheFill{miss.cache->line_at(miss.set, miss.way), miss.sectors, time};
  }

  void read_ahead_miss(u32 id) { read_ahead(misses_[id]); }
  // Some time after that: the rest of what arrive() will need for these misses. Calls `expect(waiter)` for all that
  // wait. It takes a step along each one's list in turn, so that the host's own misses overlap, and uses up `ids`.
  template <class Expect>
  void read_ahead_arrivals(ModelVector<u32>& ids, Expect expect) {
    for (const u32 id : ids) {
      if (const Miss& miss = misses_[id]; miss.cache != nullptr) miss.cache->read_ahead_fill(miss.set, miss.way);
    }
    for (bool are_misses = true; !ids.empty(); are_misses = false) {
      size_t kept = 0;
      for (const u32 id : ids) {
        const Link& link = are_misses ? misses_[id].first : links_[id];
        expect(link.waiter);
        if (link.next == kNoItem) continue;
        ids[kept++] = link.next;
        read_ahead(links_[link.next]);
      }
      ids.resize(kept);
    }
  }

  bool empty() const { return misses_.size() == 0; }
  size_t size() const { return misses_.size(); }

 private:
  struct Link {
    Cycle ready = 0;  // when those of its sectors came that it no longer waits for
    Waiter waiter;
    u32 next = kNoItem;
    SectorMask sectors = 0;
  };
  struct Miss {
    SectorCache* cache = nullptr;
    u32 set = 0;
    u32 way = 0;
    u32 earlier = kNoItem;  // the line's fetch before this one, while that is in flight
    SectorMask sectors = 0;
    Link first;
  };

  // Makes it wait for one of a line's fetches that brings some of its sectors. False if there is none.
  bool join(u32 latest, Waiter waiter, SectorMask sectors, Cycle ready) {
    for (u32 id = latest; id != kNoItem; id = misses_[id].earlier) {
      if ((misses_[id].sectors & sectors) == 0) continue;
      const u32 added = links_.add();
      new (&links_[added]) Link{ready, waiter, std::exchange(misses_[id].first.next, added), sectors};
      return true;
    }
    return false;
  }

  // Fills are not always told in order of time.
  void put_off(Link& first, SectorMask sectors, Cycle time) {
    for (Link* link = &first; link != nullptr; link = link->next != kNoItem ? &links_[link->next] : nullptr) {
      if ((link->sectors & sectors) != 0) link->ready = std::max(link->ready, time);
    }
  }

  // Puts the sectors in their line. Returns the latest of its other fetches.
  u32 fill(u32 id, const Miss& miss, Cycle time) {
    CacheLine& line = *miss.cache->at(miss.set, miss.way).line;
    line.valid |= miss.sectors;
    line.partial &= ~miss.sectors;
    line.pending &= ~miss.sectors;
    if (line.pending == 0) {
      line.filled_at = static_cast<u32>(time);
      miss.cache->unpin(miss.set, miss.way);
      return kNoItem;
    }
    u32* link = &line.miss;
    while (*link != id) link = &misses_[*link].earlier;
    *link = miss.earlier;
    for (u32 other = line.miss; other != kNoItem; other = misses_[other].earlier)
      put_off(misses_[other].first, miss.sectors, time);
    return line.miss;
  }

  Pool<Miss> misses_;
  Pool<Link> links_;
};

}  // namespace warpsim
