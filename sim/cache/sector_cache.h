// The tags of a sectored cache. It holds no data.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "sim/cache/interleave.h"
#include "sim/cache/replacement.h"
#include "sim/model_heap.h"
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
    u32 miss;           // with them: its latest fetch in the MissTable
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
  // A line as it was when it left, or was cleaned.
  struct Evicted {
    LineNumber number = 0;
    SectorMask valid = 0;
    SectorMask dirty = 0;
    SectorMask partial = 0;

    bool is_a_line() const { return number != ~LineNumber{0} && (valid | dirty) != 0; }
  };

  SectorCache(u32 sets, u32 ways, std::unique_ptr<Replacement> replacement);

  // Before any visit. It is apart from the constructor so that the thread that runs the cache can bear the cost.
  void make_sets();
  bool has_sets() const { return !storage_.empty(); }

  u32 set_of(u32 index) const { return interleave(index, sets_).unit; }
  void read_ahead(u32 set) const { read_ahead_lines(start_of(set), set_bytes_); }
  void read_ahead_tags(u32 set) const { read_ahead_lines(start_of(set), kHostLineBytes); }

  void read_ahead_fill(u32 set, u32 way) {
    warpsim::read_ahead(state_of(set));
    warpsim::read_ahead(*at(set, way).line);
  }

  bool holds(u32 set, LineNumber line) const { return has_sets() && ways_with(set, tag_of(line)) != 0; }
  // Null if it is not there. The replacement policy is not told.
  const CacheLine* peek(u32 set, LineNumber line) {
    const u64 found = ways_with(set, tag_of(line));
    return found != 0 ? at(set, static_cast<u32>(std::countr_zero(found))).line : nullptr;
  }
  // A line that is found counts as used.
  [[gnu::always_inline]] Place find(const CacheVisit& visit) {
    const u64 found = ways_with(visit.set, tag_of(visit.line));
    if (found == 0) return {};
    const auto way = static_cast<u32>(std::countr_zero(found));
    replacement_->wake_if_due(visit.time);
    replacement_->on_hit(visit, marks_of(visit.set), way);
    return at(visit.set, way);
  }

  // The sectors have changed elsewhere.
  void drop(const CacheVisit& visit, SectorMask sectors) {
    if (CacheLine* line = find(visit).line) line->valid &= ~sectors;
  }

  // Makes room for a line that is not there. A line with sectors on their way is never the victim.
  [[gnu::always_inline]] Place insert(const CacheVisit& visit, Evicted& evicted) {
    const u64 candidates = all_ways_ & ~state_of(visit.set).pinned;
    if (candidates == 0) return {};
    replacement_->wake_if_due(visit.time);
    if (replacement_->bypasses(visit)) return {};
    const bool is_full = tags_of(visit.set)[ways_ - 1] != kNoTag;
    const u32 way = is_full ? victim_among(visit, candidates) : std::countr_zero(ways_with(visit.set, kNoTag));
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
    const Evicted before{line_at(set, way), line.valid, line.dirty, line.partial};
    line.dirty = line.partial = 0;
    line.partial_bytes = 0;
    dirty_lines_ -= state_of(set).dirty >> way & 1U;
    state_of(set).dirty &= ~(u64{1} << way);
    return before;
  }

 private:
  static constexpr u32 kTagsAtOnce = 16;  // the last of them may be whatever follows the tags in the set
  static constexpr u32 kNoTag = 0;
  struct SetState {
    u64 pinned = 0;  // a bit for each way that has sectors on their way
    u64 dirty = 0;   // likewise for those that are dirty
  };
  [[noreturn]] void refuse_victim(u32 way) const;
  static u32 tag_of(LineNumber line) { return line + 1; }

  // A bit for each. It takes no branch that the host could get wrong.
  u64 ways_with(u32 set, u32 tag) const {
    u64 found = 0;
#ifdef __SSE2__
    const auto among_first = [wanted = _mm_set1_epi32(static_cast<int>(tag))](const u32* tags) {
      const auto same = [&](int i) { return _mm_cmpeq_epi32(reinterpret_cast<const __m128i*>(tags)[i], wanted); };
      const __m128i bytes = _mm_packs_epi16(_mm_packs_epi32(same(0), same(1)), _mm_packs_epi32(same(2), same(3)));
      return u64{static_cast<u32>(_mm_movemask_epi8(bytes))};
    };
    found = among_first(tags_of(set));
    for (u32 way = kTagsAtOnce; way < ways_; way += kTagsAtOnce) [[unlikely]]
      found |= among_first(tags_of(set) + way) << way;
#else
    for (u32 way = 0; way < ways_; ++way) found |= u64{tags_of(set)[way] == tag} << way;
#endif
    return found & all_ways_;
  }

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
  u64 all_ways_ = ~u64{0} >> (64 - ways_);
  u64 dirty_lines_ = 0;
  size_t marks_at_, state_at_, lines_at_, set_bytes_;
  mutable ModelVector<HostLine> storage_;
  std::unique_ptr<Replacement> replacement_;
};

}  // namespace warpsim
