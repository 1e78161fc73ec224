// A pseudo-random victim: past its capacity the cache's hit rate falls gradually, where LRU's collapses.
#include "sim/cache/replacement.h"

namespace warpsim {
namespace {

class Random final : public Replacement {
 public:
  Random(const PolicySetup& /*setup*/, const Shape& shape) : ways_(shape.ways) {}

  void on_hit(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}
  void on_fill(const CacheVisit& /*visit*/, u8* /*marks*/, u32 /*way*/) override {}

  u32 victim(const CacheVisit& /*visit*/, u8* /*marks*/, u64 candidates) override {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    const auto start = static_cast<int>((state_ >> 32U) * ways_ >> 32U);
    return (start + std::countr_zero(std::rotr(candidates, start))) % 64;
  }

 private:
  u32 ways_;
  u64 state_ = 1;
};

const RegisterPolicy<Random> kRandom{{"random", "Any line, pseudo-randomly"}};

}  // namespace
}  // namespace warpsim
