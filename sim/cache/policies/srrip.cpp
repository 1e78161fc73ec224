// Static re-reference interval prediction (Jaleel et al., ISCA 2010): a line must be hit once to outlast a scan.
#include <algorithm>

#include "sim/cache/replacement.h"

namespace warpsim {
namespace {

class Srrip final : public Replacement {
 public:
  Srrip(const PolicySetup& setup, const Shape& shape)
      : ways_(shape.ways),
        distant_(static_cast<u8>((1U << static_cast<u32>(setup.parameter("bits"))) - 1)),
        predictions_(size_t{shape.sets} * ways_, distant_),
        agings_(setup.counter("agings")) {}

  void on_hit(const CacheVisit& visit, u32 way) override { predictions_[visit.set * ways_ + way] = 0; }

  void on_fill(const CacheVisit& visit, u32 way) override {
    predictions_[visit.set * ways_ + way] = visit.streaming ? distant_ : distant_ - 1;
  }

  u32 victim(const CacheVisit& visit, u64 candidates) override {
    u8* set = &predictions_[visit.set * ways_];
    u32 furthest = std::countr_zero(candidates);
    for (const u32 way : Bits{candidates}) furthest = set[way] > set[furthest] ? way : furthest;
    const int steps = distant_ - set[furthest];
    for (u32 way = 0; way < ways_; ++way) set[way] = static_cast<u8>(std::min<int>(set[way] + steps, distant_));
    agings_ += steps;
    return furthest;
  }

 private:
  u32 ways_;
  u8 distant_;
  std::vector<u8> predictions_;
  u64& agings_;
};

const RegisterPolicy<Srrip> kSrrip{
    {"srrip", "Static re-reference interval prediction", {{"bits", 2, 1, 8, "Width of a line's prediction"}}}};

}  // namespace
}  // namespace warpsim
