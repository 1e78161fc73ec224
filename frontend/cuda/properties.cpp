#include "frontend/cuda/properties.h"

#include <driver_types.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace warpsim::cuda {

namespace {

constexpr u64 kIntMax = 0x7fffffff;
constexpr int kCooperativeMultiDeviceLaunch = 96;
constexpr int kVirtualMemorySupported = 102;
constexpr int kCompressionSupported = 107;
constexpr int kTensorMapAccessSupported = 127;

// How an attribute appears in cudaDeviceProp: as an int, as a size_t, or as an int that CUDA 13 removed.
enum class Field : u8 { integer, size, before_13 };

struct Attribute {
  int id;
  u64 value;
  Field field = Field::integer;
};

u64 kilohertz(double megahertz) { return static_cast<u64>(std::llround(megahertz * 1000)); }

// In the order of cudaDeviceProp's fields, after totalGlobalMem. The limits of textures are an H100's.
std::vector<Attribute> attributes_of(const Config& c, u32 device) {
  const auto since = [&c](u32 capability) { return u64{c.compute_capability >= capability ? 1U : 0U}; };
  const u64 fp64_ratio = c.timing_of(OpClass::fp64).interval / std::max(1U, c.timing_of(OpClass::fp32).interval);
  return {
      {cudaDevAttrMaxSharedMemoryPerBlock, c.shared.default_max_per_block.count, Field::size},
      {cudaDevAttrMaxRegistersPerBlock, c.sm.registers},
      {cudaDevAttrWarpSize, kWarpSize},
      {cudaDevAttrMaxPitch, kIntMax, Field::size},
      {cudaDevAttrMaxThreadsPerBlock, c.sm.max_threads_per_block},
      {cudaDevAttrMaxBlockDimX, c.sm.max_threads_per_block},
      {cudaDevAttrMaxBlockDimY, c.sm.max_threads_per_block},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, kIntMax},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrClockRate, kilohertz(c.sm.clock_mhz), Field::before_13},
      {cudaDevAttrTotalConstantMemory, 65536, Field::size},
      {cudaDevAttrComputeCapabilityMajor, c.compute_capability / 10},
      {cudaDevAttrComputeCapabilityMinor, c.compute_capability % 10},
      {cudaDevAttrTextureAlignment, kPitchAlignment, Field::size},
      {cudaDevAttrTexturePitchAlignment, kTexturePitchAlignment, Field::size},
      {cudaDevAttrGpuOverlap, 1, Field::before_13},
      {cudaDevAttrMultiProcessorCount, c.layout.sm_count()},
      {cudaDevAttrKernelExecTimeout, 0, Field::before_13},
      {cudaDevAttrIntegrated, 0},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrComputeMode, 0, Field::before_13},
      {cudaDevAttrMaxTexture1DWidth, 131072},
      {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
      {cudaDevAttrMaxTexture1DLinearWidth, 268435456, Field::before_13},
      {cudaDevAttrMaxTexture2DWidth, 131072},
      {cudaDevAttrMaxTexture2DHeight, 65536},
      {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
      {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
      {cudaDevAttrMaxTexture2DLinearWidth, 131072},
      {cudaDevAttrMaxTexture2DLinearHeight, 65000},
      {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
      {cudaDevAttrMaxTexture2DGatherWidth, 32768},
      {cudaDevAttrMaxTexture2DGatherHeight, 32768},
      {cudaDevAttrMaxTexture3DWidth, 16384},
      {cudaDevAttrMaxTexture3DHeight, 16384},
      {cudaDevAttrMaxTexture3DDepth, 16384},
      {cudaDevAttrMaxTexture3DWidthAlt, 8192},
      {cudaDevAttrMaxTexture3DHeightAlt, 8192},
      {cudaDevAttrMaxTexture3DDepthAlt, 32768},
      {cudaDevAttrMaxTextureCubemapWidth, 32768},
      {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
      {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
      {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
      {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
      {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
      {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
      {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
      {cudaDevAttrMaxSurface1DWidth, 32768},
      {cudaDevAttrMaxSurface2DWidth, 131072},
      {cudaDevAttrMaxSurface2DHeight, 65536},
      {cudaDevAttrMaxSurface3DWidth, 16384},
      {cudaDevAttrMaxSurface3DHeight, 16384},
      {cudaDevAttrMaxSurface3DDepth, 16384},
      {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
      {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
      {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
      {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
      {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
      {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
      {cudaDevAttrSurfaceAlignment, kPitchAlignment, Field::size},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrEccEnabled, 0},
      {cudaDevAttrPciBusId, device + 1},
      {cudaDevAttrPciDeviceId, 0},
      {cudaDevAttrPciDomainId, 0},
      {cudaDevAttrTccDriver, 0},
      {cudaDevAttrAsyncEngineCount, c.host.copy_engines},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrMemoryClockRate, kilohertz(c.dram.clock_mhz * c.dram.transfers_per_clock / 2), Field::before_13},
      {cudaDevAttrGlobalMemoryBusWidth, c.dram.channels * c.dram.channel_bits},
      {cudaDevAttrL2CacheSize, c.l2.size.count},
      {cudaDevAttrMaxPersistingL2CacheSize, since(80) * c.l2.size.count * 5 / 8},
      {cudaDevAttrMaxThreadsPerMultiProcessor, c.sm.max_threads},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, u64{std::ranges::max(c.shared.carve_outs)} * 1024, Field::size},
      {cudaDevAttrMaxRegistersPerMultiprocessor, c.sm.registers},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrIsMultiGpuBoard, 0},
      {cudaDevAttrMultiGpuBoardGroupID, device},
      {cudaDevAttrHostNativeAtomicSupported, 0},
      {cudaDevAttrSingleToDoublePrecisionPerfRatio, fp64_ratio, Field::before_13},
      {cudaDevAttrPageableMemoryAccess, 0},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {kCooperativeMultiDeviceLaunch, 0, Field::before_13},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, c.shared.max_per_block.count, Field::size},
      {cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0},
      {cudaDevAttrDirectManagedMemAccessFromHost, 0},
      {cudaDevAttrMaxBlocksPerMultiprocessor, c.sm.max_blocks},
      {cudaDevAttrMaxAccessPolicyWindowSize, since(80) << 27U},
      {cudaDevAttrReservedSharedMemoryPerBlock, c.shared.reserved_per_block.count, Field::size},
      {cudaDevAttrHostRegisterSupported, 1},
      {cudaDevAttrSparseCudaArraySupported, 0},
      {cudaDevAttrHostRegisterReadOnlySupported, 1},
      {cudaDevAttrTimelineSemaphoreInteropSupported, 0},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrGPUDirectRDMASupported, 0},
      {cudaDevAttrGPUDirectRDMAFlushWritesOptions, 0},
      {cudaDevAttrGPUDirectRDMAWritesOrdering, 0},
      {cudaDevAttrMemoryPoolSupportedHandleTypes, 0},
      {cudaDevAttrDeferredMappingCudaArraySupported, 0},
      {cudaDevAttrIpcEventSupport, 1},
      {cudaDevAttrClusterLaunch, since(90)},
  };
}

}  // namespace

std::optional<int> device_attribute(const Config& config, int attribute, u32 device) {
  for (const Attribute& known : attributes_of(config, device)) {
    if (known.id == attribute) return static_cast<int>(std::min(known.value, kIntMax));
  }
  if (attribute == kVirtualMemorySupported) return 1;
  if (attribute == kCompressionSupported) return config.compute_capability >= 80 ? 1 : 0;
  if (attribute == kTensorMapAccessSupported) return config.compute_capability >= 90 ? 1 : 0;
  // The others name features that this GPU lacks.
  return attribute > 0 && attribute < cudaDevAttrMax ? std::optional(0) : std::nullopt;
}

std::string device_uuid(const Config& config, u32 device) {
  std::string uuid = "warpsim-" + config.name;
  uuid[0] = static_cast<char>(uuid[0] + device);  // so that a short start tells them apart
  uuid.resize(sizeof(cudaUUID_t));
  return uuid;
}

std::string device_uuid_text(const Config& config, u32 device) {
  std::string uuid = "GPU";
  for (size_t i = 0; const char byte : device_uuid(config, device)) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    uuid += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<u8>(byte));
    ++i;
  }
  return uuid;
}

std::vector<u32> listed_devices(const Config& config, const std::string& list) {
  std::vector<u32> devices;
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    char* end = nullptr;
    const long number = std::strtol(entry.c_str(), &end, 10);
    std::vector<u32> named;
    for (u32 device = 0; device < config.devices; ++device) {
      if (entry.starts_with("GPU-") ? device_uuid_text(config, device).starts_with(entry)
                                    : end != entry.c_str() && number == device)
        named.push_back(device);
    }
    if (named.size() != 1) break;
    if (std::ranges::count(devices, named[0]) != 0) return {};
    devices.push_back(named[0]);
  }
  return devices;
}

void write_device_properties(const Config& config, u32 device, int runtime_major, void* properties) {
  constexpr size_t kBytesIn12 = 1032;
  constexpr size_t kBytesIn13 = 1008;
  auto* const bytes = static_cast<char*>(properties);
  std::memset(bytes, 0, runtime_major < 13 ? kBytesIn12 : kBytesIn13);
  config.device.copy(bytes, sizeof(cudaDeviceProp::name) - 1);
  device_uuid(config, device).copy(bytes + offsetof(cudaDeviceProp, uuid), sizeof(cudaUUID_t));

  size_t offset = offsetof(cudaDeviceProp, totalGlobalMem);
  const auto append = [&](auto value) {
    offset = round_up(offset, sizeof value);
    std::memcpy(bytes + offset, &value, sizeof value);
    offset += sizeof value;
  };
  append(config.dram.size.count);
  for (const Attribute& attribute : attributes_of(config, device)) {
    if (attribute.field == Field::size) {
      append(attribute.value);
    } else if (attribute.field == Field::integer || runtime_major < 13) {
      append(static_cast<int>(std::min(attribute.value, kIntMax)));
    }
  }
}

}  // namespace warpsim::cuda
