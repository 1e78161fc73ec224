// The results that straight code keeps in the host's registers, and has not yet stored in their rows.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "isa/native/x86_vectors.h"

namespace warpsim::native {

class RowCache {
 public:
  struct Held {
    Slot row;
    std::array<Vector, Assembler::kMostParts> parts;  // none is in memory; lanes that are not running hold anything
    bool has_any_nans = false;                        // rather than the canonical one
  };

  // `store` puts one part of a row in memory.
  RowCache(u32 parts, std::function<void(Slot row, u32 part, Vector value)> store)
      : parts_(parts), store_(std::move(store)) {}

  // Null if the row's value is in memory.
  const Held* find(Slot row) const {
    const auto found = std::ranges::find(held_, row, &Held::row);
    return found != held_.end() ? &*found : nullptr;
  }
  bool empty() const { return held_.empty(); }

  void hold(Held result) {
    forget_if([&](Slot row) { return row == result.row; });
    held_.push_back(std::move(result));
  }
  template <class Test>
  void forget_if(Test test) {
    std::erase_if(held_, [&](const Held& held) { return test(held.row); });
  }

  void make_canonical(Slot row) {
    const auto found = std::ranges::find(held_, row, &Held::row);
    if (found == held_.end() || !std::exchange(found->has_any_nans, false)) return;
    for (u32 part = 0; part < parts_; ++part) found->parts[part] = canonical(std::move(found->parts[part]));
  }

  // Canonical, if `needs_exact` says so of its row.
  template <class Test>
  void store_oldest(Test needs_exact) {
    Held& oldest = held_.front();
    if (needs_exact(oldest.row)) make_canonical(oldest.row);
    for (u32 part = 0; part < parts_; ++part) store_(oldest.row, part, std::move(oldest.parts[part]));
    held_.erase(held_.begin());
  }

 private:
  u32 parts_;
  std::function<void(Slot, u32, Vector)> store_;
  std::vector<Held> held_;  // the oldest first
};

}  // namespace warpsim::native
