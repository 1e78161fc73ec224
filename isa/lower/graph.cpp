#include "isa/lower/graph.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace warpsim::ir {
namespace {

Edges successors_of(const Routine& routine) {
  Edges edges;
  edges.reserve(routine.blocks.size());
  for (const BasicBlock& block : routine.blocks) edges.emplace_back(block.successors.begin(), block.successors.end());
  return edges;
}

std::vector<u32> reverse_postorder(const Edges& successors) {
  std::vector<u32> order;
  order.reserve(successors.size());
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<u32, size_t>> path{{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == successors[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const u32 successor = successors[node][next++]; !seen[successor]) {
      seen[successor] = true;
      path.emplace_back(successor, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

Dominators::Dominators(const Routine& routine) : Dominators(successors_of(routine)) {}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
Dominators::Dominators(const Edges& successors)
    : parents_(successors.size(), kNone), forward_order_(reverse_postorder(successors)) {
  std::vector<u32> rank(successors.size());
  Edges predecessors(successors.size());
  for (u32 i = 0; i < forward_order_.size(); ++i) {
    rank[forward_order_[i]] = i;
    for (const u32 successor : successors[forward_order_[i]]) predecessors[successor].push_back(forward_order_[i]);
  }
  const auto common = [&](u32 a, u32 b) {
    while (a != b) (rank[a] > rank[b] ? a : b) = parents_[rank[a] > rank[b] ? a : b];
    return a;
  };
  parents_[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (const u32 node : forward_order_ | std::views::drop(1)) {
      u32 parent = kNone;
      // Latest first, so that a long chain of exits to one block is climbed once.
      for (const u32 predecessor : predecessors[node] | std::views::reverse) {
        if (parents_[predecessor] != kNone) parent = parent == kNone ? predecessor : common(predecessor, parent);
      }
      changed |= parent != parents_[node];
      parents_[node] = parent;
    }
  }
  parents_[0] = kNone;
  number_tree();
}

void Dominators::number_tree() {
  std::vector<u32> sizes(parents_.size(), 1), next(parents_.size());
  for (const u32 node : forward_order_ | std::views::reverse) {
    if (node != 0) sizes[parents_[node]] += sizes[node];
  }
  enter_.assign(parents_.size(), kNone);
  leave_.assign(parents_.size(), 0);
  tree_order_.resize(forward_order_.size());
  for (const u32 node : forward_order_) {
    enter_[node] = node == 0 ? 0 : next[parents_[node]];
    leave_[node] = enter_[node] + sizes[node];
    next[node] = enter_[node] + 1;
    if (node != 0) next[parents_[node]] = leave_[node];
    tree_order_[enter_[node]] = node;
  }
}

Loops::Loops(const Routine& routine, const Dominators& dominators)
    : innermost_(routine.blocks.size(), kNone), outer_(routine.blocks.size(), kNone), depths_(routine.blocks.size()) {
  for (const u32 header : dominators.forward_order() | std::views::reverse) {
    std::vector<u32> work;
    for (const u32 latch : routine.blocks[header].predecessors) {
      if (dominators.dominates(header, latch)) work.push_back(latch);
    }
    if (!work.empty()) innermost_[header] = header;
    while (!work.empty()) {
      u32 block = work.back();
      work.pop_back();
      if (innermost_[block] == kNone) {
        innermost_[block] = header;
      } else {
        for (block = innermost_[block]; outer_[block] != kNone;) block = outer_[block];
        if (block == header) continue;
        outer_[block] = header;
      }
      work.insert(work.end(), routine.blocks[block].predecessors.begin(), routine.blocks[block].predecessors.end());
    }
  }
  for (const u32 block : dominators.forward_order()) {
    if (is_header(block)) depths_[block] = 1 + (outer_[block] == kNone ? 0 : depths_[outer_[block]]);
  }
}

double Loops::runs_assumed(u32 block) const {
  constexpr double kTrips = 8;
  constexpr u32 kDeepestCounted = 8;
  return std::pow(kTrips, std::min(depth(block), kDeepestCounted));
}

bool Loops::contains(u32 loop, u32 block) const {
  u32 around = innermost_[block];
  while (around != kNone && depths_[around] > depths_[loop]) around = outer_[around];
  return around == loop;
}

u32 preheader_of(const Routine& routine, const Loops& loops, u32 loop) {
  u32 found = kNone;
  for (const u32 predecessor : routine.blocks[loop].predecessors) {
    if (loops.contains(loop, predecessor)) continue;
    if (found != kNone || routine.blocks[predecessor].branches()) return kNone;
    found = predecessor;
  }
  return found;
}

Liveness::Liveness(const Routine& routine) : in(routine.blocks.size()), out(routine.blocks.size()) {
  Edges reads(routine.registers()), writes(routine.registers());  // blocks; a read counts only before any write
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const auto has = [b](const ShortList<u32>& blocks) { return !blocks.empty() && blocks.back() == b; };
    for (const Instruction& instruction : routine.blocks[b].code) {
      for_each_read(instruction, [&](Reg reg) {
        if (!has(writes[reg]) && !has(reads[reg])) reads[reg].push_back(b);
      });
      for (const Result& result : instruction.results) {
        if (!has(writes[result.reg])) writes[result.reg].push_back(b);
      }
    }
  }
  std::vector<Reg> written(routine.blocks.size(), kNone);
  for (Reg reg = 0; reg < routine.registers(); ++reg) {
    const auto add = [reg](std::vector<Reg>& live) {
      const bool is_new = live.empty() || live.back() != reg;
      if (is_new) live.push_back(reg);
      return is_new;
    };
    if (writes[reg].empty()) continue;
    for (const u32 block : writes[reg]) written[block] = reg;
    for (ShortList<u32>& work = reads[reg]; !work.empty();) {
      const u32 block = work.back();
      work.pop_back();
      if (!add(in[block])) continue;
      for (const u32 predecessor : routine.blocks[block].predecessors) {
        if (add(out[predecessor]) && written[predecessor] != reg) work.push_back(predecessor);
      }
    }
  }
}

}  // namespace warpsim::ir
