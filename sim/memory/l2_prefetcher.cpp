#include "sim/memory/l2_prefetcher.h"

#include "sim/exec/address_space.h"

namespace warpsim {

L2Prefetcher::L2Prefetcher(const Config& config, PolicyCounters& policy_counters)
    : map_(config), policy_(make_policy<Prefetcher>(config.l2.prefetcher, "l2.prefetcher", {0, 2}, policy_counters)) {}

void L2Prefetcher::grant_wishes(Cycle time, std::deque<L2Slice>& slices, Ledger::Page& ledger) {
  for (const LineToFetch& wanted : policy_->wishes) {
    if (is_off_board(u64{wanted.line} * kLineBytes)) continue;
    const L2Address address = map_.in_l2(wanted.line);
    Request prefetch = latest_load_;
    prefetch.time = time;
    prefetch.line = wanted.line;
    prefetch.sectors = wanted.sectors & kAllSectors;
    prefetch.home = address.home;
    prefetch.index = address.index;
    if (prefetch.sectors != 0) slices[address.slice].prefetch(prefetch, ledger);
  }
  policy_->wishes.clear();
}

// Fills are known before they land, and are kept until their time has come.
void L2Prefetcher::advance(Cycle now, std::deque<L2Slice>& slices, Ledger::Page& ledger) {
  for (L2Slice& slice : slices) {
    loads_.insert(loads_.end(), slice.seen_loads.begin(), slice.seen_loads.end());
    fills_.insert(fills_.end(), slice.seen_fills.begin(), slice.seen_fills.end());
    slice.seen_loads.clear();
    slice.seen_fills.clear();
  }
  std::ranges::stable_sort(loads_, {}, [](const auto& load) { return load.first.time; });
  std::ranges::stable_sort(fills_, {}, &CacheFill::time);
  auto fill = fills_.begin();
  const auto tell_fills_until = [&](Cycle time) {
    for (; fill != fills_.end() && fill->time <= time; ++fill) {
      policy_->on_fill(*fill);
      grant_wishes(std::max(fill->time, now), slices, ledger);
    }
  };
  tell_fills_until(now);
  for (const auto& [load, hit] : loads_) {
    tell_fills_until(load.time);
    latest_load_ = load;
    policy_->wake_if_due(load.time);
    policy_->on_load(load, hit);
    grant_wishes(load.time, slices, ledger);
  }
  loads_.clear();
  fills_.erase(fills_.begin(), fill);
}

}  // namespace warpsim
