// One level of address translation: sets of pages, each in order of use.
#pragma once

#include <algorithm>
#include <vector>

#include "support/types.h"

namespace warpsim {

class Tlb {
 public:
  enum class Lookup : u8 { hit, first_use, miss };

  Tlb(u32 entries, u32 ways) : ways_(std::min(ways, entries)), sets_(entries / ways_) {}

  // A page that finds room is on its first use, and so is told apart from one that must push another out.
  Lookup look_up(u32 page) {
    std::vector<u32>& set = sets_.size() == 1 ? sets_[0] : sets_[page % sets_.size()];
    if (!set.empty() && set.front() == page) return Lookup::hit;
    auto place = std::ranges::find(set, page);
    const Lookup outcome = place != set.end() ? Lookup::hit : set.size() < ways_ ? Lookup::first_use : Lookup::miss;
    if (outcome == Lookup::first_use) set.push_back(page);
    if (outcome != Lookup::hit) place = set.end() - 1;
    std::move_backward(set.begin(), place, place + 1);
    set.front() = page;
    return outcome;
  }

 private:
  u32 ways_;
  std::vector<std::vector<u32>> sets_;
};

}  // namespace warpsim
