#include "sim/exec/functional.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr u32 kQuantum = 2048;       // ops of a warp's turn
constexpr u64 kSharePerWarp = 4096;  // instructions in a round, which bounds the log
constexpr u32 kPollsPerWarp = 20;    // in a round, so that waiting for another block is cheap

}  // namespace

u64 run_round(Executor& executor, Block& block, Cycle now) {
  const size_t warps = block.warps.size();
  const u64 seed = executor.world().options.seed;
  size_t next = seed == 0 ? 0 : ((seed + block.index + executor.world().epoch) * 0x9e3779b97f4a7c15 >> 33U) % warps;
  executor.enter(block, now);
  u64 instructions = 0, polls = 0;
  for (size_t idle = 0; idle < warps && instructions < kSharePerWarp * warps && polls < kPollsPerWarp * warps;) {
    Warp& warp = block.warps[next];
    if (++next == warps) next = 0;
    ++idle;
    if (warp.state != WarpState::ready) continue;
    idle = 0;
    instructions += executor.run_untimed(warp, kQuantum);
    polls += executor.ended_on_poll ? 1 : 0;
  }
  return instructions;
}

bool has_ready_warp(const Block& block) {
  return std::ranges::any_of(block.warps, [](const Warp& warp) { return warp.state == WarpState::ready; });
}

}  // namespace warpsim
