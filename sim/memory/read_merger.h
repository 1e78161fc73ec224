// Stands before a slice of L2, and answers several reads of one line by a GPC's SMs with one access and one reply.
#pragma once

#include "sim/cache/sector_cache.h"
#include "sim/config/config.h"

namespace warpsim {

class ReadMerger {
 public:
  // A read that went to the cache, and that others may still join.
  struct Leader {
    Cycle start = 0;  // of its access
    LineNumber line = 0;
    u16 gpc = 0;
    SectorMask sectors = 0;
    u8 room = 0;  // for others to join
  };

  explicit ReadMerger(const CrossbarConfig& config)
      : leaders_(config.merge_entries),
        window_(config.merge_window),
        most_joining_(static_cast<u8>(std::max(config.merge_group, 1U) - 1)) {}

  // The one place that the request's leader can have.
  Leader& entry_for(const Request& request) {
    const u32 hash = (request.line ^ gpc_of(request.token) << 22U) * 0x9e3779b1;
    return leaders_[u64{hash} * leaders_.size() >> 32U];
  }

  // Joins the request to the leader, which it can until the leader's data has come out of the cache.
  // `line` is null if the cache has none.
  bool join(Leader& leader, const Request& request, const CacheLine* line) const {
    if (leader.line != request.line || leader.gpc != gpc_of(request.token) || leader.room == 0 || line == nullptr)
      return false;
    if ((request.sectors & ~leader.sectors) != 0) return false;
    const bool is_missing = (leader.sectors & line->pending) != 0;
    if (!is_missing && request.time > line->readable_at(leader.start) + window_) return false;
    --leader.room;
    return true;
  }

  void lead(Leader& entry, const Request& request, Cycle start) const {
    entry = {start, request.line, static_cast<u16>(gpc_of(request.token)), request.sectors, most_joining_};
  }

 private:
  ModelVector<Leader> leaders_;
  Cycle window_;
  u8 most_joining_;
};

}  // namespace warpsim
