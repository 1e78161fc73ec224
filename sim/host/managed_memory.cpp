#include "sim/host/managed_memory.h"

#include <algorithm>

namespace warpsim {

u8* ManagedMemory::allocate(u64 bytes) {
  auto pages = std::make_unique<WatchedPages>(bytes, granule_);
  u8* data = pages->data();
  if (data == nullptr) return nullptr;
  ranges_[reinterpret_cast<u64>(data)] = {std::move(pages), bytes, std::vector<Side>(ceil_div(bytes, granule_))};
  return data;
}

void ManagedMemory::move(Range& range, u64 granule, Side side, Migration& migration) const {
  Side& home = range.homes[granule];
  if (home == side) return;
  // The host's first touch is the program's own CPU time, which is not counted.
  if (home != Side::nowhere || side == Side::device) ++migration.faults;
  if (home != Side::nowhere) migration.bytes += std::min(granule_, range.bytes - granule * granule_);
  home = side;
}

Migration ManagedMemory::claim_touches(Side side) {
  Migration migration;
  for (auto& [address, range] : ranges_) {
    for (const u64 granule : range.pages->take_touched()) move(range, granule, side, migration);
  }
  return migration;
}

u64 ManagedMemory::prefetch(u64 address, u64 bytes, Side side) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return 0;
  auto& [begin, range] = *std::prev(after);
  const u64 end = std::min<u64>(ceil_div(address - begin + bytes, granule_), range.homes.size());
  Migration migration;
  for (u64 granule = (address - begin) / granule_; granule < end; ++granule) move(range, granule, side, migration);
  return migration.bytes;
}

}  // namespace warpsim
