// LRU that learns which loads bring in lines that are never used again, and keeps their lines out of the cache:
//   warpsim run thrash.yaml --set layout.sms=4 --plugin build/l1_bypass.so --set l1.replacement=bypass
#include <warpsim/policies.h>

#include <algorithm>
#include <array>
#include <vector>

using namespace warpsim;

namespace {

class Bypass final : public Replacement {
 public:
  Bypass(const PolicySetup& setup, const Shape& shape)
      : ways_(shape.ways),
        threshold_(static_cast<u32>(setup.parameter("threshold"))),
        one_in_(static_cast<u32>(setup.parameter("keep_one_in"))),
        lines_(size_t{shape.sets} * shape.ways),
        bypassed_(setup.counter("bypassed")) {}

  // A few of a dead load's lines are kept all the same, or it could never be seen to have come alive.
  bool bypasses(const CacheVisit& visit) override {
    const bool is_dead = visit.kind == AccessKind::load && deaths_of(visit.from.pc) >= threshold_;
    const bool skips = is_dead && ++dead_misses_ % one_in_ != 0;
    bypassed_ += skips ? 1 : 0;
    return skips;
  }

  void on_hit(const CacheVisit& visit, u8* /*marks*/, u32 way) override {
    Line& line = line_at(visit.set, way);
    line.used_at = ++uses_;
    line.was_hit = true;
  }

  void on_fill(const CacheVisit& visit, u8* /*marks*/, u32 way) override {
    Line& line = line_at(visit.set, way);
    if (line.used_at != 0) {
      u32& deaths = deaths_of(line.pc);
      deaths = line.was_hit ? deaths - std::min(deaths, 1U) : std::min(deaths + 1, 2 * threshold_);
    }
    line = {++uses_, visit.from.pc};
  }

  u32 victim(const CacheVisit& visit, u8* /*marks*/, u64 candidates) override {
    u32 oldest = std::countr_zero(candidates);
    for (const u32 way : Bits{candidates}) {
      if (line_at(visit.set, way).used_at < line_at(visit.set, oldest).used_at) oldest = way;
    }
    return oldest;
  }

 private:
  struct Line {
    u64 used_at = 0;
    u32 pc = 0;  // that brought it in
    bool was_hit = false;
  };

  Line& line_at(u32 set, u32 way) { return lines_[size_t{set} * ways_ + way]; }
  u32& deaths_of(u32 pc) { return deaths_[pc % deaths_.size()]; }

  u32 ways_;
  u32 threshold_;
  u32 one_in_;
  std::vector<Line> lines_;
  std::array<u32, 256> deaths_{};  // by a hash of the load: its lines that left unused, less those that were used
  u64 uses_ = 0;
  u64 dead_misses_ = 0;
  u64& bypassed_;
};

const RegisterPolicy<Bypass> kBypass{{"bypass",
                                      "LRU, without the lines of loads that have shown no reuse",
                                      {{"threshold", 8, 1, 1024, "Unused lines after which a load is taken for dead"},
                                       {"keep_one_in", 32, 1, 1024, "Of a dead load's lines"}}}};

}  // namespace
