#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "support/types.h"

namespace warpsim::ir {

// A segment tree: adds to a range of numbers, or finds their maximum, in logarithmic time.
class RangeMaxima {
 public:
  explicit RangeMaxima(size_t size) : leaves_(std::bit_ceil(size + 1)), most_(2 * leaves_), added_(2 * leaves_) {}

  void add(size_t begin, size_t end, s32 amount) { add(1, 0, leaves_, begin, end, amount); }
  s32 most(size_t begin, size_t end) const { return most(1, 0, leaves_, begin, end); }

 private:
  static constexpr s32 kNothing = -(1 << 30);

  void add(size_t node, size_t low, size_t high, size_t begin, size_t end, s32 amount) {
    if (end <= low || high <= begin) return;
    if (begin <= low && high <= end) {
      added_[node] += amount;
      most_[node] += amount;
      return;
    }
    add(2 * node, low, (low + high) / 2, begin, end, amount);
    add(2 * node + 1, (low + high) / 2, high, begin, end, amount);
    most_[node] = added_[node] + std::max(most_[2 * node], most_[2 * node + 1]);
  }

  s32 most(size_t node, size_t low, size_t high, size_t begin, size_t end) const {
    if (end <= low || high <= begin) return kNothing;
    if (begin <= low && high <= end) return most_[node];
    const size_t middle = (low + high) / 2;
    return added_[node] +
           std::max(most(2 * node, low, middle, begin, end), most(2 * node + 1, middle, high, begin, end));
  }

  size_t leaves_;
  std::vector<s32> most_, added_;
};

}  // namespace warpsim::ir
