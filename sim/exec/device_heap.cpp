#include "sim/exec/device_heap.h"

#include <algorithm>

namespace warpsim {

namespace {

u64 charge_for(u64 bytes) { return round_up(std::max<u64>(bytes, 1), 16); }

}  // namespace

u64 DeviceHeap::allocate(u64 bytes, u64 limit) {
  const u64 room = used_ < 0 ? std::max(limit, limit - used_) : limit - std::min<u64>(limit, used_);
  const Region* region = bytes <= room && charge_for(bytes) <= room
                             ? memory_.allocate(bytes, RegionKind::heap, {}, RegionOwner::program, device_)
                             : nullptr;
  if (region == nullptr) return 0;
  used_ += static_cast<s64>(charge_for(bytes));
  return region->address;
}

bool DeviceHeap::release(u64 address) {
  const Region* region = memory_.nearest(address);  // which, unlike find, sees a region of no bytes
  const bool is_allocation = region != nullptr && region->kind == RegionKind::heap && region->address == address;
  if (!is_allocation || !released_.insert(address).second) return false;
  used_ -= static_cast<s64>(charge_for(region->bytes));
  return true;
}

void DeviceHeap::collect() {
  for (const u64 address : released_) memory_.release(address);
  released_.clear();
}

u64 heap_room(const AddressSpace& memory, u64 limit) {
  for (const Region* region : memory.regions()) {
    if (region->kind == RegionKind::heap) limit -= std::min(limit, charge_for(region->bytes));
  }
  return limit;
}

}  // namespace warpsim
