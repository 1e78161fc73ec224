// How the warps of a block take turns at being computed.
#include "isa/lower/operands.h"
#include "sim/exec/barriers.h"

namespace warpsim {
namespace {

constexpr u64 kSharePerWarp = 4096;  // instructions in a round, which bounds the log
constexpr u32 kPollsPerWarp = 20;    // in a round, so that waiting for another block is cheap

}  // namespace

// Of a whole warp.
inline void Executor::record_barrier(u32 pc) {
  record_segment(pc, pc + 1, kAllLanes);
  burst().add_arrival();
  waits_for_block_ = true;
}

// Whether the op ends the whole of the running warp, and nothing else need hear of that.
inline bool Executor::ends_simply(const Op& op, const Block& block) const {
  return (op.action == Action::exit || op.action == Action::ret) && test(op.guard) == kAllLanes &&
         block.open_barriers == 0 && !block.cluster && block.tensor_memory.allocated == 0;
}

// Of a whole warp, from where its native code has stopped.
template <bool kTimed>
[[gnu::always_inline]] inline u32 Executor::finish_turn(Warp& warp, Progress done) {
  if (has_logged_effects(warp)) return run_burst<kTimed>(warp, kQuantum, done);
  const u32 pc = warp.paths.current().pc;
  const Op* const op = &native_.ops[pc];
  Block& block = *warp.block;
  const std::optional<u8> barrier = grid_->plans[pc].block_barrier;
  if (barrier && block.barriers[*barrier].arrived + 1 < block.live_warps && (!kTimed || grid_->runs_past_barriers)) {
    if (kTimed) record_barrier(pc);
    wait_converged(warp, *barrier);
  } else if (ends_simply(*op, block)) {
    if (kTimed) record_segment(pc, pc + 1, kAllLanes);
    warp.paths.retire_all();
    --block.live_warps;
    end_warp(warp);
  } else {
    return run_burst<kTimed>(warp, kQuantum, done);
  }
  return done.issued + op[1].machine - op->machine;
}

// Most turns are of a whole warp, through native code to a barrier or to its end. Those need none of the burst loop.
template <bool kTimed>
[[gnu::always_inline]] inline u32 Executor::take_turn(Warp& warp, const native::Code* code) {
  enter(warp);
  Progress done;
  Path& path = warp.paths.current();
  if (code == nullptr || path.lanes != kAllLanes || path.frame != 0 || warp.polled || has_logged_effects(warp) ||
      (kTimed && warp.probe != nullptr))
    return run_burst<kTimed>(warp, kQuantum, done);

  if (code->starts_at(path.pc)) path.pc = run_native<kTimed>(*code, path.pc, kAllLanes, kQuantum, done);
  return finish_turn<kTimed>(warp, done);
}

bool Executor::are_abreast(const Block& block) const {
  if (block.live_warps != block.warps.size() || block.open_barriers != 0) return false;
  const u32 pc = block.warps[0].paths.current().pc;
  return std::ranges::all_of(block.warps, [&](const Warp& warp) {
    const Path& path = warp.paths.current();
    return warp.state == WarpState::ready && path.lanes == kAllLanes && path.pc == pc && path.frame == 0 &&
           !warp.polled && !has_logged_effects(warp) && warp.probe == nullptr;
  });
}

// Native code takes one warp after another from `start` to the barrier that the first comes to, which is then the goal.
// It comes back with one that stops elsewhere, the last, or one that would use up the share, and returns where that has
// stopped. `done.issued` is of them all.
u32 Executor::run_seats(std::span<const native::Seat> seats, const native::Code& code, u32 start, u64 instructions,
                        u32& goal, Progress& done) {
  native_.abreast = {.next = seats.data() + 1,
                     .end = seats.data() + seats.size(),
                     .start = code.entry_of(start),
                     .goal = native::Abreast::kAnyGoal,
                     .first_machine = native_.ops[start].machine,
                     .machine_limit = static_cast<u32>(kSharePerWarp * seats.size() - instructions),
                     .first_op_bias = 0 - kQuantum - start};
  const u32 pc = run_native<false>(code, start, kAllLanes, kQuantum, done);
  goal = std::exchange(native_.abreast.goal, native::Abreast::kNoGoal);
  return pc;
}

// Takes the same turns as its caller would, from the first warp on. While every warp goes from one barrier to the same
// next one, the code between them is a plain loop over the warps, and nothing need note who waits. Returns the warp
// whose turn was the last.
template <bool kTimed>
u32 Executor::run_abreast(Block& block, const native::Code& code, u64& instructions) {
  const u32 count = grid_->warps;
  const std::span seats = std::span(scratch_->seats).first(count);
  for (u32 index = 0; !kTimed && index < count; ++index) {
    prepare(block.warps[index]);
    seats[index] = seat_of(block.warps[index]);
  }
  for (u32 start = block.warps[0].paths.current().pc, goal = 0;; start = goal + 1) {
    const bool has_code = code.starts_at(start);
    for (u32 index = 0; index < count; index = warp_->index + 1) {
      enter(block.warps[index]);
      Progress done;
      const u32 pc = !has_code               ? start
                     : !kTimed && index == 0 ? run_seats(seats, code, start, instructions, goal, done)
                                             : run_native<kTimed>(code, start, kAllLanes, kQuantum, done);
      Warp& warp = *warp_;
      if (warp.index == 0) goal = pc;
      const u64 with_barrier = instructions + done.issued + native_.ops[pc + 1].machine - native_.ops[pc].machine;
      const bool has_room = kTimed ? burst().has_room_for_barrier() : with_barrier < kSharePerWarp * count;
      if (pc == goal && grid_->plans[pc].block_barrier && has_room && !has_logged_effects(warp)) {
        if (kTimed) record_barrier(pc);
        instructions = with_barrier;
        continue;
      }
      for (Warp& other : block.warps) {
        other.paths.current().pc = other.index < warp.index ? goal : other.index == warp.index ? pc : start;
        if (other.index < warp.index) wait_converged(other, *grid_->plans[goal].block_barrier);
      }
      waits_for_block_ = false;
      instructions += finish_turn<kTimed>(warp, done);
      return warp.index;
    }
  }
}

// Takes the first turns of a block's whole warps. One that goes from start to end in native code leaves no trace in its
// Warp, so the first Warp stands for each in turn, until one does more. Returns the warp whose turn was the last.
u32 Executor::run_straight_through(Block& block, const native::Code& code, u64& instructions) {
  Warp& runner = block.warps[0];
  const u32 whole_warps = grid_->threads / kWarpSize;
  const auto stand_for = [&](Warp& warp, u32 index) {
    warp.index = index;
    warp.slot = block.slots[index];
  };
  enter(runner);
  for (u32 index = 0;; stand_for(runner, ++index)) {
    native_.seat.thread_ids = grid_->thread_ids[index].data();
    Progress done;
    const u32 pc = run_native<false>(code, 0, kAllLanes, kQuantum, done);
    const Op* const op = &native_.ops[pc];
    const u64 with_exit = instructions + done.issued + op[1].machine - op->machine;
    const bool has_ended = ends_simply(*op, block) && !has_logged_effects(runner);
    if (has_ended && index + 1 == grid_->warps) {
      stand_for(runner, 0);
      block.has_unused_warps = true;
      block.live_warps = 0;
      instructions = with_exit;
      return index;
    }
    if (has_ended && index + 1 < whole_warps && with_exit < kSharePerWarp * grid_->warps) {
      instructions = with_exit;
      continue;
    }
    Warp& warp = block.warps[index];
    if (index != 0) std::swap(runner, warp);
    stand_for(runner, 0);
    for (Warp& ended : std::span(block.warps).first(index)) {
      ended.paths.retire_all();
      end_warp(ended);
    }
    block.live_warps -= index;
    enter(warp);
    warp.paths.current().pc = pc;
    instructions += finish_turn<false>(warp, done);
    return index;
  }
}

u64 Executor::step_each_warp(Block& block) {
  u32 ready = 0;  // those that a barrier frees in this round wait for the next, and so stay abreast
  for (const Warp& warp : block.warps) ready |= warp.state == WarpState::ready ? 1U << warp.index : 0;
  u64 instructions = 0;
  for (const u32 index : Bits{ready}) instructions += take_turn<false>(block.warps[index], nullptr);
  return instructions;
}

u64 Executor::run_round(Block& block, Cycle now) {
  enter(block, now);
  const bool is_first_round = std::exchange(block.has_unused_warps, false);
  if (world_.options.stepper != nullptr) return step_each_warp(block);
  const native::Code* code =
      checker() != nullptr ? nullptr : grid_->hot_code.find({.is_timed = false, .is_whole_warp = true});
  const u64 seed = world_.options.seed, warps = grid_->warps;
  u64 next = seed == 0 ? 0 : ((seed + block.index + world_.epoch) * 0x9e3779b97f4a7c15 >> 33U) % warps;
  const bool may_go_abreast = code != nullptr && grid_->program.barriers != 0;
  const std::vector<LinkedFunction>& functions = grid_->program.functions;
  bool goes_straight = is_first_round && next == 0 && code != nullptr && !may_go_abreast && code->starts_at(0) &&
                       grid_->threads >= kWarpSize && functions.size() == 1 && functions[0].local_bytes == 0;
  u64 instructions = 0, polls = 0;
  ended_on_poll_ = false;
  for (u64 idle = 0; idle < warps && block.live_warps != 0;) {
    Warp& warp = block.warps[next];
    const bool is_ready = warp.state == WarpState::ready;
    if (std::exchange(goes_straight, false)) {
      next = run_straight_through(block, *code, instructions);
    } else if (is_ready && next == 0 && may_go_abreast && are_abreast(block)) {
      next = run_abreast<false>(block, *code, instructions);
    } else if (is_ready) {
      instructions += take_turn<false>(warp, code);
    }
    if (++next == warps) next = 0;
    idle = is_ready ? 0 : idle + 1;
    if (std::exchange(ended_on_poll_, false) && ++polls == kPollsPerWarp * warps) break;
    if (instructions >= kSharePerWarp * warps) break;
  }
  return instructions;
}

// A warp drops out when it ends its turn for any other reason than to let the others catch up.
void Executor::run_ahead(const Warp& latest, u32 warps) {
  Block& block = *latest.block;
  const u32 count = grid_->warps;
  block_takes_turns_ = true;
  for (const Warp& warp : block.warps) {
    const bool is_chosen = (warps >> warp.index & 1U) != 0;
    if (is_chosen) burst_of(warp).start(grid_->ops.size());
    block_takes_turns_ &= warp.state == WarpState::done || (is_chosen && warp.state != WarpState::awaiting_commit);
  }
  const native::Code* code =
      checker() != nullptr ? nullptr : grid_->hot_code.find({.is_timed = true, .is_whole_warp = true});
  const bool may_go_abreast = code != nullptr && grid_->program.barriers != 0 && grid_->runs_past_barriers;
  for (u32 next = latest.index, idle = 0; idle < count && block.live_warps != 0;) {
    if (++next == count) next = 0;
    if ((warps >> next & 1U) == 0 || block.warps[next].state != WarpState::ready) {
      ++idle;
      continue;
    }
    idle = 0;
    waits_for_block_ = false;
    if (next == 0 && may_go_abreast && block_takes_turns_ && are_abreast(block)) {
      next = run_abreast<true>(block, *code, block.instructions);
    } else {
      block.instructions += take_turn<true>(block.warps[next], code);
    }
    if (warp_->state == WarpState::done || (waits_for_block_ && !burst().is_full())) continue;
    warps &= ~(1U << next);
    block_takes_turns_ = false;
  }
}

}  // namespace warpsim
