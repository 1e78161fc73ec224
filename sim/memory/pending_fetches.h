// Counts the fetches from DRAM that a slice of L2 has in flight. It has room for only so many.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/time.h"

namespace warpsim {

class PendingFetches {
 public:
  explicit PendingFetches(u32 room) : room_(room) {}

  void note_sent() { ++taken_; }
  // DRAM tells ahead of time when a fetch will be back.
  void note_due(Cycle time) {
    due_.push_back(time);
    first_due_ = std::min(first_due_, time);
  }

  // `now` if there is room for another. Otherwise when the next is back, or kNever if DRAM has yet to tell.
  Cycle room_at(Cycle now) {
    if (taken_ >= room_ && first_due_ <= now) forget_those_back(now);
    return taken_ < room_ ? now : first_due_;
  }

 private:
  // Done only when the slice seems full, and then for many at once.
  void forget_those_back(Cycle now) {
    size_t kept = 0;
    Cycle first = kNever;
    for (const Cycle time : due_) {
      due_[kept] = time;
      kept += static_cast<size_t>(time > now);
      first = std::min(first, time > now ? time : kNever);
    }
    taken_ -= due_.size() - kept;
    due_.resize(kept);
    first_due_ = first;
  }

  size_t room_;
  size_t taken_ = 0;  // by fetches that are in flight, or back and not yet forgotten
  Cycle first_due_ = kNever;
  std::vector<Cycle> due_;
};

}  // namespace warpsim
