#include "sim/host/managed_memory.h"

#include <algorithm>
#include <utility>

namespace warpsim {
namespace {

constexpr u64 kSharedMappingBytes = u64{256} << 20U;
constexpr u64 kLargestSharing = u64{4} << 20U;

}  // namespace

ManagedMemory::Allocation ManagedMemory::allocate(u64 bytes) {
  // With a gap behind it, so that a kernel's overrun lands in no other allocation.
  const u64 room = round_up(round_up(bytes, granule_) + 1, MirroredPages::kAlignment);
  Range range{.bytes = bytes};
  if (room > kLargestSharing) {
    range.pages = std::make_shared<const MirroredPages>(room);
  } else {
    if (!shared_pages_ || !shared_pages_->is_mapped() || shared_pages_used_ + room > kSharedMappingBytes) {
      shared_pages_ = std::make_shared<const MirroredPages>(kSharedMappingBytes);
      shared_pages_used_ = 0;
    }
    range.pages = shared_pages_;
    range.offset = std::exchange(shared_pages_used_, shared_pages_used_ + room);
  }
  if (!range.pages->is_mapped()) return {};
  range.homes.resize(ceil_div(bytes, granule_), kNowhere);
  const Allocation allocation{range.pages->for_program() + range.offset, range.pages->for_simulator() + range.offset};
  ranges_[reinterpret_cast<u64>(allocation.address)] = std::move(range);
  return allocation;
}

void ManagedMemory::release(u64 address) {
  if (const auto range = ranges_.extract(address))
    range.mapped().pages->discard(range.mapped().offset, range.mapped().bytes);
}

// As many of the bytes as lie in the range of the first.
ManagedMemory::Run ManagedMemory::run_at(u64 address, u64 bytes) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return {};
  auto& [begin, range] = *std::prev(after);
  const u64 offset = address - begin;
  if (offset >= range.bytes) return {};
  const u64 first = offset / granule_;
  return {&range, first, ceil_div(offset + std::min(bytes, range.bytes - offset), granule_) - first};
}

void ManagedMemory::change_home(Range& range, u64 granule, Side side, Migration& migration) const {
  Side& home = range.homes[granule];
  if (home == side) return;
  // The host's first touch is the program's own CPU time, which is not counted.
  if (home != kNowhere || side != kOnHost) ++migration.faults;
  const u64 bytes = std::min(granule_, range.bytes - granule * granule_);
  if (home < kOnHost && side != kOnHost) {
    migration.peer_bytes += bytes;
    migration.peer = home;
  } else if (home != kNowhere) {
    migration.bytes += bytes;
  }
  home = side;
}

void ManagedMemory::look_at(const Run& run) {
  if (run.count == 0) return;
  Range& range = *run.range;
  const std::vector<bool> touched = range.pages->touched(range.offset + run.first * granule_, granule_, run.count);
  for (u64 i = 0; i < run.count; ++i) {
    if (touched[i]) change_home(range, run.first + i, kOnHost, host_faults_);
  }
}

void ManagedMemory::move(const Run& run, Side side, Migration& migration) {
  if (run.count == 0) return;
  look_at(run);
  Range& range = *run.range;
  const u64 moved_before = migration.bytes, offset = range.offset + run.first * granule_, bytes = run.count * granule_;
  for (u64 i = 0; i < run.count; ++i) change_home(range, run.first + i, side, migration);
  if (side == kOnHost) return;
  if (migration.bytes != moved_before) range.pages->forget_touches(offset, bytes);
  u64& noted = just_used_[reinterpret_cast<u64>(range.pages->for_program()) + offset];
  noted = std::max(noted, bytes);
}

Migration ManagedMemory::move_to_device(std::span<const u64> granules, u32 device) {
  Migration migration;
  for (size_t first = 0, end = 0; first < granules.size(); first = end) {
    const Range* range = run_at(granules[first], 1).range;
    const auto continues = [&](size_t i) {
      return granules[i] == granules[i - 1] + granule_ && run_at(granules[i], 1).range == range;
    };
    for (end = first + 1; end < granules.size() && continues(end);) ++end;
    move(run_at(granules[first], (end - first) * granule_), static_cast<Side>(device), migration);
  }
  return migration;
}

Migration ManagedMemory::prefetch(u64 address, u64 bytes, Side side) {
  Migration migration;
  move(run_at(address, bytes), side, migration);
  return migration;
}

void ManagedMemory::look_for_host_touches(u64 address) { look_at(run_at(address, ~u64{0})); }

void ManagedMemory::look_for_host_touches() {
  for (auto& [address, range] : ranges_) look_at({&range, 0, range.homes.size()});
}

Migration ManagedMemory::take_host_faults() {
  for (const auto& [address, bytes] : just_used_) look_at(run_at(address, bytes));
  just_used_.clear();
  return std::exchange(host_faults_, {});
}

}  // namespace warpsim
