// What the driver and the GPU did, in simulated time: the raw material of a report.
#pragma once

#include <string>
#include <vector>

#include "sim/gpu/launch_result.h"

namespace warpsim {

struct LaunchActivity {
  LaunchResult result;
  u32 stream = 0;
  double start_ns = 0;
  double end_ns = 0;
};

enum class Direction : u8 { host_to_device, device_to_host, device_to_device, host_to_host, memset };

struct TransferActivity {
  Direction direction = Direction::host_to_device;
  u64 bytes = 0;
  u32 stream = 0;
  double start_ns = 0;
  double end_ns = 0;
};

struct Activity {
  std::vector<LaunchActivity> launches;  // in the order of their ids
  std::vector<TransferActivity> transfers;
  double total_ns = 0;
};

}  // namespace warpsim
