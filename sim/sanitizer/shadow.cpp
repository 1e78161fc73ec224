#include "sim/sanitizer/shadow.h"

#include <new>

namespace warpsim {

Shadow::Shadow(u64 address, u64 bytes)
    : first_(address / kSectorBytes),
      count_(ceil_div(address + bytes, kSectorBytes) - first_),
      pages_(std::max<u64>(count_, 1) * sizeof(Sector)),
      sectors_(reinterpret_cast<Sector*>(pages_.data())) {
  if (sectors_ == nullptr) throw std::bad_alloc();
}

void Shadow::clear() {
  std::fill_n(sectors_, count_, Sector{});
  spilled_.clear();
}

Visit& Shadow::spill(u64 sector) {
  Sector& own = sectors_[sector - first_];
  if (own.spilled == 0) {
    spilled_.emplace_back().reserve(4 * own.visits.size());
    spilled_.back().assign(own.visits.begin(), own.visits.end());
    own.spilled = static_cast<u32>(spilled_.size());
  }
  return spilled_[own.spilled - 1].emplace_back();
}

}  // namespace warpsim
