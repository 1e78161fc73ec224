// Divergence: which lanes of a warp are where, and where they meet again.
#pragma once

#include <span>

#include "isa/ops/op.h"
#include "sim/model_heap.h"

namespace warpsim {

enum class Wait : u8 {
  none,
  lanes,     // at a *.sync, for the rest of its members
  barrier,   // at the barrier `Path::barrier`
  mbarrier,  // suspended in try_wait
  cluster,
  tensor_memory,  // for columns that other blocks hold
  warpgroup,      // at wgmma.wait_group, for the others of its group to issue the same products
};

constexpr u32 kNoJoin = ~0U;

// Lanes that run together.
struct Path {
  u32 pc = 0;
  LaneMask lanes = 0;
  u32 frame = 0;       // index into Warp::frames
  u32 join = kNoJoin;  // the innermost place where other lanes will wait for these
  Wait wait = Wait::none;
  u8 barrier = 0;
  bool timed_out = false;  // its try_wait is to return false
};

// Without yield() and release_waiting(), this is a reconvergence stack.
class Paths {
 public:
  void start(LaneMask lanes) {
    alive_ = lanes;
    joins_.clear();
    paths_.clear();
    static constexpr Path kFirst;  // the host would stall on copying one that it had just made
    paths_.emplace_back(kFirst).lanes = lanes;
  }

  LaneMask alive() const { return alive_; }
  bool converged() const { return paths_.back().lanes == alive_; }
  bool is_one() const { return paths_.begin() + 1 == paths_.end(); }
  Path& current() { return paths_.back(); }
  const Path& current() const { return paths_.back(); }
  std::span<Path> all() { return paths_; }
  std::span<const Path> all() const { return paths_; }

  // Makes a path that can run the current one, merging any that have reached their joins. False if there is none.
  bool select() { return can_go_on() || select_another(); }
  bool can_go_on() const { return !paths_.empty() && current().wait == Wait::none && !at_join(current()); }
  // Where the current path must stop for other lanes, in its frame; kNoReconvergence if nowhere, or kAnyJoin.
  u32 join_pc() const {
    const Path& path = current();
    if (path.join == kNoJoin || joins_[path.join].frame != path.frame) return kNoReconvergence;
    return joins_[path.join].is_optional ? kAnyJoin : joins_[path.join].pc;
  }

  // Sends `lanes` of the current path to `pc` as a new path, which becomes the current one. They and the rest meet at
  // `reconverge`.
  void split(LaneMask lanes, u32 pc, u32 reconverge);
  // The current path's lanes are to meet at `pc` of their frame, wherever they go meanwhile.
  void open_join(u32 pc, bool is_optional = false);
  // Before a split in a loop that has a break. Lanes meet at the last of these, unless they come to an earlier one.
  void open_nested_joins(std::span<const u32> pcs);
  // The current path returns from its function: it will reach no join in that frame.
  void leave_frame();
  // These lanes of the current path have exited.
  void retire(LaneMask lanes);
  void retire_all() {
    alive_ = 0;
    paths_.clear();
  }
  // Paths that are at the same place become one.
  void merge_equal();

  // Gives other lanes a turn: another path, or else lanes that wait to reconverge.
  void yield();
  // Lanes that wait at an innermost join go on without the others. False if none waits.
  bool release_waiting();

 private:
  struct Join {
    u32 pc = 0;
    u32 frame = 0;
    u32 parent = kNoJoin;
    LaneMask expected = 0;  // none: this entry is free
    LaneMask arrived = 0;
    bool is_optional = false;  // lanes may break out of its loop, and come to its parent instead
  };

  // The join at `pc` for which the path would stop, or kNoJoin.
  u32 join_at(const Path& path, u32 pc) const {
    for (u32 join = path.join; join != kNoJoin; join = joins_[join].parent) {
      if (joins_[join].pc == pc && joins_[join].frame == path.frame) return join;
      if (!joins_[join].is_optional) break;
    }
    return kNoJoin;
  }
  bool at_join(const Path& path) const { return join_at(path, path.pc) != kNoJoin; }
  bool at_innermost_join(const Path& path) const { return path.join != kNoJoin && join_at(path, path.pc) == path.join; }
  void drop_joins_if_converged();
  bool select_another();
  void release(Join& join);
  void excuse(Join& join, LaneMask lanes);

  ModelVector<Path> paths_;
  ModelVector<Join> joins_;
  LaneMask alive_ = 0;
};

}  // namespace warpsim
