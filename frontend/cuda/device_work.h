// Work that the device queues by itself: the bodies of conditional nodes, and what kernels launch.
#pragma once

#include "frontend/cuda/graph.h"
#include "sim/host/driver.h"

namespace warpsim::cuda {

// For a Sequel that only lets time pass.
inline Fence passed_at(double ns) { return std::make_shared<Semaphore>(Semaphore{ns}); }

class DeviceWork {
 public:
  // `admit` is as for Streams. Both must outlive this.
  DeviceWork(Driver& driver, const std::function<void(Work&)>& admit) : driver_(driver), admit_(admit) {}
  DeviceWork(const DeviceWork&) = delete;
  DeviceWork& operator=(const DeviceWork&) = delete;
  ~DeviceWork();

  Driver& driver() const { return driver_; }

  // Readies the work of an operation that the host is queueing, and returns what follows it on the device, if anything.
  // `label` is the stream that all of it is reported in.
  Sequel attach(const Operation& operation, Work& work, u32 label);
  // The same for the device, which also queues it. `then` is called once all that has ended.
  Fence spawn(const Operation& operation, u32 label, std::vector<Fence> waits, SpawnTime time,
              std::function<void(double now_ns)> then = {});

  // The rest is what the grids' runtimes share.

  // Memory that is lent to a kernel, for its child's parameters.
  u64 take_buffer(u64 bytes);
  void return_buffer(u64 address);
  // The address of a copy that kernels can read.
  u64 address_of_text(const std::string& text);

  WeakHandles<Condition> conditions;
  u64 pending_launches = 0;
  double next_launch_ns = 0;  // one unit takes all the launches of the device's threads, in turn

 private:
  Sequel sequel_of(const Operation& operation, Work& work, u32 label);
  Fence spawn_graph(const Graph& graph, u32 label, double start_ns);

  Driver& driver_;
  const std::function<void(Work&)>& admit_;
  std::vector<u64> buffers_;
  std::multimap<u64, u64> spare_buffers_;  // by size
  std::map<std::string, u64> texts_;
};

}  // namespace warpsim::cuda
