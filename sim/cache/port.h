#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/prefetch.h"
#include "sim/time.h"

namespace warpsim {

// A moment or span in 256ths of an SM cycle, for hardware whose steps are not whole SM cycles.
struct Fine {
  static constexpr s64 kPerCycle = 256;
  s64 ticks = 0;

  static constexpr Fine at(Cycle cycle) { return {cycle * kPerCycle}; }
  static Fine of(double cycles) { return {std::llround(cycles * kPerCycle)}; }
  constexpr Cycle cycle() const { return ticks / kPerCycle; }

  constexpr Fine operator+(Fine other) const { return {ticks + other.ticks}; }
  constexpr Fine operator-(Fine other) const { return {ticks - other.ticks}; }
  constexpr Fine operator*(s64 times) const { return {ticks * times}; }
  auto operator<=>(const Fine&) const = default;
};

// Something that serves one request at a time, in the order of asking.
class Port {
 public:
  // Returns when the request starts.
  Cycle reserve(Cycle arrival, Fine busy) {
    const Fine start = std::max(Fine::at(arrival), free_at_);
    free_at_ = start + busy;
    return start.cycle();
  }
  Cycle free_at() const { return free_at_.cycle(); }

 private:
  Fine free_at_;
};

// A queue before a unit, of which only the depth matters.
class BoundedQueue {
 public:
  explicit BoundedQueue(u32 depth = 1) : starts_(depth) {}

  // Takes an item that will leave at `start`. Returns when there is room for the next.
  Cycle add(Cycle start) {
    starts_[oldest_] = start;
    if (++oldest_ == starts_.size()) oldest_ = 0;
    return starts_[oldest_];
  }
  void prefetch() const { prefetch_all(starts_); }

 private:
  std::vector<Cycle> starts_;  // a ring
  u32 oldest_ = 0;
};

}  // namespace warpsim
