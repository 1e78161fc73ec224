// Asks the host's CPU to bring the simulator's own data into its cache. This changes no result, and has nothing to do
// with the simulated GPU's Prefetcher. The simulated machine's state is far larger than the host's caches, and each
// epoch visits all of it, so asking ahead of use overlaps misses that would otherwise come one after another.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/types.h"

namespace warpsim {

constexpr size_t kHostLineBytes = 64;

// The line of the host's cache at each multiple of its size from `start`, and at least the first.
[[gnu::always_inline]] inline void read_ahead_lines(const void* start, size_t bytes) {
  size_t at = 0;
  do __builtin_prefetch(static_cast<const char*>(start) + at);
  while ((at += kHostLineBytes) < bytes);
  // GCC takes a function that does only this to have no effect, and drops calls to it.
  asm volatile("");
}

inline void read_ahead_bytes(const void* start, size_t bytes) {
  const size_t before = reinterpret_cast<std::uintptr_t>(start) % kHostLineBytes;
  read_ahead_lines(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(start) - before), before + bytes);
}

// It takes no branch, where a loop's length would depend on how the item lies among the lines.
template <class Item>
[[gnu::always_inline]] inline void read_ahead(const Item& item) {
  read_ahead_lines(&item, sizeof item);
  if (alignof(Item) < std::min(sizeof item, kHostLineBytes))
    read_ahead_lines(reinterpret_cast<const char*>(&item + 1) - 1, 1);
}

template <class Item, class Allocator>
void read_ahead_all(const std::vector<Item, Allocator>& items) {
  read_ahead_bytes(items.data(), items.size() * sizeof(Item));
}

}  // namespace warpsim
