// The links between GPUs, as kernels' loads, stores and atomics find them. Each GPU has a port out and a port in, and
// the switch between them never blocks. A remote line is cached in L1, and in the L2 of the GPU that has it.
#pragma once

#include <functional>

#include "sim/exec/address_space.h"
#include "sim/memory/memory_system.h"

namespace warpsim {

class Fabric {
 public:
  // `memory_of` gives a GPU's memory system, which it makes if need be.
  Fabric(const Config& config, u32 devices, std::function<MemorySystem&(u32 device)> memory_of);

  // The steps of an epoch. The first is for each GPU that has sent requests, and the second for all of them at once.
  void take_requests(u32 device, MemorySystem& memory);
  void deliver_requests();
  // The GPUs whose memory systems have to run, whether or not they are busy themselves.
  DeviceSet asked() const;
  // After those have run.
  void deliver_replies();

 private:
  struct Node {
    Port out, in;
    size_t unanswered = 0;
  };
  struct Leaving {
    Request request;
    u32 from;
  };
  struct Crossing {
    u32 from;
    u32 token;    // the sender's
    Cycle delay;  // there and back, with its waits for the ports
  };

  // When a packet with so many sectors starts on its way.
  Cycle reserve(u32 from, u32 to, Cycle time, u32 sectors);

  std::function<MemorySystem&(u32)> memory_of_;
  Cycle latency_;
  std::array<FineCycles, kSectorsPerLine + 1> packet_times_;  // by its sectors
  std::vector<Node> nodes_;
  std::vector<Leaving> leaving_;
  Pool<Crossing> crossings_;
};

}  // namespace warpsim
