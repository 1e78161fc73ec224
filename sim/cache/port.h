#pragma once

#include <algorithm>

#include "sim/model_heap.h"
#include "sim/read_ahead.h"
#include "sim/time.h"

namespace warpsim {

// Something that serves one request at a time, in the order of asking.
class Port {
 public:
  // Returns when the request starts.
  Cycle reserve(Cycle arrival, FineCycles busy) {
    const FineCycles start = std::max(FineCycles::at(arrival), free_at_);
    free_at_ = start + busy;
    return start.cycle();
  }
  void hold_until(Cycle time) { free_at_ = std::max(free_at_, FineCycles::at(time)); }
  Cycle free_at() const { return free_at_.cycle(); }

 private:
  FineCycles free_at_;
};

// A queue before a unit, of which only the depth matters.
class BoundedQueue {
 public:
  explicit BoundedQueue(u32 depth = 1) : starts_(depth), depth_(depth) {}

  // Takes an item that will leave at `start`. Returns when there is room for the next: when the oldest leaves.
  Cycle add(Cycle start) {
    starts_[oldest_] = start;
    oldest_ = oldest_ + 1 != depth_ ? oldest_ + 1 : 0;
    return starts_[oldest_];
  }
  void read_ahead() const { read_ahead_all(starts_); }

 private:
  ModelVector<Cycle> starts_;  // a ring
  u32 depth_;
  u32 oldest_ = 0;
};

}  // namespace warpsim
