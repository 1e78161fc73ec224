// Initialisation, the device, and finding functions.
#include <fmt/core.h>

#include <cstdio>

#include "frontend/cuda/driver/adapt.h"
#include "frontend/cuda/errors.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

CUresult describe(const char* text, const char** out) {
  offer(out, text);
  return text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// Only NVIDIA's own code asks for the driver's private tables: a real runtime, alone or inside a library.
std::string why_unsupported(const void* code) {
  const std::string caller = binary_holding(code);
  for (const char* prefix : {"libcu", "libnccl", "libnpp", "libnv"}) {
    if (caller.starts_with(prefix)) return closed_library_message(caller);
  }
  return static_runtime_error(path_of_binary_holding(code)).what();
}

// The run-time compilers ask too, but they do their work without an answer.
bool needs_no_answer(const std::string& caller) {
  return caller.starts_with("libnvrtc") || caller.starts_with("libnvJitLink") || caller.starts_with("libnvvm");
}

}  // namespace

// The headers of any one toolkit declare only some of these revisions.
#undef cuGetProcAddress
#undef cuDeviceGetUuid

extern "C" {

CUresult cuInit(unsigned flags) {
  return flags == 0 ? result(with_context([](Context& c) { c.initialise(); })) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDriverGetVersion(int* version) { return result(cudaDriverGetVersion(version)); }
CUresult cuGetErrorName(CUresult code, const char** name) { return describe(driver_error_name(code), name); }
CUresult cuGetErrorString(CUresult code, const char** text) {
  return describe(error_meaning(code) != nullptr ? error_meaning(code) : driver_error_name(code), text);
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  return result(find_driver_function(name, function, version, flags, as<cudaDriverEntryPointQueryResult*>(status)));
}
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult code = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return code == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : code;
}

CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  offer(table, nullptr);
  const void* const asker = __builtin_return_address(0);
  if (needs_no_answer(binary_holding(asker))) return CUDA_ERROR_NOT_SUPPORTED;
  const std::string message = why_unsupported(asker);
  return result(with_context([&](Context& c) {
    c.session().say_once(message);
    c.session().note_bad_input();
    throw Failure{cudaErrorNotSupported};
  }));
}

CUresult cuDeviceGetCount(int* count) { return result(cudaGetDeviceCount(count)); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return drive([&](Context& c) {
    c.device_at(ordinal);
    at(device) = ordinal;
  });
}
CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return drive([&](Context& c) {
    c.device_at(device);
    require(name != nullptr && length > 0);
    std::snprintf(name, length, "%s", c.config().device.c_str());
  });
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return drive(
      [&](Context& c) { device_uuid(c.config(), c.device_at(device)).copy(at(uuid).bytes, sizeof uuid->bytes); });
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return drive([&](Context& c) {
    c.device_at(device);
    at(bytes) = c.config().dram.size.count;
  });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return result(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device));
}
CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  const CUresult code = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  return code != CUDA_SUCCESS ? code
                              : cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}
CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  return result(cudaDeviceGetPCIBusId(id, length, device));
}
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* id) { return result(cudaDeviceGetByPCIBusId(device, id)); }

}  // extern "C"
