#include <algorithm>
#include <set>
#include <utility>

#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Assumed, from ptxas 13's code: each load holds registers across the branch.
constexpr size_t kMostLoadsHoisted = 2, kLongestAddressChain = 16;

bool is_plain_load(const Instruction& instruction) {
  return instruction.op.action == Action::load && !instruction.op.access.ordered;
}

// A load may pass it.
bool changes_no_memory(const Instruction& instruction) {
  return instruction.is_pure() || is_plain_load(instruction) || instruction.is_branch();
}

// The block at which both ways from this one meet, if each is at most a block that changes no memory.
u32 join_after(const Routine& routine, const BasicBlock& fork) {
  if (fork.successors.size() != 2) return kNone;
  const auto end_of = [&](u32 side) {
    const BasicBlock& block = routine.blocks[side];
    const bool is_passable = block.predecessors.size() == 1 && block.successors.size() == 1 &&
                             std::ranges::all_of(block.code, changes_no_memory);
    return is_passable ? block.successors[0] : side;
  };
  const u32 first = end_of(fork.successors[0]), second = end_of(fork.successors[1]);
  return first == second && routine.blocks[first].predecessors.size() == 2 ? first : kNone;
}

// The places of the instruction and of all in the block that it needs. Empty if it needs a phi or a load.
std::set<size_t> chain_of(const BasicBlock& block, size_t last) {
  std::set<Reg> needed;
  std::set<size_t> chain;
  for (size_t i = last + 1; i-- > 0;) {
    const Instruction& instruction = block.code[i];
    if (i != last &&
        std::ranges::none_of(instruction.results, [&](const Result& result) { return needed.contains(result.reg); }))
      continue;
    if ((i != last && !instruction.is_pure()) || chain.size() == kLongestAddressChain) return {};
    chain.insert(i);
    for_each_read(instruction, [&](Reg reg) { needed.insert(reg); });
  }
  return std::ranges::any_of(block.phis, [&](const Phi& phi) { return needed.contains(phi.reg); }) ? std::set<size_t>()
                                                                                                   : chain;
}

void hoist_first_loads(BasicBlock& join, BasicBlock& fork) {
  constexpr size_t kMostSearched = 64;
  std::set<size_t> moved;
  for (size_t i = 0, loads = 0;
       i < std::min(join.code.size(), kMostSearched) && loads < kMostLoadsHoisted && changes_no_memory(join.code[i]);
       ++i) {
    if (!is_plain_load(join.code[i]) || join.code[i].op.access.space != ptx::Space::global) continue;
    std::set<size_t> chain = chain_of(join, i);
    loads += chain.empty() ? 0 : 1;
    moved.merge(chain);
  }
  for (const size_t i : moved) fork.code.insert(fork.body_end(), std::exchange(join.code[i], {}));
  remove_empty(join);
}

}  // namespace

void hoist_loads(Routine& routine) {
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    const u32 join = join_after(routine, routine.blocks[b]);
    if (join != kNone && join > b) hoist_first_loads(routine.blocks[join], routine.blocks[b]);
  }
}

}  // namespace warpsim::ir
