// Stay with a warp until it stalls, then take the youngest that is ready, or the oldest.
#include "sim/core/warp_scheduler.h"

namespace warpsim {
namespace {

template <bool kYoungest>
class Greedy final : public WarpScheduler {
 public:
  Greedy(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}

  void on_start(u32 slot) override { ages_.start(slot); }

  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) override {
    if ((ready >> last & 1U) != 0) return last;
    return kYoungest ? ages_.youngest(ready) : ages_.oldest(ready);
  }

 private:
  WarpAges ages_;
};

const RegisterPolicy<Greedy<true>> kThenYoungest{{"gty", "Greedy, then youngest"}};
const RegisterPolicy<Greedy<false>> kThenOldest{{"gto", "Greedy, then oldest"}};

}  // namespace
}  // namespace warpsim
