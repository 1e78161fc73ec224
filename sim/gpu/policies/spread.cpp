// In rounds of a block for each SM, skipping those that are full. A last round that is short takes one SM of each TPC
// first, evenly over the GPCs. A round's blocks are numbered GPC by GPC, so neighbours in the grid share a GPC.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "sim/gpu/block_placer.h"

namespace warpsim {
namespace {

class Spread final : public BlockPlacer {
 public:
  Spread(const PolicySetup& /*setup*/, const Shape& shape) : sites_(shape.sites), evenly_(sites_.size()) {
    std::iota(evenly_.begin(), evenly_.end(), 0);
    std::ranges::stable_sort(evenly_, {}, [&](u32 sm) { return sites_[sm].index; });
    order_ = evenly_;
  }

  void on_launch(u64 blocks, u32 blocks_per_cluster) override {
    blocks_ = blocks;
    has_clusters_ = blocks_per_cluster > 1;
    next_ = 0;
  }

  u32 place(std::span<const u16> room, u64 block, Cycle /*now*/) override {
    for (;;) {
      // A cluster only has its GPC chosen here, and clusters go round the GPCs.
      if (next_ == 0) begin_round(has_clusters_ ? 0 : std::min<u64>(blocks_ - block, order_.size()));
      const u32 sm = order_[next_];
      if (++next_ == order_.size()) next_ = 0;
      if (room[sm] != 0) return sm;
    }
  }

 private:
  void begin_round(size_t blocks) {
    if (std::exchange(ordered_for_, blocks) == blocks) return;
    order_ = evenly_;
    std::ranges::sort(std::span(order_).first(blocks), {}, [&](u32 sm) { return std::tuple(sites_[sm].gpc, sm); });
  }

  std::span<const SmSite> sites_;
  std::vector<u32> evenly_;
  std::vector<u32> order_;
  size_t ordered_for_ = 0;
  size_t next_ = 0;
  u64 blocks_ = 0;
  bool has_clusters_ = false;
};

const RegisterPolicy<Spread> kSpread{{"spread", "Evenly over the SMs, numbered GPC by GPC"}};

}  // namespace
}  // namespace warpsim
