#pragma once

#include <memory>

#include "frontend/device/timed_device.h"
#include "sim/config/config.h"
#include "sim/host/activity.h"
#include "sim/options.h"

namespace warpsim {

// Every call goes through the driver model of sim/host.
class SimulatedDevice : public TimedDevice {
 public:
  // Everything that has finished so far, a launch that faulted included.
  virtual const Activity& activity() const = 0;
  // Keeps the kernels of a stream that has not yet been used to these SMs, as MPS does. A count of 0 means all.
  virtual void confine_stream(u32 stream, u32 first_sm, u32 sm_count) = 0;
};

DeviceProperties properties_of(const Config& config);

// `adjust` may change each launch before it is submitted.
std::unique_ptr<SimulatedDevice> make_simulated_device(const Config& config, const SimOptions& options,
                                                       std::function<void(Launch&)> adjust = {});

}  // namespace warpsim
