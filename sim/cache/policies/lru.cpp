// Least recently used. A streaming line enters as the next to go.
#include <cstring>

#include "sim/cache/replacement.h"

namespace warpsim {
namespace {

class Lru final : public Replacement {
 public:
  Lru(const PolicySetup& /*setup*/, const Shape& shape)
      : ways_(shape.ways), stride_(round_up(ways_, sizeof(Ranks))), ranks_(shape.sets * stride_) {
    for (size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = static_cast<s8>(i % stride_);
  }

  void on_hit(const CacheVisit& visit, u32 way) override {
    s8* ranks = &ranks_[visit.set * stride_];
    const s8 old = ranks[way];
    for (size_t i = 0; i < stride_; i += sizeof(Ranks)) {
      Ranks some;
      std::memcpy(&some, ranks + i, sizeof some);
      some = (some - (some < old)) & (some != old);  // a true comparison is -1
      std::memcpy(ranks + i, &some, sizeof some);
    }
  }

  void on_fill(const CacheVisit& visit, u32 way) override {
    if (!visit.streaming) on_hit(visit, way);
  }

  u32 victim(const CacheVisit& visit, u64 candidates) override {
    const s8* ranks = &ranks_[visit.set * stride_];
    for (u32 rank = ways_ - 1;; --rank) {
      const auto way =
          static_cast<u32>(static_cast<const s8*>(std::memchr(ranks, static_cast<int>(rank), ways_)) - ranks);
      if ((candidates >> way & 1U) != 0) return way;
    }
  }

 private:
  using Ranks = s8 __attribute__((vector_size(16)));

  u32 ways_;
  size_t stride_;
  std::vector<s8> ranks_;  // 0 is the most recent
};

const RegisterPolicy<Lru> kLru{{"lru", "Least recently used"}};

}  // namespace
}  // namespace warpsim
