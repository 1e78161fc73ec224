#pragma once

#include <algorithm>
#include <vector>

#include "sim/config/config.h"
#include "sim/time.h"

namespace warpsim {

// The instruction cache or the constant cache. Approximation: it is direct-mapped, and a miss takes a fixed time and
// makes no traffic.
class FetchCache {
 public:
  explicit FetchCache(const FetchCacheConfig& config)
      : miss_latency_(config.miss_latency), entries_(config.size.count / config.line.count) {}

  // When the line can be read.
  Cycle fetch(u64 line, Cycle now) {
    Entry& entry = entries_[static_cast<u32>(line) % static_cast<u32>(entries_.size())];
    if (entry.line != line) entry = {line, now + miss_latency_};
    return std::max(now, entry.ready);
  }
  void flush() { std::ranges::fill(entries_, Entry{}); }

 private:
  struct Entry {
    u64 line = ~u64{0};
    Cycle ready = 0;
  };
  Cycle miss_latency_;
  std::vector<Entry> entries_;
};

}  // namespace warpsim
