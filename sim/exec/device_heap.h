#pragma once

#include <set>

#include "sim/exec/address_space.h"

namespace warpsim {

// malloc and free in kernels. Each allocation is a region of its own, so overruns and stale pointers are caught.
class DeviceHeap {
 public:
  DeviceHeap(AddressSpace& memory, u32 device) : memory_(memory), device_(device) {}

  // 0 if the heap would grow past `limit`.
  u64 allocate(u64 bytes, u64 limit);
  // False if it is not a live allocation. The region stays until collect(), since logged stores may still name it.
  bool release(u64 address);
  void collect();

 private:
  AddressSpace& memory_;
  u32 device_;
  s64 used_ = 0;  // below 0 once a replayed launch has freed more than it allocated
  std::set<u64> released_;
};

// What the allocations in `memory` leave of a heap of `limit` bytes.
u64 heap_room(const AddressSpace& memory, u64 limit);

}  // namespace warpsim
