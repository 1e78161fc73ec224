#pragma once

#include "sim/model_heap.h"

namespace warpsim {

constexpr u32 kNoItem = ~0U;

// Items that are named by small numbers, the latest freed being reused first. Adding may move them.
template <class Item>
class Pool {
 public:
  u32 add(const Item& item) {
    if (free_.empty()) {
      items_.push_back(item);
      return static_cast<u32>(items_.size() - 1);
    }
    const u32 id = free_.back();
    free_.pop_back();
    if (free_.size() >= kAhead) __builtin_prefetch(&items_[free_[free_.size() - kAhead]]);
    items_[id] = item;
    return id;
  }
  Item take(u32 id) {
    free_.push_back(id);
    return items_[id];
  }
  Item& operator[](u32 id) { return items_[id]; }
  size_t size() const { return items_.size() - free_.size(); }

 private:
  static constexpr size_t kAhead = 8;  // how many adds ahead of its reuse an item is read ahead

  ModelVector<Item> items_;
  ModelVector<u32> free_;
};

}  // namespace warpsim
