// `run --sustained`: a workload's launches repeated back to back, as a graph would repeat them.
#pragma once

#include <functional>

#include "frontend/device/simulated_device.h"
#include "sim/power/cost.h"

namespace warpsim {

// It must be among the device's sinks from the start. The first repetition, which gives the outputs, is the caller's.
class Repeater final : public LaunchSink {
 public:
  struct Times {
    double period_ns = 0;  // from one repetition to the next
    double total_ns = 0;   // of the host, for the last
  };

  // The config must outlive it.
  explicit Repeater(const Config& config) : config_(config) {}

  // Calls `launch_all` until the caches are warm and the clock is known. Only the last repetition reaches `sinks` and
  // the observers and series of `watched`, with ids and times that start from 0. Throws KernelFault.
  Times repeat(SimulatedDevice& device, const std::function<void()>& launch_all, const SimOptions& watched,
               LaunchSinks sinks);

  void on_launch_end(const LaunchActivity& launch) override;
  void on_host_event(const HostEvent& event) override;
  void on_transfer(const TransferActivity& transfer) override;

 private:
  void start_over(SimulatedDevice& device, const SimOptions& watched, double pace);
  double period_ns() const;

  const Config& config_;
  LaunchSinks sinks_;
  double origin_ns_ = 0;
  // Of the latest repetition.
  std::vector<LaunchCost> costs_;
  double first_start_ns_ = 0;
  double last_end_ns_ = 0;
};

}  // namespace warpsim
