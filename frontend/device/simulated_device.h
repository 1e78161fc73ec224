#pragma once

#include <memory>

#include "frontend/device/timed_device.h"
#include "sim/config/config.h"
#include "sim/host/launch_sink.h"
#include "sim/options.h"

namespace warpsim {

class Driver;

// Every call goes through the driver model of sim/host.
class SimulatedDevice : public TimedDevice {
 public:
  // Keeps the kernels of a stream that has not yet been used to these SMs, as MPS does. A count of 0 means all.
  virtual void confine_stream(u32 stream, u32 first_sm, u32 sm_count) = 0;
  // From now on, launches cost the host and the GPU what the nodes of a graph do.
  virtual void launch_as_graph() = 0;
  virtual Driver& driver() = 0;
};

DeviceProperties properties_of(const Config& config);

// Results go to the sinks. `adjust` may change each launch before it is submitted.
std::unique_ptr<SimulatedDevice> make_simulated_device(const Config& config, const SimOptions& options,
                                                       LaunchSinks sinks = {},
                                                       std::function<void(Launch&)> adjust = {});

}  // namespace warpsim
