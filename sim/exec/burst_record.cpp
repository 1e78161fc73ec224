#include "sim/exec/burst_record.h"

#include <algorithm>

namespace warpsim {

void BurstRecord::grow(size_t more_words) {
  const std::span<const u32> used = words();
  capacity_ = 2 * (used.size() + more_words) + spare_words_;
  auto larger = std::make_unique_for_overwrite<u32[]>(capacity_);
  trail.next = std::ranges::copy(used, larger.get()).out;
  trail.full = larger.get() + kFullWords;
  if (&latest_segment() != &no_segment_) trail.latest_jump = larger.get() + (trail.latest_jump - words_.get());
  words_ = std::move(larger);
}

void BurstRecord::add_range(u64 physical, u64 bytes) {
  for (u64 line = physical / kLineBytes; bytes != 0 && line * kLineBytes < physical + bytes; ++line) {
    const LineAccess part = part_in_line(line, physical, physical + bytes);
    LineAccess* const last = reinterpret_cast<LineAccess*>(trail.next) - 1;
    if (latest_access().lines == 0 || last->line != part.line) {
      add_line(
          {.line = part.line, .sectors = part.sectors, .partial = part.partial, .partial_bytes = part.partial_bytes});
      continue;
    }
    // Approximation: two parts of a sector are taken to fill it, and one to be half of it.
    last->partial = (last->partial & ~part.sectors) | (part.partial & ~last->sectors);
    last->partial_bytes = kSectorBytes / 2 * count_sectors(last->partial);
    last->sectors |= part.sectors;
  }
}

}  // namespace warpsim
