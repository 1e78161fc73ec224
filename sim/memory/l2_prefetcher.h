// L2's one Prefetcher. Neighbouring lines lie in different slices, so it sees the loads and fills of them all.
#pragma once

#include <deque>

#include "sim/core/prefetcher.h"
#include "sim/memory/l2_slice.h"

namespace warpsim {

class L2Prefetcher {
 public:
  L2Prefetcher(const Config& config, PolicyCounters& policy_counters);

  // Tells the policy what the slices have seen since the last call, in order of time, and hands them its wishes.
  void advance(Cycle now, std::deque<L2Slice>& slices, Ledger::Page& ledger);

 private:
  void grant_wishes(Cycle time, std::deque<L2Slice>& slices, Ledger::Page& ledger);

  LineMap map_;
  std::unique_ptr<Prefetcher> policy_;
  Request latest_load_;
  std::vector<std::pair<Request, bool>> loads_;
  std::vector<CacheFill> fills_;
};

}  // namespace warpsim
