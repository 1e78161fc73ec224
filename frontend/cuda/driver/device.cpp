// Initialisation, the device, contexts, and finding functions.
#include <fmt/core.h>

#include <cstdio>

#include "frontend/cuda/api/errors.h"
#include "frontend/cuda/driver/adapt.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// Contexts are only names: all share the simulated GPU's memory and streams.
struct ContextName {};

Handles<ContextName>& created_contexts() {
  static auto* const contexts = new Handles<ContextName>;
  return *contexts;
}

std::vector<CUcontext>& context_stack() {
  thread_local auto* const stack = new std::vector<CUcontext>;
  return *stack;
}

void require_context(CUcontext context) {
  require(context == primary_context() || created_contexts().contains(context), cudaErrorDeviceUninitialized);
}

CUresult create_context(CUcontext* context, CUdevice device) {
  return drive([&](Context&) {
    check(cudaSetDevice(device));
    created_contexts().add(context);
    context_stack().push_back(*context);
  });
}

CUresult describe(const char* text, const char** out) {
  offer(out, text);
  return text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// Only NVIDIA's own code asks for the driver's private tables: a real runtime, alone or inside a library.
std::string why_unsupported(const std::string& caller) {
  if (caller.starts_with("libcudart.so")) {
    return fmt::format("error: the program loaded NVIDIA's own {} by its path; preload the one in warpsim's lib folder",
                       caller);
  }
  for (const char* prefix : {"libcu", "libnccl", "libnpp", "libnv"}) {
    if (caller.starts_with(prefix)) return closed_library_message(caller);
  }
  return fmt::format(
      "error: {} has the CUDA runtime linked statically; rebuild it with `nvcc -cudart shared` "
      "(in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
      caller);
}

}  // namespace

CUcontext warpsim::cuda::primary_context() {
  static ContextName primary;
  return as<CUcontext>(&primary);
}

// The headers of any one toolkit declare only some of these revisions.
#undef cuCtxCreate
#undef cuGetProcAddress
#undef cuDeviceGetUuid

extern "C" {

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }
CUresult cuDriverGetVersion(int* version) { return result(cudaDriverGetVersion(version)); }
CUresult cuGetErrorName(CUresult code, const char** name) { return describe(driver_error_name(code), name); }
CUresult cuGetErrorString(CUresult code, const char** text) {
  return describe(error_meaning(code) != nullptr ? error_meaning(code) : driver_error_name(code), text);
}

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = find_driver_function(name, version, flags);
  offer(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}
CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult code = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return code == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : code;
}

CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  offer(table, nullptr);
  const std::string message = why_unsupported(binary_holding(__builtin_return_address(0)));
  return drive([&](Context& c) {
    c.session().say_once(message);
    c.session().note_bad_input();
    throw Failure{cudaErrorNotSupported};
  });
}

CUresult cuDeviceGetCount(int* count) { return result(cudaGetDeviceCount(count)); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal == 0 ? result(cudaGetDevice(device)) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return drive([&](Context& c) {
    require_device(device);
    require(name != nullptr && length > 0);
    std::snprintf(name, length, "%s", c.config().device.c_str());
  });
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return drive([&](Context& c) {
    require_device(device);
    device_uuid(c.config()).copy(at(uuid).bytes, sizeof uuid->bytes);
  });
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return drive([&](Context& c) {
    require_device(device);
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
CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return result(cudaDeviceCanAccessPeer(can, device, peer));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return drive([&](Context&) {
    check(cudaSetDevice(device));
    at(context) = primary_context();
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE; }
CUresult cuDevicePrimaryCtxReset(CUdevice /*device*/) { return result(cudaDeviceReset()); }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice /*device*/, unsigned flags) { return result(cudaSetDeviceFlags(flags)); }
CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* flags, int* active) {
  return drive([&](Context& c) {
    offer(flags, c.device_flags);
    offer(active, c.is_active());
  });
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  return create_context(context, device);
}
CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* /*affinity*/, int /*count*/, unsigned /*flags*/,
                        CUdevice device) {
  return create_context(context, device);
}
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned /*flags*/, CUdevice device) {
  return create_context(context, device);
}
CUresult cuCtxDestroy(CUcontext context) {
  return drive([&](Context&) {
    require_context(context);
    created_contexts().remove(context);
    std::erase(context_stack(), context);
  });
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return drive([&](Context&) {
    require_context(context);
    context_stack().push_back(context);
  });
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack().empty()) return CUDA_ERROR_INVALID_CONTEXT;
  offer(context, context_stack().back());
  context_stack().pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  cuCtxPopCurrent(nullptr);
  return context == nullptr ? CUDA_SUCCESS : cuCtxPushCurrent(context);
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return drive([&](Context& c) {
    CUcontext implied = c.is_active() ? primary_context() : nullptr;
    at(context) = context_stack().empty() ? implied : context_stack().back();
  });
}
CUresult cuCtxGetDevice(CUdevice* device) { return result(cudaGetDevice(device)); }
CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext /*context*/) { return cuCtxGetDevice(device); }
CUresult cuCtxSynchronize() { return result(cudaDeviceSynchronize()); }
CUresult cuCtxSynchronize_v2(CUcontext /*context*/) { return cuCtxSynchronize(); }
CUresult cuCtxGetFlags(unsigned* flags) { return result(cudaGetDeviceFlags(flags)); }
CUresult cuCtxGetApiVersion(CUcontext /*context*/, unsigned* version) {
  return drive([&](Context&) { at(version) = 3020; });
}
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return result(cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value));
}
CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return result(cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)));
}
CUresult cuCtxSetCacheConfig(CUfunc_cache /*preference*/) { return result(accept_hint()); }
CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return result(cudaDeviceGetStreamPriorityRange(least, greatest));
}
CUresult cuProfilerStart() { return result(accept_hint()); }
CUresult cuProfilerStop() { return result(accept_hint()); }

}  // extern "C"
