// How the warps of a block that is not timed take turns.
#include "isa/lower/operands.h"
#include "sim/exec/barriers.h"

namespace warpsim {
namespace {

constexpr u32 kQuantum = 2048;       // ops of a warp's turn
constexpr u64 kSharePerWarp = 4096;  // instructions in a round, which bounds the log
constexpr u32 kPollsPerWarp = 20;    // in a round, so that waiting for another block is cheap

}  // namespace

// Of a whole warp, from where its native code has stopped.
[[gnu::always_inline]] inline u32 Executor::finish_turn(Warp& warp, Progress done) {
  if (has_logged_effects(warp)) return run_untimed(warp, kQuantum, done);
  const u32 pc = warp.paths.current().pc;
  const Op* const op = &native_.ops[pc];
  Block& block = *warp.block;
  const std::optional<u8> barrier = grid_->plans[pc].block_barrier;
  if (barrier && block.barriers[*barrier].arrived + 1 < block.live_warps) {
    wait_converged(warp, *barrier);
  } else if ((op->action == Action::exit || op->action == Action::ret) && test(op->guard) == kAllLanes &&
             block.open_barriers == 0 && !block.cluster && block.tensor_memory.allocated == 0) {
    warp.paths.retire_all();
    --block.live_warps;
    end_warp(warp);
  } else {
    return run_untimed(warp, kQuantum, done);
  }
  return done.issued + op[1].machine - op->machine;
}

// Most turns are of a whole warp, through native code to a barrier or to its end. Those need none of the burst loop.
[[gnu::always_inline]] inline u32 Executor::take_turn(Warp& warp, const native::Code* code) {
  enter(warp);
  Progress done;
  Path& path = warp.paths.current();
  if (code == nullptr || path.lanes != kAllLanes || path.frame != 0 || warp.polled || has_logged_effects(warp))
    return run_untimed(warp, kQuantum, done);

  if (code->starts_at(path.pc)) path.pc = run_native(*code, path.pc, kQuantum, done);
  return finish_turn(warp, done);
}

bool Executor::are_abreast(const Block& block) const {
  if (block.live_warps != block.warps.size() || block.open_barriers != 0) return false;
  const u32 pc = block.warps[0].paths.current().pc;
  return std::ranges::all_of(block.warps, [&](const Warp& warp) {
    const Path& path = warp.paths.current();
    return warp.state == WarpState::ready && path.lanes == kAllLanes && path.pc == pc && path.frame == 0 &&
           !warp.polled && !has_logged_effects(warp);
  });
}

// Takes the same turns as run_round would, from the first warp on. While every warp goes from one barrier to the same
// next one, the code between them is a plain loop over the warps, and nothing need note who waits. Returns the warp
// whose turn was the last.
u32 Executor::run_abreast(Block& block, const native::Code& code, u64& instructions) {
  const u64 share = kSharePerWarp * block.warps.size();
  for (u32 start = block.warps[0].paths.current().pc, goal = 0;; start = goal + 1) {
    const bool has_code = code.starts_at(start);
    for (Warp& warp : block.warps) {
      enter(warp);
      Progress done;
      const u32 pc = has_code ? run_native(code, start, kQuantum, done) : start;
      if (warp.index == 0) goal = pc;
      const u64 with_barrier = instructions + done.issued + native_.ops[pc + 1].machine - native_.ops[pc].machine;
      if (pc == goal && grid_->plans[pc].block_barrier && with_barrier < share && !has_logged_effects(warp)) {
        instructions = with_barrier;
        continue;
      }
      for (Warp& other : block.warps) {
        other.paths.current().pc = other.index < warp.index ? goal : other.index == warp.index ? pc : start;
        if (other.index < warp.index) wait_converged(other, *grid_->plans[goal].block_barrier);
      }
      instructions += finish_turn(warp, done);
      return warp.index;
    }
  }
}

u64 Executor::step_each_warp(Block& block) {
  u32 ready = 0;  // those that a barrier frees in this round wait for the next, and so stay abreast
  for (const Warp& warp : block.warps) ready |= warp.state == WarpState::ready ? 1U << warp.index : 0;
  u64 instructions = 0;
  for (const u32 index : Bits{ready}) instructions += take_turn(block.warps[index], nullptr);
  return instructions;
}

u64 Executor::run_round(Block& block, Cycle now) {
  enter(block, now);
  if (world_.options.stepper != nullptr) return step_each_warp(block);
  const native::Code* code =
      checker() != nullptr ? nullptr : grid_->hot_code.find({.is_timed = false, .is_whole_warp = true});
  const u64 seed = world_.options.seed, warps = grid_->warps;
  u64 next = seed == 0 ? 0 : ((seed + block.index + world_.epoch) * 0x9e3779b97f4a7c15 >> 33U) % warps;
  const bool may_go_abreast = code != nullptr && grid_->program.barriers != 0;
  u64 instructions = 0, polls = 0;
  ended_on_poll_ = false;
  for (u64 idle = 0; idle < warps && block.live_warps != 0;) {
    Warp& warp = block.warps[next];
    const bool is_ready = warp.state == WarpState::ready;
    if (is_ready && next == 0 && may_go_abreast && are_abreast(block)) {
      next = run_abreast(block, *code, instructions);
    } else if (is_ready) {
      instructions += take_turn(warp, code);
    }
    if (++next == warps) next = 0;
    idle = is_ready ? 0 : idle + 1;
    if (std::exchange(ended_on_poll_, false) && ++polls == kPollsPerWarp * warps) break;
    if (instructions >= kSharePerWarp * warps) break;
  }
  return instructions;
}

}  // namespace warpsim
