#include "sim/exec/warpgroup.h"

#include <algorithm>

namespace warpsim {
namespace {

std::span<Warp> group_of(const Warp& warp) {
  const std::span from_first = std::span(warp.block->warps).subspan(warp.index - warp.index % kWarpsInGroup);
  return from_first.first(std::min<size_t>(from_first.size(), kWarpsInGroup));
}

bool is_ahead_of_group(const Warp& warp) {
  return std::ranges::any_of(group_of(warp), [&](const Warp& other) {
    return other.state != WarpState::done && other.warpgroup_mmas < warp.warpgroup_mmas;
  });
}

}  // namespace

void await_warpgroup(const Op& /*op*/, Frame& frame, LaneMask /*active*/) {
  Warp& warp = Executor::of(frame).warp();
  Path& path = warp.paths.current();
  if (is_ahead_of_group(warp)) {
    path.wait = Wait::warpgroup;
  } else {
    ++path.pc;
  }
}

void count_warpgroup_mma(Executor& executor) {
  ++executor.warp().warpgroup_mmas;
  for (Warp& other : group_of(executor.warp())) {
    for (Path& path : other.paths.all()) {
      if (path.wait != Wait::warpgroup || is_ahead_of_group(other)) continue;
      path.wait = Wait::none;
      ++path.pc;
      executor.wake(other);
    }
  }
}

}  // namespace warpsim
