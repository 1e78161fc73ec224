// Static re-reference interval prediction (Jaleel et al., ISCA 2010): a line must be hit once to outlast a scan.
#include <algorithm>

#include "sim/cache/replacement.h"

namespace warpsim {
namespace {

// A way's mark is how far off its next use is thought to be.
class Rrip : public Replacement {
 public:
  Rrip(u32 ways, u32 bits) : ways_(ways), distant_(static_cast<u8>((1U << bits) - 1)) {}

  void on_hit(const CacheVisit& /*visit*/, u8* marks, u32 way) override { marks[way] = 0; }

  void on_fill(const CacheVisit& visit, u8* marks, u32 way) override {
    marks[way] = visit.streaming ? distant_ : distant_ - 1;
  }

  u32 victim(const CacheVisit& /*visit*/, u8* marks, u64 candidates) override {
    u32 furthest = std::countr_zero(candidates);
    for (const u32 way : Bits{candidates}) furthest = marks[way] > marks[furthest] ? way : furthest;
    const int steps = distant_ - marks[furthest];
    for (u32 way = 0; way < ways_; ++way) marks[way] = static_cast<u8>(std::min<int>(marks[way] + steps, distant_));
    note_agings(steps);
    return furthest;
  }

 private:
  virtual void note_agings(int /*steps*/) {}

  u32 ways_;
  u8 distant_;
};

class Srrip final : public Rrip {
 public:
  Srrip(const PolicySetup& setup, const Shape& shape)
      : Rrip(shape.ways, static_cast<u32>(setup.parameter("bits"))), agings_(setup.counter("agings")) {}

 private:
  void note_agings(int steps) override { agings_ += steps; }

  u64& agings_;
};

// The cards' own L1 is not documented. Its hit rates are those of two bits.
class KeepReused final : public Rrip {
 public:
  KeepReused(const PolicySetup& /*setup*/, const Shape& shape) : Rrip(shape.ways, 2) {}
};

const RegisterPolicy<KeepReused> kKeepReused{
    {"keep_reused", "A line that has been hit outlasts a stream, as in an H100's L1"}};
const RegisterPolicy<Srrip> kSrrip{
    {"srrip", "Static re-reference interval prediction", {{"bits", 2, 1, 8, "Width of a line's prediction"}}}};

}  // namespace
}  // namespace warpsim
