#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sim/time.h"

namespace warpsim {

constexpr Cycle kLongestEpoch = 256;

// A stable counting sort of the items that `for_each(visit)` offers, whose times lie in the epoch that starts at
// `start`; any other counts as at its nearer end. The items stay where they are.
template <class Item, class ForEach>
void sort_by_time(Cycle start, std::vector<const Item*>& sorted, ForEach for_each) {
  std::array<u32, kLongestEpoch + 1> places{};
  const auto key = [start](const Item& item) { return std::clamp<Cycle>(item.time - start, 0, kLongestEpoch - 1); };
  for_each([&](const Item& item) { ++places[key(item) + 1]; });
  for (size_t i = 1; i < places.size(); ++i) places[i] += places[i - 1];
  sorted.resize(places.back());
  for_each([&](const Item& item) { sorted[places[key(item)]++] = &item; });
}

}  // namespace warpsim
