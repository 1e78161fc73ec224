// How instructions and constants reach an SM: each through a cache of its own, then through the GPC's, from L2.
// Approximation: an SM's own caches are direct-mapped, it sees its own copy of the GPC's, and a miss makes no traffic.
#pragma once

#include <algorithm>
#include <random>
#include <span>
#include <unordered_set>

#include "sim/cache/interleave.h"
#include "sim/config/config.h"
#include "sim/model_heap.h"
#include "sim/time.h"

namespace warpsim {

class FetchPath {
 public:
  // If L2 starts `cold`, what is read for the first time comes from DRAM.
  FetchPath(const Config& config, bool cold);

  // These return when it can be read. `line` counts the instruction cache's lines in the launch's code.
  Cycle instructions(u32 launch, u32 line, Cycle now);
  Cycle constant(u64 address, Cycle now);
  Cycle parameter(u64 offset, Cycle now);

  // True only if instructions() would change nothing and return `now`. It takes no branch.
  bool has_instructions(u32 launch, u32 line, u32 set, Cycle now) const {
    return ((settled_[set].tag ^ tag_of(launch, line)) | static_cast<u64>(settled_[set].ready > now)) == 0;
  }
  static u32 instruction_sets(const Config& config);

  void flush();

 private:
  // A line of instructions that is in the cache, as is the one after it.
  struct Settled {
    u64 tag = ~u64{0};
    Cycle ready = 0;
  };
  static u64 tag_of(u32 launch, u64 line) { return u64{launch} << 32U | line; }

  class Tags {
   public:
    explicit Tags(u64 lines, u32 ways = 1)
        : ways_(static_cast<u32>(std::clamp<u64>(lines, 1, ways))),
          sets_(static_cast<u32>(std::max<u64>(lines / ways_, 1))),
          entries_(size_t{sets_.value()} * ways_) {}

    template <class Miss>
    Cycle fetch(u64 line, Cycle now, Miss miss) {
      const std::span set(&entries_[size_t{sets_.remainder(static_cast<u32>(line))} * ways_], ways_);
      for (const Entry& entry : set) {
        if (entry.line == line) return std::max(now, entry.ready);
      }
      return std::max(now, (victim_in(set) = {line, miss()}).ready);
    }
    void flush() {
      std::ranges::fill(entries_, Entry{});
      random_.seed();
    }

   private:
    struct Entry {
      u64 line = ~u64{0};
      Cycle ready = 0;
    };
    Entry& victim_in(std::span<Entry> set);

    u32 ways_;
    Divisor sets_;
    ModelVector<Entry> entries_;
    std::minstd_rand random_;
  };

  Cycle code_in_gpc(u32 launch, u64 offset, Cycle now);

  const Config& config_;
  Cycle l2_latency_;     // the mean over near and far partitions
  Cycle first_latency_;  // of a line that has not been read before
  Tags instructions_, constants_, gpc_code_;
  ModelVector<Settled> settled_;                        // by set
  std::unordered_set<u64> code_read_, constants_read_;  // the lines of the GPC's cache that have been read
};

}  // namespace warpsim
