// Where results go. The driver keeps none: each launch, transfer and host event is handed on as it ends.
#pragma once

#include <vector>

#include "sim/exec/bug.h"
#include "sim/host/activity.h"

namespace warpsim {

struct Copy;

class LaunchSink {
 public:
  virtual ~LaunchSink() = default;

  // Its turn in its stream has come, and memory is as it will find it.
  virtual void on_launch_start(const Launch& /*launch*/) {}
  // Launches that overlap may end out of the order of their ids. One that faults ends too.
  virtual void on_launch_end(const LaunchActivity& /*launch*/) {}
  // Its bytes have just been moved, though it has yet to take its time.
  virtual void on_copy(const Copy& /*copy*/) {}
  virtual void on_transfer(const TransferActivity& /*transfer*/) {}
  virtual void on_host_event(const HostEvent& /*event*/) {}
  virtual void on_bug(const Bug& /*bug*/) {}
  // Now and then: nothing that is still to come starts before `ns`.
  virtual void on_settled(double /*ns*/) {}
};

// They must outlive whatever they are given to.
using LaunchSinks = std::vector<LaunchSink*>;

}  // namespace warpsim
