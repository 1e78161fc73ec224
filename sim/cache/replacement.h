#pragma once

#include "sim/cache/request.h"
#include "sim/config/policy.h"

namespace warpsim {

// One request's look into a set.
struct CacheVisit {
  u32 set = 0;
  LineNumber line = 0;
  Cycle time = 0;
  Requester from;
  bool streaming = false;  // the program says that it will not need the line again
  AccessKind kind = AccessKind::load;
};

// One for each L1 and each L2 slice. Empty ways are filled before it is asked.
class Replacement : public Wakeable {
 public:
  static constexpr std::string_view kKind = "replacement";
  struct Shape {
    u32 sets;
    u32 ways;
  };

  // In each call, `marks` is a byte for each of the set's ways, for the policy's own use, padded to a multiple of this.
  static constexpr u32 kMarksAtOnce = 16;

  virtual void start(u8* /*marks*/) {}  // once for each set, whose marks are zero
  virtual void on_hit(const CacheVisit& visit, u8* marks, u32 way) = 0;
  // Asked at each miss. If it says so, the request is served and the line is not kept.
  virtual bool bypasses(const CacheVisit& /*visit*/) { return false; }
  virtual void on_fill(const CacheVisit& visit, u8* marks, u32 way) = 0;
  // One of `candidates`, which has a bit for each way and is not empty.
  virtual u32 victim(const CacheVisit& visit, u8* marks, u64 candidates) = 0;
};

}  // namespace warpsim
