// Unified memory: where each granule lives, and what has to move when the other side touches it.
//
// Kernels report the granules that they touch. The host's touches have to be looked for in its page tables, which would
// cost every call as much as there is managed memory. So a granule is looked at only in the first call after the device
// has used it, and again when it is next used, prefetched or freed.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "sim/host/mirrored_pages.h"

namespace warpsim {

// A GPU's number, or one of these.
using Side = u8;
constexpr Side kOnHost = 254, kNowhere = 255;

struct Migration {
  u64 faults = 0;  // a first touch faults, but moves nothing
  u64 bytes = 0;   // to or from the host
  u64 peer_bytes = 0;
  u32 peer = 0;  // that the last of those came from
};

class ManagedMemory {
 public:
  explicit ManagedMemory(u64 granule) : granule_(granule) {}

  struct Allocation {
    u8* address = nullptr;  // null if the host has no room
    u8* backing = nullptr;  // the same bytes, where the simulator's use of them is not taken for the host's
  };
  Allocation allocate(u64 bytes);
  void release(u64 address);

  // A kernel has touched the granules at these addresses, which are in order.
  Migration move_to_device(std::span<const u64> granules, u32 device);
  // Memory that is not managed is left alone.
  Migration prefetch(u64 address, u64 bytes, Side side);

  // Looks at all of the allocation at the address, or of every allocation.
  void look_for_host_touches(u64 address);
  void look_for_host_touches();
  // What the host's touches have moved, as far as they have been found since the last call.
  Migration take_host_faults();

 private:
  struct Range {
    std::shared_ptr<const MirroredPages> pages;
    u64 offset = 0;  // in the pages
    u64 bytes = 0;
    std::vector<Side> homes;
  };
  // Neighbouring granules of one range.
  struct Run {
    Range* range = nullptr;
    u64 first = 0;
    u64 count = 0;
  };

  Run run_at(u64 address, u64 bytes);
  void look_at(const Run& run);
  void move(const Run& run, Side side, Migration& migration);
  void change_home(Range& range, u64 granule, Side side, Migration& migration) const;

  u64 granule_;
  std::map<u64, Range> ranges_;
  // Small allocations share a mapping, as a process may have only so many.
  std::shared_ptr<const MirroredPages> shared_pages_;
  u64 shared_pages_used_ = 0;
  std::map<u64, u64> just_used_;  // by the device since take_host_faults: address to bytes
  Migration host_faults_;
};

}  // namespace warpsim
