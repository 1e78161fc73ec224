// The passes, most in a file of their name. lower.cpp has their order.
#pragma once

#include "isa/lower/ir.h"

namespace warpsim::ir {

class RegisterBudget;

// Control flow, outside SSA form; in tidy.cpp.

// Orders the blocks by place and sets their predecessors. Afterwards none is unreachable and no branch is decided.
void order_blocks(Routine& routine);
// Also skips empty blocks, joins straight runs of blocks, and turns a branch to an exit into a guarded exit.
void tidy(Routine& routine);
// Afterwards each loop is entered from one block that leads nowhere else, and left for blocks that nothing else leads
// to.
void isolate_loops(Routine& routine);

// Afterwards each register is written once, and a read of one never written is undefined.
void enter_ssa(Routine& routine);
// Afterwards there are no phis, and a copy remains only where two values overlap.
void leave_ssa(Routine& routine);

// In SSA form.

// Fuses each mul that feeds only adds of its own block, if neither names a rounding. This changes result bits.
void contract(Routine& routine);
// Afterwards nothing reads a move, a kernel parameter's load, an operation on constants or a repeated operation, and
// constants added to an address are in its offset. Unless it `keeps_accesses`, a block does not repeat a load either.
void simplify(Routine& routine, bool keeps_accesses);
// Drops each operation, step and phi that nothing needs, and the results of atomics that no one reads.
void remove_dead_code(Routine& routine);
// Marks the accesses of a kernel whose local arrays ptxas would keep in registers.
void promote_frame(Routine& routine);
// Makes one access of adjacent shared or local words whose alignment is certain.
void merge_accesses(Routine& routine);
// Adds the machine view. Without `folds`, no step does the work of two operations.
void select_instructions(Routine& routine, bool folds);
// Makes one operation of a multiply or a shift and the add that it feeds. Only the simulator's speed changes.
void fuse_operations(Routine& routine);
// Moves what a loop would compute alike on every trip to its preheader.
void hoist_invariants(Routine& routine);

// Moves the first global loads after an if in front of it, where nothing between can change memory.
void hoist_loads(Routine& routine);
// Moves the step of a loop's variable below the last use of its old value, so that the two can share a register.
void sink_increments(Routine& routine);
// Adds the moves that put the words of each mma operand side by side.
void line_up_fragments(Routine& routine);

// Outside SSA form.

// Sets each block's `written_size`, before anything has been folded.
void measure_blocks(Routine& routine);
// Unrolls small counted loops.
void unroll(Routine& routine);
// Branches, after each division of doubles, to the steps that a zero dividend costs.
void add_slow_paths(Routine& routine);
// Turns short conditional blocks into guarded instructions.
void if_convert(Routine& routine);
// Adds the steps that open and close each stretch in which a warp may be divided.
void mark_convergence(Routine& routine);
// Zeroes registers two at a time.
void pair_zeroes(Routine& routine);
// In recompute.cpp. Afterwards no parameter stays in a general register from one block to another.
void recompute_cheap_values(Routine& routine);

// In dependences.cpp. Notes which shuffles lie between accesses, before one schedule after another can hide that.
void count_shuffles(Routine& routine);
// With `keeps_accesses`, no access passes another.
void schedule_for_registers(Routine& routine, bool keeps_accesses);
// In the same file. Does nothing unless more than `limit` predicates are live at once.
void schedule_for_predicates(Routine& routine, bool keeps_accesses, u32 limit);
// Starts slow instructions early, with at most so many general registers live. Without any, it only moves what takes
// no more.
void schedule_for_latency(Routine& routine, bool keeps_accesses, std::optional<u32> words);
// In the same file. How much quicker a lone warp would be, by the compiler's own rough latencies, if the blocks that
// access global memory had more registers.
double speedup_from_words(const Routine& routine, bool keeps_accesses, u32 words, u32 more_words);

// In spend_registers.cpp. Picks an occupancy, spills what cannot fit, and spends the rest on latency. Returns the
// registers that the routine takes.
u32 spend_registers(Routine& routine, bool keeps_accesses, const RegisterBudget& budget, u32& spill_bytes);

// In spill.cpp. The most registers that are live at once.
u32 peak_pressure(const Routine& routine, RegisterFile file = RegisterFile::general);
// Puts away enough general registers, or predicates, that about `limit` are live. General ones go to local memory from
// `first_offset` on; returns their bytes.
u32 spill(Routine& routine, RegisterFile file, u32 limit, u32 first_offset = 0);

}  // namespace warpsim::ir
