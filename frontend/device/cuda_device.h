// A real GPU, through the CUDA driver.
#pragma once

#include <memory>

#include "frontend/device/timed_device.h"

namespace warpsim {

// Throws InputError if there is no such card. warpsim's own drop-in libcuda does not count as one.
std::unique_ptr<TimedDevice> open_real_device(u32 ordinal);

// The same calls, to whatever library this is.
std::unique_ptr<TimedDevice> open_cuda_device(const std::string& library, u32 ordinal);

}  // namespace warpsim
