// The warps whose accesses wait for room in L1. On the card the accesses themselves queue, so they are served in order.
#pragma once

#include <deque>

#include "sim/core/timed_warp.h"

namespace warpsim {

class L1Queue {
 public:
  // Of a warp's accesses, those that follow one another lie together in its scheduler's queue.
  explicit L1Queue(u32 accesses_in_a_turn) : accesses_in_a_turn_(static_cast<u8>(accesses_in_a_turn)) {}

  bool empty() const { return warps_.empty(); }
  // An AccessRecord must be next in its backlog.
  void add(TimedWarp& warp);
  // The warp may be in the queue, or have been let out of it.
  void forget(TimedWarp& warp);

  // Lets out the first warp, unless those before it will use up L1's `room`, in lines.
  TimedWarp* admit(s32 room);
  // A warp that has been let out has issued an access.
  void note_issue(TimedWarp& warp);
  // If it has been let out, its room goes to others, and it must queue again.
  void withdraw_admission(TimedWarp& warp);

  // The lines that the other schedulers store, as they take turns, between two accesses of this one.
  u32 lines_stored_between(u32 scheduler, u32 schedulers) const;

 private:
  // With what is asked of a warp while it waits, when it has left the host's cache.
  struct Entry {
    TimedWarp* warp;
    u16 lines;
    u8 scheduler;
    bool stores;
  };

  std::deque<Entry> warps_;
  s32 promised_lines_ = 0;  // to warps that have been let out, and have yet to issue
  u8 accesses_in_a_turn_;
};

}  // namespace warpsim
