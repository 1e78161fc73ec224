// Unified memory: where each granule lives, and what has to move when the other side touches it.
#pragma once

#include <map>
#include <memory>

#include "sim/host/watched_pages.h"

namespace warpsim {

enum class Side : u8 { nowhere, host, device };

struct Migration {
  u64 faults = 0;  // a first touch faults, but moves nothing
  u64 bytes = 0;
};

class ManagedMemory {
 public:
  explicit ManagedMemory(u64 granule) : granule_(granule) {}

  // Null if the host has no room.
  u8* allocate(u64 bytes);
  void release(u64 address) { ranges_.erase(address); }

  // Takes every touch since the last call to have come from that side.
  Migration claim_touches(Side side);
  // The bytes that had to move.
  u64 prefetch(u64 address, u64 bytes, Side side);

 private:
  struct Range {
    std::unique_ptr<WatchedPages> pages;
    u64 bytes = 0;
    std::vector<Side> homes;
  };
  void move(Range& range, u64 granule, Side side, Migration& migration) const;

  u64 granule_;
  std::map<u64, Range> ranges_;
};

}  // namespace warpsim
