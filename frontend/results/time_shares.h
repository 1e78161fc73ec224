// Where a run's time went: for the whole machine, and for each of its GPUs.
#pragma once

#include "frontend/results/journal.h"

namespace warpsim {

struct PlacedJournal {
  const Spool* journal = nullptr;
  double offset_ns = 0;  // of its clock from the report's
};

// Adds to the report's time split and devices. The journals ran side by side, from the first one's offset to the
// report's end.
void add_time_shares(Report& report, const std::vector<PlacedJournal>& journals);

}  // namespace warpsim
