#include "sim/gpu/footprint.h"

namespace warpsim {
namespace {

constexpr u32 kOneIn = 32;
constexpr size_t kMostLines = 1U << 17U;  // they stand for 512 MiB, which no L2 remembers

}  // namespace

void Footprint::note(std::span<const Request> requests) {
  if (lines_.size() > kMostLines) lines_.clear();
  for (const Request& request : requests) {
    if (static_cast<u32>(request.line * 0x9e3779b9U) > ~0U / kOneIn) continue;
    Line& line = lines_[request.line];
    const double fresh = kOneIn * count_sectors(request.sectors & ~line.touched);
    line.touched |= request.sectors;
    sectors_.touched += fresh;
    if (request.kind != AccessKind::store) sectors_.read += fresh;
    if (request.kind == AccessKind::load) continue;
    sectors_.written += kOneIn * count_sectors(request.sectors & ~line.written);
    line.written |= request.sectors;
  }
}

}  // namespace warpsim
