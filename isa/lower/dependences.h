#pragma once

#include <vector>

#include "isa/lower/graph.h"
#include "isa/lower/short_list.h"

namespace warpsim::ir {

// What must stay before what in one block, outside SSA form. Nodes are the instructions, by position.
struct Dependences {
  struct Edge {
    u32 node;
    u32 latency;  // as ptxas reckons it, in cycles
  };
  // One value of a register in the file that is counted.
  struct LiveWord {
    u32 writer = kNone;  // kNone if the block starts with it
    ShortList<u32> readers;
    bool lives_on = false;  // beyond the block
  };
  struct Node {
    ShortList<Edge> before, after;
    ShortList<u32> reads, writes;  // words
  };

  // With `keeps_accesses`, no access passes another.
  Dependences(const Routine& routine, u32 block, const Liveness& liveness, bool keeps_accesses,
              RegisterFile counted = RegisterFile::general);

  std::vector<Node> nodes;
  std::vector<LiveWord> words;
  u32 live_at_start = 0;  // words
};

// Puts the block's instructions in the order of these nodes.
void reorder(BasicBlock& block, const std::vector<u32>& order);

// Whether it is an access that may leave the SM.
bool goes_far(const Instruction& instruction);

}  // namespace warpsim::ir
