// Analyses of a routine's control flow.
#pragma once

#include <vector>

#include "isa/lower/ir.h"
#include "isa/lower/short_list.h"

namespace warpsim::ir {

using Edges = std::vector<ShortList<u32>>;

// Of the nodes that node 0 reaches.
class Dominators {
 public:
  explicit Dominators(const Edges& successors);
  explicit Dominators(const Routine& routine);

  u32 parent(u32 node) const { return parents_[node]; }  // kNone for the root
  bool dominates(u32 a, u32 b) const { return enter_[a] <= enter_[b] && enter_[b] < leave_[a]; }
  // Each node comes after its dominator and, but for backward edges, its predecessors.
  const std::vector<u32>& forward_order() const { return forward_order_; }
  // Each node is followed at once by all that it dominates.
  const std::vector<u32>& tree_order() const { return tree_order_; }

 private:
  void number_tree();

  std::vector<u32> parents_, enter_, leave_, forward_order_, tree_order_;
};

// Natural loops, each named by its header. An irreducible cycle is no loop.
class Loops {
 public:
  Loops(const Routine& routine, const Dominators& dominators);

  u32 innermost(u32 block) const { return innermost_[block]; }  // or kNone
  u32 outer(u32 loop) const { return outer_[loop]; }            // or kNone
  bool is_header(u32 block) const { return innermost_[block] == block; }
  u32 depth(u32 block) const { return innermost_[block] == kNone ? 0 : depths_[innermost_[block]]; }
  bool contains(u32 loop, u32 block) const;
  // How often a compiler that knows no trip count takes the block to run.
  double runs_assumed(u32 block) const;

 private:
  std::vector<u32> innermost_, outer_, depths_;
};

// For each block, where the lanes that part at its end meet again, or kNone. This is its post-dominator, leaving out
// the paths on which lanes end early.
std::vector<u32> find_meeting_points(const Routine& routine);

// For each block whose branch may lead to a break, all the places at which its lanes may meet, from the outermost,
// which may be kNone, to the one in the same trip. Empty for other blocks.
std::vector<std::vector<u32>> find_meetings_in_loops(const Routine& routine, const std::vector<u32>& meeting_points);

// The block before each loop through which all lanes enter it, or kNone.
u32 preheader_of(const Routine& routine, const Loops& loops, u32 loop);

// Sorted registers, outside SSA form.
struct Liveness {
  explicit Liveness(const Routine& routine);
  std::vector<std::vector<Reg>> in, out;
};

}  // namespace warpsim::ir
