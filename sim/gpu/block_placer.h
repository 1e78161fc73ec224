#pragma once

#include <span>

#include "sim/config/policy.h"
#include "sim/config/topology.h"

namespace warpsim {

constexpr u32 kNoSm = ~0U;

// One for the GPU.
class BlockPlacer : public Wakeable {
 public:
  static constexpr std::string_view kKind = "block_placer";
  struct Shape {
    std::span<const SmSite> sites;  // by %smid
  };

  // Before the first block of a launch is placed.
  virtual void on_launch(u64 /*blocks*/, u32 /*blocks_per_cluster*/) {}

  // An SM with room. `room` has, for each, how many more blocks of this launch fit; one at least is not 0. A cluster's
  // other blocks follow its first within the GPC. Short blocks that are not timed may follow this one to its SM,
  // unasked. kNoSm holds the block back until another ends, or until the next epoch.
  virtual u32 place(std::span<const u16> room, u64 block, Cycle now) = 0;
  // A block that it placed has ended, and its room is free.
  virtual void on_block_end(u32 /*sm*/, Cycle /*now*/) {}
};

}  // namespace warpsim
