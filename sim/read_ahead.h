// Asks the host's CPU to bring the simulator's own data into its cache. This changes no result, and has nothing to do
// with the simulated GPU's Prefetcher. The simulated machine's state is far larger than the host's caches, and each
// epoch visits all of it, so asking ahead of use overlaps misses that would otherwise come one after another.
#pragma once

#include <cstdint>
#include <vector>

#include "support/types.h"

namespace warpsim {

constexpr size_t kHostLineBytes = 64;

inline void read_ahead_bytes(const void* start, size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t at = first & ~(kHostLineBytes - 1); at < first + bytes; at += kHostLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(at));
  }
  // GCC takes a function that does only this to have no effect, and drops calls to it.
  asm volatile("");
}

template <class Item>
void read_ahead(const Item& item) {
  read_ahead_bytes(&item, sizeof item);
}

template <class Item, class Allocator>
void read_ahead_all(const std::vector<Item, Allocator>& items) {
  read_ahead_bytes(items.data(), items.size() * sizeof(Item));
}

}  // namespace warpsim
