#pragma once

#include <vector>

#include "sim/cache/request.h"
#include "sim/config/policy.h"

namespace warpsim {

struct LineToFetch {
  LineNumber line;
  SectorMask sectors;
};

// One for each L1, and one for all of L2.
class Prefetcher : public Wakeable {
 public:
  static constexpr std::string_view kKind = "prefetcher";
  struct Shape {
    u32 sm;  // 0 in L2
    u32 level = 1;
  };

  // Sees each cacheable line of each load.
  virtual void on_load(const Request& load, bool hit) = 0;

  // Sees what has come from the next level, whether a load or a wish asked for it.
  virtual void on_fill(const CacheFill& /*fill*/) {}

  // What it wants fetched. The cache empties this after each call, and drops what it holds already or has no room for.
  std::vector<LineToFetch> wishes;
};

}  // namespace warpsim
