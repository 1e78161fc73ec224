// What a simulated GPU says about itself. `device` is its number in the machine, whatever a process calls it.
#pragma once

#include <optional>
#include <vector>

#include "sim/config/config.h"

namespace warpsim::cuda {

constexpr int kDriverVersion = 13000;
constexpr u32 kPitchAlignment = 512;
constexpr u32 kTexturePitchAlignment = 32;

// By a cudaDeviceAttr or a CUdevice_attribute, which have the same numbers. Nothing if there is no such attribute.
std::optional<int> device_attribute(const Config& config, int attribute, u32 device = 0);

// Fills in a cudaDeviceProp as that major version of the runtime lays it out.
void write_device_properties(const Config& config, u32 device, int runtime_major, void* properties);

// Sixteen bytes.
std::string device_uuid(const Config& config, u32 device);
// As "GPU-" and five groups of hexadecimal digits.
std::string device_uuid_text(const Config& config, u32 device);

// The GPUs that a value of CUDA_VISIBLE_DEVICES lists, by their numbers or by the starts of their UUIDs. CUDA reads the
// list only up to the first entry that names no GPU, and finds none in a list that names one twice.
std::vector<u32> listed_devices(const Config& config, const std::string& list);

}  // namespace warpsim::cuda
