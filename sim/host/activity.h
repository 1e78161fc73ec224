// What the driver and the GPU do, in simulated time: the raw material of a report.
#pragma once

#include <string_view>

#include "sim/gpu/launch_result.h"

namespace warpsim {

struct LaunchActivity {
  LaunchResult result;
  u32 stream = 0;
  double start_ns = 0;
  double end_ns = 0;
};

enum class Direction : u8 { host_to_device, device_to_host, device_to_device, host_to_host, memset };

// How the bytes travelled. A migration moves managed memory. The last two go between GPUs.
enum class TransferRoute : u8 { mmio, pinned, pageable, on_device, on_host, migration, peer, through_host };

struct TransferActivity {
  Direction direction = Direction::host_to_device;
  u64 bytes = 0;
  u32 stream = 0;
  double start_ns = 0;
  double end_ns = 0;
  TransferRoute route = TransferRoute::pinned;
  u32 device = 0;     // between two, the one that sends
  u32 to_device = 0;  // the same, unless it is between two
};

// A step on the way from a call to the GPU, for a timeline.
struct HostEvent {
  enum class Kind : u8 {
    // Calls, which follow one another on the host.
    context,
    jit,
    allocation,
    submit,
    wait,
    // What they set off.
    doorbell,  // an MMIO write, on its way
    fetch,     // the front end reads a packet by DMA
    packet,    // from the packet's turn in its stream to its completion
  };
  Kind kind = Kind::submit;
  std::string_view name;  // a literal: "launch"
  u32 stream = 0;
  double start_ns = 0;
  double end_ns = 0;
  u32 device = 0;  // of what a call sets off
};

}  // namespace warpsim
