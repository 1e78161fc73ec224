// Two-level scheduling (Narasiman et al., MICRO 2011): round robin within a small group until all of it stalls, so that
// groups reach their long waits at different times.
#include "sim/core/warp_scheduler.h"

namespace warpsim {
namespace {

class TwoLevel final : public WarpScheduler {
 public:
  TwoLevel(const PolicySetup& setup, const Shape& /*shape*/)
      : group_size_(static_cast<u32>(setup.parameter("group_size"))), switches_(setup.counter("group_switches")) {}

  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) override {
    const WarpSet group = ~WarpSet{0} >> (kMostWarpsPerScheduler - group_size_) << (last / group_size_ * group_size_);
    if ((ready & group) != 0) return next_after(last, ready & group);
    ++switches_;
    return next_after(last, ready);
  }

 private:
  u32 group_size_;
  u64& switches_;
};

const RegisterPolicy<TwoLevel> kTwoLevel{{"two_level",
                                          "Round robin within a group of warps, and then among the groups",
                                          {{"group_size", 4, 1, 64, "Warps in a group"}}}};

}  // namespace
}  // namespace warpsim
