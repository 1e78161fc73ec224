#pragma once

#include <vector>

#include "sim/cache/request.h"
#include "sim/wakeable.h"

namespace warpsim {

// One for each L1.
class Prefetcher : public Wakeable {
 public:
  static constexpr std::string_view kKind = "prefetcher";
  struct Shape {
    u32 sm;
  };
  struct Wish {
    LineNumber line;
    SectorMask sectors;
  };

  // Sees each cacheable line of each load.
  virtual void on_load(const Request& load, bool hit) = 0;

  // What it wants fetched. L1 empties this after each call, and drops what it holds already or has no room for.
  std::vector<Wish> wishes;
};

}  // namespace warpsim
