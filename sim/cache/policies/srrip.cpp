// Static re-reference interval prediction (Jaleel et al., ISCA 2010): a line must be hit once to outlast a scan.
#include <algorithm>
#include <cstring>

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

 protected:
  // The first of those with the highest mark.
  static u32 furthest_of(const u8* marks, u64 candidates) {
    u32 best = 0;
    for (const u32 way : Bits{candidates}) best = std::max(best, u32{marks[way]} << 8U | (0xffU - way));
    return 0xffU - (best & 0xffU);
  }

  // Ages the set until that way is distant. Returns by how many steps.
  u8 age(u8* marks, u32 way) const {
    const u8 mark = marks[way], steps = distant_ - mark;
    for (u32 i = 0; i < ways_; i += kMarksAtOnce) {
      Marks some;
      std::memcpy(&some, marks + i, sizeof some);
      some = (some < mark ? some : Marks{} + mark) + steps;
      std::memcpy(marks + i, &some, sizeof some);
    }
    return steps;
  }

 private:
  using Marks = u8 __attribute__((vector_size(kMarksAtOnce)));

  u32 ways_;
  u8 distant_;
};

class Srrip final : public Rrip {
 public:
  Srrip(const PolicySetup& setup, const Shape& shape)
      : Rrip(shape.ways, static_cast<u32>(setup.parameter("bits"))), agings_(setup.counter("agings")) {}

  u32 victim(const CacheVisit& /*visit*/, u8* marks, u64 candidates) override {
    const u32 way = furthest_of(marks, candidates);
    agings_ += age(marks, way);
    return way;
  }

 private:
  u64& agings_;
};

// The cards' own L1 is not documented. Its hit rates are those of two bits.
class KeepReused final : public Rrip {
 public:
  KeepReused(const PolicySetup& /*setup*/, const Shape& shape) : Rrip(shape.ways, 2) {}

  u32 victim(const CacheVisit& /*visit*/, u8* marks, u64 candidates) override {
    const u32 way = furthest_of(marks, candidates);
    age(marks, way);
    return way;
  }
};

const RegisterPolicy<KeepReused> kKeepReused{
    {"keep_reused", "A line that has been hit outlasts a stream, as in an H100's L1"}};
const RegisterPolicy<Srrip> kSrrip{
    {"srrip", "Static re-reference interval prediction", {{"bits", 2, 1, 8, "Width of a line's prediction"}}}};

}  // namespace
}  // namespace warpsim
