// How the warps of a block that is not timed take turns.
#include "isa/lower/operands.h"
#include "sim/exec/barriers.h"

namespace warpsim {
namespace {

constexpr u32 kQuantum = 2048;       // ops of a warp's turn
constexpr u64 kSharePerWarp = 4096;  // instructions in a round, which bounds the log
constexpr u32 kPollsPerWarp = 20;    // in a round, so that waiting for another block is cheap

}  // namespace

// Most turns are of a whole warp, through native code to a barrier or to its end. Those need none of the burst loop.
[[gnu::always_inline]] inline u32 Executor::take_turn(Warp& warp, const native::Code* code) {
  enter(warp);
  Progress done;
  Path& path = warp.paths.current();
  if (code == nullptr || path.lanes != kAllLanes || path.frame != 0 || warp.polled || has_logged_effects(warp))
    return run_untimed(warp, kQuantum, done);

  if (code->starts_at(path.pc)) path.pc = run_native(*code, path.pc, kQuantum, done);
  if (has_logged_effects(warp)) return run_untimed(warp, kQuantum, done);
  const Op* const op = &native_.ops[path.pc];
  Block& block = *warp.block;
  const std::optional<u8> barrier = grid_->plans[path.pc].block_barrier;
  if (barrier && block.barriers[*barrier].arrived + 1 < block.live_warps) {
    wait_converged(warp, *barrier);
  } else if ((op->action == Action::exit || op->action == Action::ret) && !is_guarded(*op) &&
             block.open_barriers == 0 && !block.cluster) {
    warp.paths.retire_all();
    --block.live_warps;
    end_warp(warp);
  } else {
    return run_untimed(warp, kQuantum, done);
  }
  return done.issued + op[1].machine - op->machine;
}

u64 Executor::run_round(Block& block, Cycle now) {
  enter(block, now);
  const native::Code* code =
      block.sanitizer ? nullptr : grid_->hot_code.find({.is_timed = false, .is_whole_warp = true});
  const u64 seed = world_.options.seed, warps = grid_->warps;
  u64 next = seed == 0 ? 0 : ((seed + block.index + world_.epoch) * 0x9e3779b97f4a7c15 >> 33U) % warps;
  u64 instructions = 0, polls = 0;
  ended_on_poll_ = false;
  for (u64 idle = 0; idle < warps && block.live_warps != 0;) {
    Warp& warp = block.warps[next];
    if (++next == warps) next = 0;
    ++idle;
    if (warp.state != WarpState::ready) continue;
    idle = 0;
    instructions += take_turn(warp, code);
    if (std::exchange(ended_on_poll_, false) && ++polls == kPollsPerWarp * warps) break;
    if (instructions >= kSharePerWarp * warps) break;
  }
  return instructions;
}

}  // namespace warpsim
