// What the simulated GPU says about itself.
#pragma once

#include <optional>

#include "sim/config/config.h"

namespace warpsim::cuda {

constexpr int kDriverVersion = 13000;
constexpr u32 kPitchAlignment = 512;
constexpr u32 kTexturePitchAlignment = 32;

// By a cudaDeviceAttr or a CUdevice_attribute, which have the same numbers. Nothing if there is no such attribute.
std::optional<int> device_attribute(const Config& config, int attribute);

// Fills in a cudaDeviceProp as that major version of the runtime lays it out.
void write_device_properties(const Config& config, int runtime_major, void* properties);

// Sixteen bytes.
std::string device_uuid(const Config& config);
// As "GPU-" and five groups of hexadecimal digits.
std::string device_uuid_text(const Config& config);

// Whether a value of CUDA_VISIBLE_DEVICES starts with this GPU, by its number or by the start of its UUID. CUDA reads
// the list only up to the first entry that names no GPU.
bool is_listed_first(const Config& config, std::string_view devices);

}  // namespace warpsim::cuda
