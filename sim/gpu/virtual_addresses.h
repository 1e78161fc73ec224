// From the physical addresses that the timing model sees back to the kernel's own, for observers.
#pragma once

#include <map>

#include "sim/exec/address_space.h"
#include "sim/lines.h"

namespace warpsim {

class VirtualAddresses {
 public:
  explicit VirtualAddresses(const AddressSpace& memory) : memory_(memory) {}

  // Regions may have come since the last call of `of`.
  void allow_refresh() { may_be_stale_ = true; }

  // Of a line; 0 if it lies in no region of this GPU or the host.
  u64 of(u64 physical) {
    if (physical >= kLocalPhysical && physical < kHostPhysical) return 0;
    if (generation_ != memory_.generation() || (may_be_stale_ && find(physical) == 0)) refresh();
    return find(physical);
  }

 private:
  u64 find(u64 physical) const {
    const auto found = by_end_.upper_bound(physical);
    if (found == by_end_.end() || physical + kLineBytes <= found->second->physical) return 0;
    return found->second->address + physical - found->second->physical;
  }

  void refresh() {
    by_end_.clear();
    for (const Region* region : memory_.regions()) by_end_[region->physical + region->bytes] = region;
    generation_ = memory_.generation();
    may_be_stale_ = false;
  }

  const AddressSpace& memory_;
  std::map<u64, const Region*> by_end_;
  u64 generation_ = 0;
  bool may_be_stale_ = true;
};

}  // namespace warpsim
