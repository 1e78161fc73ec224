#pragma once

#include <span>
#include <unordered_map>

#include "sim/cache/request.h"

namespace warpsim {

// How many distinct sectors a launch has asked L2 for, judged from a fixed sample of the lines.
class Footprint {
 public:
  struct Sectors {
    double read = 0;  // before any write
    double written = 0;
    double touched = 0;
  };

  // A request may be noted more than once.
  void note(std::span<const Request> requests);
  const Sectors& sectors() const { return sectors_; }

 private:
  struct Line {
    SectorMask touched = 0;
    SectorMask written = 0;
  };

  std::unordered_map<LineNumber, Line> lines_;
  Sectors sectors_;
};

}  // namespace warpsim
