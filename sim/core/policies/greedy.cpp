#include "sim/core/warp_scheduler.h"

namespace warpsim {
namespace {

template <WarpAges::Favour kFavour>
class Greedy final : public GreedyScheduler {
 public:
  Greedy(const PolicySetup& /*setup*/, const Shape& /*shape*/) : GreedyScheduler(kFavour) {}
};

const RegisterPolicy<Greedy<WarpAges::Favour::youngest>> kThenYoungest{{"gty", "Greedy, then youngest"}};
const RegisterPolicy<Greedy<WarpAges::Favour::oldest>> kThenOldest{{"gto", "Greedy, then oldest"}};

}  // namespace
}  // namespace warpsim
