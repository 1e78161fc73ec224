// Stay with a warp until it stalls, then take the youngest that is ready, or the oldest.
#include "sim/core/warp_scheduler.h"

namespace warpsim {
namespace {

template <WarpAges::Favour kFavour>
class Greedy final : public WarpScheduler {
 public:
  Greedy(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}

  void on_start(u32 slot) override { ages_.start(slot); }

  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) override {
    const WarpSet stays = ready & WarpSet{1} << last, others = stays == 0 ? ready : 0;
    return ages_.favoured(stays | others);
  }

 private:
  WarpAges ages_{kFavour};
};

const RegisterPolicy<Greedy<WarpAges::Favour::youngest>> kThenYoungest{{"gty", "Greedy, then youngest"}};
const RegisterPolicy<Greedy<WarpAges::Favour::oldest>> kThenOldest{{"gto", "Greedy, then oldest"}};

}  // namespace
}  // namespace warpsim
