#include "sim/memory/fabric.h"

#include <algorithm>

namespace warpsim {

static_assert(kMostDevices * kPeerWindowBytes <= kCodePhysical - kPeerPhysical);

Fabric::Fabric(const Config& config, u32 devices, std::function<MemorySystem&(u32)> memory_of)
    : memory_of_(std::move(memory_of)),
      latency_(config.clocks().whole_cycles(Nanoseconds(config.links.latency_ns))),
      nodes_(devices) {
  const double line_ns = kLineBytes / config.links.bytes_per_ns(config.pcie), header = config.links.header_bytes;
  for (u32 sectors = 0; sectors <= kSectorsPerLine; ++sectors) {
    packet_times_[sectors] =
        config.clocks().fine(Nanoseconds(line_ns * (sectors * kSectorBytes + header) / (kLineBytes + header)));
  }
}

void Fabric::take_requests(u32 device, MemorySystem& memory) {
  for (const Request& request : memory.requests_to_peers) leaving_.push_back({request, device});
  memory.requests_to_peers.clear();
}

Cycle Fabric::reserve(u32 from, u32 to, Cycle time, u32 sectors) {
  return std::max(nodes_[from].out.reserve(time, packet_times_[sectors]),
                  nodes_[to].in.reserve(time, packet_times_[sectors]));
}

// As in L2, every port on the way is reserved as of the request's start, and the delays are added to its reply.
void Fabric::deliver_requests() {
  constexpr u64 kWindowLines = kPeerWindowBytes / kLineBytes;
  std::ranges::stable_sort(leaving_, {}, [](const Leaving& leaving) { return leaving.request.time; });
  for (auto& [request, from] : leaving_) {
    const u64 line = request.line - kPeerPhysical / kLineBytes;
    const auto to = static_cast<u32>(line / kWindowLines);
    const u32 sectors = count_sectors(request.sectors);
    const bool writes = request.kind != AccessKind::load;
    const Cycle sent = reserve(from, to, request.time, writes ? sectors : 0);
    // A write's acknowledgement rides in the header of another packet.
    const Cycle answered = request.returns ? std::max(sent, reserve(to, from, request.time, sectors)) : sent;
    const u32 token = crossings_.add({from, request.token, answered - request.time + 2 * latency_});
    request.line = static_cast<LineNumber>(line % kWindowLines);
    request.landing_delay = writes ? static_cast<u32>(sent - request.time + latency_) : 0;
    memory_of_(to).accept(request, token);
    ++nodes_[to].unanswered;
  }
  leaving_.clear();
}

DeviceSet Fabric::asked() const {
  DeviceSet devices = 0;
  for (u32 device = 0; device < nodes_.size(); ++device) devices |= nodes_[device].unanswered != 0 ? 1U << device : 0;
  return devices;
}

void Fabric::deliver_replies() {
  for (const u32 device : Bits{asked()}) {
    std::vector<Reply>& replies = memory_of_(device).replies_to_peers;
    for (const Reply& reply : replies) {
      const Crossing crossing = crossings_.take(reply.token);
      memory_of_(crossing.from).post({reply.time + crossing.delay, crossing.token, ServedBy::peer, reply.kind});
    }
    nodes_[device].unanswered -= replies.size();
    replies.clear();
  }
}

}  // namespace warpsim
