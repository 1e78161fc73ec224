#include <algorithm>

#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

void settle_branch(BasicBlock& block) {
  const auto ends = [](const Instruction& instruction) { return instruction.leaves() && !instruction.is_guarded(); };
  if (const auto end = std::ranges::find_if(block.code, ends); end != block.code.end()) {
    block.code.erase(end + 1, block.code.end());
    block.successors.clear();
  }
  if (!block.branches() || block.code.back().op.action != Action::branch) return;
  const Value& guard = block.code.back().guard;
  if (guard.is_reg() && block.successors[0] != block.successors[1]) return;
  block.successors = {block.successors[guard.is_true() ? 0 : 1]};
  block.code.pop_back();
}

void skip_empty_blocks(Routine& routine) {
  std::vector<u32> destinations(routine.blocks.size(), kNone);
  const auto destination = [&](u32 block) {
    std::vector<u32> path;
    // Marking the path as it is walked stops at a cycle of empty blocks.
    for (; destinations[block] == kNone && routine.blocks[block].code.empty();
         block = routine.blocks[block].successors[0]) {
      destinations[block] = block;
      path.push_back(block);
    }
    if (destinations[block] != kNone) block = destinations[block];
    for (const u32 skipped : path) destinations[skipped] = block;
    return block;
  };
  for (BasicBlock& block : routine.blocks) {
    for (u32& successor : block.successors) successor = destination(successor);
  }
}

void exit_in_place(Routine& routine, BasicBlock& block) {
  if (block.successors.empty() || (block.branches() && block.code.back().op.action != Action::branch)) return;
  for (u32 side = 0; side < block.successors.size(); ++side) {
    const BasicBlock& target = routine.blocks[block.successors[side]];
    if (!target.successors.empty() || target.code.size() != 1 || target.code[0].op.action != Action::exit) continue;
    Instruction exit = target.code[0];
    if (block.branches()) {
      const Instruction& branch = block.code.back();
      if (branch.step) return;
      exit.guard = branch.guard.negated_if(side == 1);
      exit.origin = branch.origin;
      block.code.pop_back();
    }
    block.code.push_back(std::move(exit));
    block.successors.erase(block.successors.begin() + side);
    return;
  }
}

void join_runs(Routine& routine) {
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    BasicBlock& block = routine.blocks[b];
    while (block.successors.size() == 1 && block.successors[0] != b) {
      BasicBlock& next = routine.blocks[block.successors[0]];
      if (next.predecessors.size() != 1) break;
      block.code.insert(block.code.end(), std::move_iterator(next.code.begin()), std::move_iterator(next.code.end()));
      block.successors = std::move(next.successors);
      block.divergent = next.divergent;
      block.written_size += next.written_size;
      block.no_unroll |= next.no_unroll;
      block.origin = next.origin;
      next = {};
    }
  }
}

// A loop whose latch only exits or repeats keeps its one branch, which ptxas follows with the exit.
bool closes_loop(const BasicBlock& block, u32 index) {
  return block.branches() && std::ranges::any_of(block.successors, [&](u32 successor) { return successor <= index; });
}

}  // namespace

void order_blocks(Routine& routine) {
  for (BasicBlock& block : routine.blocks) settle_branch(block);
  std::vector<u32> order = Dominators(routine).forward_order(), numbers(routine.blocks.size());
  std::ranges::sort(order.begin() + 1, order.end(), {}, [&](u32 b) { return std::pair{routine.blocks[b].place, b}; });
  std::vector<BasicBlock> blocks;
  blocks.reserve(order.size());
  for (const u32 b : order) {
    numbers[b] = static_cast<u32>(blocks.size());
    blocks.push_back(std::move(routine.blocks[b]));
    blocks.back().place = numbers[b];
    blocks.back().predecessors.clear();
  }
  for (u32 b = 0; b < blocks.size(); ++b) {
    for (u32& successor : blocks[b].successors) {
      successor = numbers[successor];
      std::vector<u32>& predecessors = blocks[successor].predecessors;
      if (predecessors.empty() || predecessors.back() != b) predecessors.push_back(b);
    }
  }
  routine.blocks = std::move(blocks);
}

void isolate_loops(Routine& routine) {
  const Loops loops(routine, Dominators(routine));
  const auto insert_before = [&](u32 block, const std::vector<u32>& from, double place) {
    const u32 added = routine.add_block(place);
    routine.blocks[added].successors = {block};
    routine.blocks[added].origin = routine.blocks[from[0]].origin;
    for (const u32 predecessor : from) std::ranges::replace(routine.blocks[predecessor].successors, block, added);
  };
  for (u32 b = 0, count = static_cast<u32>(routine.blocks.size()); b < count; ++b) {
    std::vector<u32> from = routine.blocks[b].predecessors;
    if (loops.is_header(b) && preheader_of(routine, loops, b) == kNone) {
      std::erase_if(from, [&](u32 predecessor) { return loops.contains(b, predecessor); });
      insert_before(b, from, b - 0.25);
    } else if (!loops.is_header(b) && from.size() > 1) {
      for (const u32 inside : from) {
        const u32 loop = loops.innermost(inside);
        if (loop == kNone || loops.contains(loop, b)) continue;
        const bool goes_on_next = std::ranges::count(routine.blocks[inside].successors, inside + 1) != 0;
        insert_before(b, {inside}, goes_on_next ? b - 0.5 : inside + 0.5);
      }
    }
  }
  order_blocks(routine);
}

void tidy(Routine& routine) {
  order_blocks(routine);
  skip_empty_blocks(routine);
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    if (!closes_loop(routine.blocks[b], b)) exit_in_place(routine, routine.blocks[b]);
  }
  order_blocks(routine);
  join_runs(routine);
  order_blocks(routine);
}

}  // namespace warpsim::ir
