#pragma once

#include <algorithm>

#include "sim/model_heap.h"

namespace warpsim {

constexpr u32 kNoItem = ~0U;

// Items that are named by small numbers, the latest freed being reused first. Adding may move them.
template <class Item>
class Pool {
 public:
  // The caller then makes the item in its place, as the host stalls on copying one that it has only just put together.
  u32 add() {
    if (free_count_ == 0) [[unlikely]]
      grow();
    const u32 id = free_[--free_count_];
    __builtin_prefetch(&items_[free_[free_count_ - std::min(free_count_, kAhead)]]);
    return id;
  }
  [[gnu::always_inline]] u32 add(const Item& item) {
    const u32 id = add();
    items_[id] = item;
    return id;
  }
  // The item stays as it is until the next add().
  const Item& take(u32 id) {
    free_[free_count_++] = id;
    return items_[id];
  }
  Item& operator[](u32 id) { return items_[id]; }
  size_t size() const { return items_.size() - free_count_; }

 private:
  static constexpr size_t kAhead = 8;  // how many adds ahead of its reuse an item is read ahead

  [[gnu::noinline]] void grow() {
    items_.emplace_back();
    free_.emplace_back();
    free_[free_count_++] = static_cast<u32>(items_.size() - 1);
  }

  ModelVector<Item> items_;
  ModelVector<u32> free_;  // with room for all
  size_t free_count_ = 0;
};

}  // namespace warpsim
