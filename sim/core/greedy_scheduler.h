// Stay with a warp until it stalls, then take the youngest that is ready, or the oldest.
#pragma once

#include "sim/core/warp_scheduler.h"

namespace warpsim {

// An IssueBoard puts warps in this very order, so an SM follows that and spares itself the calls.
class GreedyScheduler : public WarpScheduler {
 public:
  explicit GreedyScheduler(WarpAges::Favour favour) : favour(favour), ages_(favour) {}

  void on_start(u32 slot) final { ages_.start(slot); }
  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) final {
    return (ready >> last & 1U) != 0 ? last : ages_.favoured(ready);
  }

  const WarpAges::Favour favour;

 private:
  WarpAges ages_;
};

}  // namespace warpsim
