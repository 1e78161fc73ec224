#include "frontend/replay/launch_snapshot.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "frontend/replay/reachable_memory.h"
#include "sim/host/driver.h"

namespace warpsim {
namespace {

constexpr u64 kPieceBytes = u64{64} << 10U;

class LaunchTimer final : public LaunchSink {
 public:
  void on_launch_end(const LaunchActivity& launch) override {
    if (!launch.result.partial) ns = launch.end_ns - launch.start_ns;
  }

  std::optional<double> ns;
};

}  // namespace

LaunchSnapshot::LaunchSnapshot(const Launch& launch, const AddressSpace& memory) : launch_(launch) {
  static const std::array<u8, kPieceBytes> kZeros{};
  const ReachableMemory reachable = reachable_memory(launch, memory);
  for (const Region* region : reachable.regions) {
    Allocation& copy = allocations_.emplace_back(Allocation{region->address, region->bytes, region->kind});
    for (u64 offset = 0; offset < region->bytes; offset += kPieceBytes) {
      const u8* piece = region->host + offset;
      const u64 count = std::min(kPieceBytes, region->bytes - offset);
      if (std::memcmp(piece, kZeros.data(), count) != 0) copy.pieces.push_back({offset, {piece, piece + count}});
    }
    bytes_ += region->bytes;
  }
}

std::optional<double> LaunchSnapshot::time_ns(const Launch& launch, const Config& config,
                                              const SimOptions& options) const try {
  LaunchTimer timer;
  Driver driver(config, options, {.sinks = {&timer}});
  for (const Allocation& allocation : allocations_) {
    driver.allocate_at(allocation.address, allocation.bytes, allocation.kind);
    u8* backing = driver.memory().find(allocation.address)->host;
    for (const Piece& piece : allocation.pieces) std::ranges::copy(piece.bytes, backing + piece.offset);
    // A copy in place moves nothing, but leaves L2 as a real one would.
    driver.copy_and_wait(kDefaultStream, {{allocation.address}, {reinterpret_cast<u64>(backing)}, {allocation.bytes}});
  }
  Launch again = launch;
  again.device = 0;
  driver.submit(kDefaultStream, std::move(again));
  driver.synchronize();
  return timer.ns;
} catch (const KernelFault&) {
  return std::nullopt;
} catch (const DriverError&) {
  return std::nullopt;
}

}  // namespace warpsim
