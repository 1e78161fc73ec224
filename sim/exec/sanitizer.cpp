#include "sim/exec/sanitizer.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr u64 kBarriers = 17;  // the block's, and the cluster's

}  // namespace

SharedSanitizer::SharedSanitizer(u32 warps, size_t bytes) : cells_(bytes), written_(bytes), warps_(warps) {}

bool SharedSanitizer::precedes(const Stamp& earlier, const Visit& visit) const {
  if (earlier.thread == visit.thread || (earlier.synchronises != 0 && visit.synchronises)) return true;
  const WarpClocks& warp = warps_[visit.thread / kWarpSize];
  if (earlier.time <= warp.seen[earlier.thread / kWarpSize]) return true;
  return earlier.thread / kWarpSize == visit.thread / kWarpSize && !warp.lanes_seen.empty() &&
         earlier.time <= warp.lanes_seen[visit.thread % kWarpSize][earlier.thread % kWarpSize];
}

std::optional<SharedSanitizer::Finding> SharedSanitizer::access(const Visit& visit, size_t offset, size_t bytes,
                                                                bool unchanged) {
  const auto first = written_.begin() + static_cast<std::ptrdiff_t>(offset);
  // A struct's padding may be copied with it, so one written byte is enough.
  const bool initialised = std::find(first, first + bytes, true) != first + bytes;

  if (visit.kind == AccessKind::store && unchanged && initialised) {
    mark_written(offset, bytes);
    return std::nullopt;
  }

  const Stamp stamp{warps_[visit.thread / kWarpSize].time, visit.origin, visit.thread, static_cast<u32>(visit.kind),
                    visit.synchronises ? 1U : 0U};
  const auto race_with = [](const Stamp& rival) {
    return Finding{Visit{rival.thread, rival.origin, static_cast<AccessKind>(rival.kind)}};
  };
  for (Cell& cell : std::span(cells_).subspan(offset, bytes)) {
    if (!precedes(cell.write, visit)) return race_with(cell.write);
    if (visit.kind == AccessKind::load) {
      if (!precedes(cell.reads[0], visit)) cell.reads[1] = cell.reads[0];
      cell.reads[0] = stamp;
      continue;
    }
    for (const Stamp& read : cell.reads) {
      if (!precedes(read, visit)) return race_with(read);
    }
    cell = {stamp};
  }
  if (visit.kind != AccessKind::load) mark_written(offset, bytes);
  return visit.kind != AccessKind::store && !initialised ? std::optional(Finding{}) : std::nullopt;
}

void SharedSanitizer::mark_written(size_t offset, size_t bytes) {
  std::fill_n(written_.begin() + static_cast<std::ptrdiff_t>(offset), bytes, true);
}

void SharedSanitizer::synchronise_lanes(u32 warp, LaneMask lanes) {
  WarpClocks& clocks = warps_[warp];
  if (lanes == kAllLanes) {
    clocks.seen[warp] = clocks.time;
  } else {
    clocks.lanes_seen.resize(kWarpSize);
    for (const u32 lane : Bits{lanes}) {
      for (const u32 other : Bits{lanes}) clocks.lanes_seen[lane][other] = clocks.time;
    }
  }
  ++clocks.time;
}

void SharedSanitizer::release(u32 warp, u64 object) {
  Clock& clock = objects_[object];
  std::ranges::transform(clock, warps_[warp].seen, clock.begin(), std::ranges::max);
  clock[warp] = warps_[warp].time++;
}

void SharedSanitizer::acquire(u32 warp, u64 object) {
  Clock& seen = warps_[warp].seen;
  std::ranges::transform(seen, objects_[object], seen.begin(), std::ranges::max);
}

void SharedSanitizer::release_on_exit(u32 warp) {
  for (u64 barrier = 0; barrier < kBarriers; ++barrier) release(warp, barrier);
}

}  // namespace warpsim
