// The device, its limits, and errors.
#include <cuda_profiler_api.h>

#include <cstdio>
#include <cstring>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/api/errors.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

constexpr const char* kBusId = "0000:01:00.0";
constexpr int kGreatestPriority = -5;

u64 default_limit(cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize: return Launch{}.stack_bytes;
    case cudaLimitMallocHeapSize: return Launch{}.heap_bytes;
    case cudaLimitPrintfFifoSize: return 8'650'752;
    case cudaLimitDevRuntimePendingLaunchCount: return 2048;
    case cudaLimitMaxL2FetchGranularity: return 64;
    case cudaLimitPersistingL2CacheSize: return 0;
    default: throw Failure{cudaErrorUnsupportedLimit};
  }
}

}  // namespace

cudaError_t warpsim::cuda::get_device_properties(void* properties, int device, int runtime_major) {
  return call([&](Context& c) {
    require(properties != nullptr);
    require_device(device);
    write_device_properties(c.config(), runtime_major, properties);
  });
}

cudaError_t cudaPeekAtLastError() {
  // A kernel's fault is sticky.
  const cudaError_t fault = with_context([](Context& c) {
    if (c.is_active()) c.driver();
  });
  return fault != cudaSuccess ? fault : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t code = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return code;
}

const char* cudaGetErrorName(cudaError_t error) {
  const char* name = runtime_error_name(error);
  return name != nullptr ? name : "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  const char* meaning = error_meaning(error);
  return meaning != nullptr ? meaning : cudaGetErrorName(error);
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&](Context&) { at(version) = kDriverVersion; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&](Context&) { at(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&](Context&) { at(device) = 0; });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) { return cudaGetDevice(device); }

cudaError_t cudaSetDevice(int device) {
  return call([&](Context& c) {
    require_device(device);
    c.driver();
  });
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) { return cudaSetDevice(device); }

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return call([&](Context&) {
    for (int i = 0; i < count; ++i) require_device((&at(devices))[i]);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& c) { c.device_flags = flags; });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& c) { at(flags) = c.device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call([&](Context& c) {
    require_device(device);
    const std::optional<int> known = device_attribute(c.config(), attribute);
    require(known.has_value());
    at(value) = *known;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return call([&](Context&) {
    require_device(device);
    require(id != nullptr && length > 0);
    std::snprintf(id, length, "%s", kBusId);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return call([&](Context&) {
    require(std::string_view(kBusId).ends_with(&at(id)), cudaErrorInvalidDevice);
    at(device) = 0;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call([&](Context&) {
    require_device(device);
    require_device(peer);
    at(can) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return noted(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) { return noted(cudaErrorPeerAccessNotEnabled); }

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& c) {
    c.streams().uncaptured(cudaStreamLegacy);
    c.driver().synchronize();
  });
}

cudaError_t cudaDeviceReset() {
  last_error = cudaSuccess;
  return call([](Context& c) { c.reset(); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Context& c) {
    constexpr u64 kLargestStack = 512U << 10U;
    default_limit(limit);
    require(limit != cudaLimitStackSize || value <= kLargestStack);
    c.state().limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& c) {
    const auto& limits = c.state().limits;
    at(value) = limits.contains(limit) ? limits.at(limit) : default_limit(limit);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  offer(least, 0);
  offer(greatest, kGreatestPriority);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&](Context&) { at(preference) = cudaFuncCachePreferNone; });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return call([&](Context&) { at(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) { return accept_hint(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) { return accept_hint(); }
cudaError_t cudaCtxResetPersistingL2Cache() { return accept_hint(); }
cudaError_t cudaProfilerStart() { return accept_hint(); }
cudaError_t cudaProfilerStop() { return accept_hint(); }
