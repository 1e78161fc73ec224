// Memory for the state of the simulated machine. That is tens of MiB in small pieces, all visited in each epoch, so on
// small pages the host would spend a fifth of its time on faults and on misses in its TLB.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "support/types.h"

namespace warpsim {

// Aligned for any type whose size divides `bytes`. What is freed is kept for the next of about its size.
void* allocate_for_model(size_t bytes);
void free_for_model(void* piece, size_t bytes) noexcept;

template <class Item>
struct ModelAllocator {
  using value_type = Item;

  ModelAllocator() = default;
  template <class Other>
  explicit(false) ModelAllocator(const ModelAllocator<Other>& /*other*/) {}

  Item* allocate(size_t count) { return static_cast<Item*>(allocate_for_model(count * sizeof(Item))); }
  void deallocate(Item* items, size_t count) noexcept { free_for_model(items, count * sizeof(Item)); }
  bool operator==(const ModelAllocator&) const = default;
};

template <class Item>
using ModelVector = std::vector<Item, ModelAllocator<Item>>;
// Room for plain items, which starts with anything in it. Unlike a vector, it takes only two words itself.
template <class Item>
class ModelBuffer {
 public:
  ModelBuffer() = default;
  explicit ModelBuffer(size_t size) : items_(ModelAllocator<Item>().allocate(size), Free{size}) {}

  Item* data() const { return items_.get(); }
  size_t size() const { return items_ ? items_.get_deleter().size : 0; }

 private:
  struct Free {
    size_t size;
    void operator()(Item* items) const { ModelAllocator<Item>().deallocate(items, size); }
  };
  std::unique_ptr<Item, Free> items_;
};

template <class Item>
using ModelDeque = std::deque<Item, ModelAllocator<Item>>;

}  // namespace warpsim
