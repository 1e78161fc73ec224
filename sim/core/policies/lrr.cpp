#include "sim/core/warp_scheduler.h"

namespace warpsim {
namespace {

class LooseRoundRobin final : public WarpScheduler {
 public:
  LooseRoundRobin(const PolicySetup& /*setup*/, const Shape& /*shape*/) {}
  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) override { return next_after(last, ready); }
};

const RegisterPolicy<LooseRoundRobin> kLooseRoundRobin{{"lrr", "Loose round robin: the next warp that is ready"}};

}  // namespace
}  // namespace warpsim
