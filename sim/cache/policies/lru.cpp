// Least recently used. A streaming line enters as the next to go.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "sim/cache/replacement.h"

namespace warpsim {
namespace {

// A way's mark is its rank: 0 is the most recent.
class Lru final : public Replacement {
 public:
  Lru(const PolicySetup& /*setup*/, const Shape& shape) : ways_(shape.ways) {}

  void start(u8* ranks) override { std::iota(ranks, ranks + round_up(ways_, kMarksAtOnce), 0); }

  void on_hit(const CacheVisit& /*visit*/, u8* ranks, u32 way) override {
    const auto old = static_cast<s8>(ranks[way]);
    for (u32 i = 0; i < ways_; i += kMarksAtOnce) {
      Ranks some;
      std::memcpy(&some, ranks + i, sizeof some);
      some = (some - (some < old)) & (some != old);  // a true comparison is -1
      std::memcpy(ranks + i, &some, sizeof some);
    }
  }

  void on_fill(const CacheVisit& visit, u8* ranks, u32 way) override {
    if (!visit.streaming) on_hit(visit, ranks, way);
  }

  u32 victim(const CacheVisit& /*visit*/, u8* ranks, u64 candidates) override {
    const auto oldest =
        static_cast<u32>(static_cast<u8*>(std::memchr(ranks, static_cast<int>(ways_ - 1), ways_)) - ranks);
    if ((candidates >> oldest & 1U) != 0) return oldest;
    u32 best = 0;
    for (const u32 way : Bits{candidates}) best = std::max(best, u32{ranks[way]} << 8U | way);
    return best & 0xffU;
  }

 private:
  using Ranks = s8 __attribute__((vector_size(kMarksAtOnce)));

  u32 ways_;
};

const RegisterPolicy<Lru> kLru{{"lru", "Least recently used"}};

}  // namespace
}  // namespace warpsim
