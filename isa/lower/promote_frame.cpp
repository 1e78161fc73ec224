// ptxas keeps a small local array in registers even if it is indexed at run time: each such access then compares its
// index with every place in the array.
#include "isa/lower/graph.h"
#include "isa/lower/passes.h"

namespace warpsim::ir {
namespace {

// Measured on ptxas 13.
constexpr u32 kWordsAlwaysKept = 4, kMostComparisons = 68, kWeightInLoop = 4;

bool is_local_access(const Instruction& instruction) {
  return instruction.has_address() && instruction.op.access.space == ptx::Space::local;
}

// Whether something could then reach the frame that is no plain access of words.
bool needs_memory(const Instruction& instruction) {
  const Op& op = instruction.op;
  if (op.action == Action::call || (instruction.has_address() && op.access.space == ptx::Space::generic)) return true;
  return is_local_access(instruction) && (bits_of(op.access.type) != 32 || op.access.ordered);
}

}  // namespace

// Approximation: all the kernel's arrays are taken as one, and the registers that they take are not counted.
void promote_frame(Routine& routine) {
  if (!routine.is_kernel || routine.frame_words == 0) return;
  const Loops loops(routine, Dominators(routine));
  u64 comparisons = 0;
  for (u32 b = 0; b < routine.blocks.size(); ++b) {
    for (const Instruction& instruction : routine.blocks[b].code) {
      if (needs_memory(instruction)) return;
      if (is_local_access(instruction) && instruction.inputs[0].is_reg())
        comparisons +=
            u64{routine.frame_words} * instruction.op.access.elements * (loops.depth(b) != 0 ? kWeightInLoop : 1);
    }
  }
  if (routine.frame_words > kWordsAlwaysKept && std::max<u64>(comparisons, routine.frame_words) > kMostComparisons)
    return;
  for (BasicBlock& block : routine.blocks) {
    for (Instruction& instruction : block.code) instruction.op.access.is_promoted = is_local_access(instruction);
  }
}

}  // namespace warpsim::ir
