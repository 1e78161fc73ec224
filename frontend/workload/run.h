// A workload on a device, simulated or real.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "frontend/workload/workload.h"
#include "sim/pages.h"

namespace warpsim {

// The device and the workload must outlive it. Errors point at the buffer or the launch in the workload's file.
class WorkloadRun {
 public:
  // Loads the modules, and allocates and fills the buffers, on `jobs` host threads.
  WorkloadRun(const Workload& workload, Device& device, u32 jobs = 1);

  // Launches everything and waits for it. Throws KernelFault.
  void launch();
  // What launch() would ask of the device, in order.
  void for_each_request(const std::function<void(const LaunchRequest&)>& take) const;

  // Copies a buffer to the host. The bytes last until the next call.
  std::span<const u8> read(u32 buffer);

  // Frees the buffers, for a device that will run something else.
  void release();

 private:
  void initialise(const Buffer& buffer, u64 address, u32 jobs);
  std::span<u8> host_side(u64 address, u64 bytes);
  std::vector<u8> resolve(const Argument& argument) const;

  const Workload& workload_;
  Device& device_;
  std::vector<ModuleHandle> modules_;
  std::vector<u64> addresses_;  // beside Workload::buffers
  Pages staging_;
  u64 staging_bytes_ = 0;
};

}  // namespace warpsim
