// Round the SMs, one of each TPC first, skipping those that are full.
#include <algorithm>
#include <numeric>

#include "sim/gpu/block_placer.h"

namespace warpsim {
namespace {

class Spread final : public BlockPlacer {
 public:
  Spread(const PolicySetup& /*setup*/, const Shape& shape) : order_(shape.sites.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](u32 sm) { return shape.sites[sm].index; });
  }

  u32 place(std::span<const u16> room, u64 block, Cycle /*now*/) override {
    if (block == 0) next_ = 0;
    for (;;) {
      const u32 sm = order_[next_];
      if (++next_ == order_.size()) next_ = 0;
      if (room[sm] != 0) return sm;
    }
  }

 private:
  std::vector<u32> order_;
  size_t next_ = 0;
};

const RegisterPolicy<Spread> kSpread{{"spread", "Round the SMs, one of each TPC first"}};

}  // namespace
}  // namespace warpsim
