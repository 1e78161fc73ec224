// CUDA's device runtime: the calls that a kernel can make, and the streams and events that its grid has.
#pragma once

#include <map>

#include "frontend/cuda/device_work.h"
#include "frontend/cuda/driver_context.h"

namespace warpsim::cuda {

enum class RuntimeUse : u8 { none, without_kernels, with_kernels };

// Whether the kernel calls the runtime, and whether with another kernel's address. Throws Unsupported for a call that
// is not there.
RuntimeUse runtime_use_of(const Program& program);

// What a kernel and its descendants can see of the host's side, as it was when the host launched it.
struct RuntimeView {
  struct Kernel {
    Launch launch;  // with no shape or parameters
    cudaFuncAttributes attributes{};
    bool calls_runtime = false;
  };

  DriverContext::Settings settings;
  int ordinal = 0;  // of its GPU
  int visible_devices = 1;
  std::map<u64, Kernel> kernels;  // by their addresses on the device
};

// Gives the launch a runtime of its own. The sequel waits for its children, and then makes its tail launches.
Sequel attach_runtime(Launch& launch, const Operation& operation, DeviceWork& device, u32 label);

}  // namespace warpsim::cuda
