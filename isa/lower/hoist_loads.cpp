#include <algorithm>
#include <set>
#include <utility>

#include "isa/lower/load_motion.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Assumed, from ptxas 13's code: what is hoisted holds registers across the branch.
constexpr size_t kMostWordsHoisted = 4, kLongestAddressChain = 16, kMostSearched = 96;
constexpr u32 kMostBlocksCrossed = 32;

// As first_to_pass(), between blocks. Nothing passes the branch of an expansion, which leads to a call, or a barrier.
LoadKind first_to_cross(const Instruction& instruction) {
  if (instruction.is_branch()) return LoadKind::any;
  if (instruction.step && instruction.step->op_class == OpClass::branch) return LoadKind::none;
  return instruction.op.action == Action::barrier ? LoadKind::none : first_to_pass(instruction);
}

// The places of the instruction and of all in the block that it needs. Empty if it needs a phi, or more than
// arithmetic and what is already `moved`.
std::set<size_t> chain_of(const BasicBlock& block, size_t last, const std::set<size_t>& moved) {
  std::set<Reg> needed;
  std::set<size_t> chain;
  for (size_t i = last + 1; i-- > 0;) {
    const Instruction& instruction = block.code[i];
    const auto is_needed = [&](const Result& result) { return needed.contains(result.reg); };
    if (i != last && (moved.contains(i) || std::ranges::none_of(instruction.results, is_needed))) continue;
    if ((i != last && !instruction.is_pure()) || chain.size() == kLongestAddressChain) return {};
    chain.insert(i);
    for_each_read(instruction, [&](Reg reg) { needed.insert(reg); });
  }
  if (std::ranges::any_of(block.phis, [&](const Phi& phi) { return needed.contains(phi.reg); })) return {};
  return chain;
}

// The block in which all ways from the fork meet, if the blocks between have no loop and no other way in or out.
std::optional<u32> join_of(const Routine& routine, u32 fork) {
  u32 furthest = fork;
  for (u32 b = fork; b <= fork + kMostBlocksCrossed; ++b) {
    const BasicBlock& block = routine.blocks[b];
    const auto is_outside = [&](u32 predecessor) { return predecessor < fork || predecessor >= b; };
    if (b != fork && std::ranges::any_of(block.predecessors, is_outside)) break;
    if (b != fork && b == furthest) return b;
    if (block.successors.empty() || std::ranges::min(block.successors) <= b) break;
    furthest = std::max(furthest, std::ranges::max(block.successors));
  }
  return {};
}

void hoist_first_loads(BasicBlock& join, std::span<const BasicBlock> between, BasicBlock& fork) {
  LoadKind passes = LoadKind::global;
  for (const BasicBlock& block : between) {
    for (const Instruction& instruction : block.code) passes = std::max(passes, first_to_cross(instruction));
  }
  std::set<size_t> moved;
  for (size_t i = 0, words = 0; i < std::min(join.code.size(), kMostSearched) && passes != LoadKind::none; ++i) {
    const Instruction& load = join.code[i];
    passes = std::max(passes, first_to_cross(load));
    if (kind_of_load(load.op) < passes || load.op.access.ordered || words + load.op_results > kMostWordsHoisted)
      continue;
    std::set<size_t> chain = chain_of(join, i, moved);
    words += chain.empty() ? 0 : load.op_results;
    moved.merge(chain);
  }
  for (const size_t i : moved) fork.code.insert(fork.body_end(), std::exchange(join.code[i], {}));
  remove_empty(join);
}

}  // namespace

// From the end, so that a load can go on up past one branch after another.
void hoist_loads(Routine& routine) {
  for (auto b = static_cast<u32>(routine.blocks.size()); b-- > 0;) {
    BasicBlock& fork = routine.blocks[b];
    const std::optional<u32> join = fork.successors.size() == 2 ? join_of(routine, b) : std::nullopt;
    // ptxas moves loads above an `if`, however it is nested inside, but not above one that has an `else`.
    if (!join || std::ranges::count(fork.successors, *join) == 0) continue;
    hoist_first_loads(routine.blocks[*join], std::span(routine.blocks).subspan(b + 1, *join - b - 1), fork);
  }
}

}  // namespace warpsim::ir
