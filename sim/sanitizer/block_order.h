// What each thread of a block knows to have happened, under PTX's memory model.
//
// A block has one time, which moves on whenever any of its threads synchronises. Most order comes from barriers of a
// whole block or warp, so those only raise a floor, below which all times are past. The rest is in vector clocks, whose
// actors are threads, warps and blocks.
#pragma once

#include <vector>

#include "sim/sanitizer/clock.h"
#include "sim/sanitizer/shadow.h"

namespace warpsim {

// How far a release or an acquire reaches. A cluster counts as far.
enum class Reach : u8 { block, far };

// What a flag or a lock carries from its writers to its readers.
struct Published {
  VectorClock to_all;
  VectorClock to_block;  // of those that `block` made
  u32 block = 0;
};

// Some lanes of a warp.
struct Lanes {
  u32 warp = 0;
  LaneMask mask = 0;
  bool is_whole = false;  // all that are alive
};

class BlockOrder {
 public:
  // The thread to which copies that signal an mbarrier are put down, once they have landed.
  static constexpr u32 kCopyThread = 1024;

  void start(u32 block, u32 warps);
  u32 block() const { return block_; }
  u32 time() const { return time_; }
  bool is_past_for_all(u32 time) const { return time <= floor_; }
  // Whether the warp knows of nothing but barriers of the whole block; and the order that those alone give.
  bool is_by_barriers_alone(u32 warp) const { return !has_clocks_ && warps_[warp].floor <= floor_; }
  BlockOrder by_barriers_alone() const;

  // Of `bytes`, those for which `earlier` does not happen before `now`, a visit of this block. An access that
  // `skips_l1` needs no fence after the flag that it has read.
  u32 unordered(const Visit& earlier, const Visit& now, u32 bytes, u32 warp, bool skips_l1) const {
    if (earlier.is(Visit::kInFlight)) return bytes;
    if (earlier.block == block_) {
      if (earlier.time <= floor_ || (earlier.thread == now.thread && earlier.thread_shift == now.thread_shift))
        return 0;
      if (earlier.first_thread() / kWarpSize == warp) {
        if (earlier.time <= warps_[warp].floor) return 0;
        // Only then can some of the bytes be one thread's in both.
        if (earlier.thread_shift != now.thread_shift) return unordered_by_byte(earlier, now, bytes, skips_l1);
      }
    }
    return has_clocks_ ? unordered_by_byte(earlier, now, bytes, skips_l1) : bytes;
  }

  // What they know, and all that they have done.
  VectorClock release(const Lanes& lanes);
  void acquire(const Lanes& lanes, const VectorClock& clock);
  // Gives a copy that has landed its time, and adds that to the clock.
  u32 land(VectorClock& clock);

  void meet(const Lanes& lanes);
  // Each learns what the others have acquired, but nothing of what they have done.
  void pool_knowledge(const Lanes& lanes);
  void meet_all();
  void fence(const Lanes& lanes, Reach reach);
  // A relaxed write passes on what its thread has fenced, and a relaxed read takes what a later fence will acquire.
  bool has_fenced() const { return has_fenced_; }
  void write_flag(const Lanes& lane, Published& flag, Reach reach, bool releases);
  void read_flag(const Lanes& lane, const Published& flag, Reach reach, bool acquires);

 private:
  struct View {
    VectorClock known;
    std::array<VectorClock, 2> fenced;    // by Reach
    std::array<VectorClock, 2> glimpsed;  // by the Reach of the fence that it needs

    void join(const View& other);
  };
  struct WarpOrder {
    u32 floor = 0;
    View common;
    std::vector<View> lanes;  // what they know beyond that; empty if nothing
  };

  u32 unordered_by_byte(const Visit& earlier, const Visit& now, u32 bytes, bool skips_l1) const;
  View view_of(const Lanes& lanes) const;
  template <class Change>
  void change(const Lanes& lanes, Change change);

  u32 block_ = 0;
  u32 time_ = 0;
  u32 floor_ = 0;
  bool has_clocks_ = false;
  bool has_fenced_ = false;
  std::vector<WarpOrder> warps_;
};

}  // namespace warpsim
