// The device, its limits, and errors.
#include <cuda_profiler_api.h>

#include <algorithm>
#include <cstdio>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/errors.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

constexpr const char* kBusId = "0000:01:00.0";

// The sizes are rounded as the card rounds them.
void set_limit(const Config& config, DriverContext::Settings& settings, cudaLimit limit, u64 value) {
  constexpr u64 kLargestStack = 512U << 10U;
  constexpr u64 kSmallestHeap = 4U << 20U;
  constexpr u64 kLargestFetch = 128;
  switch (limit) {
    case cudaLimitStackSize:
      require(value <= kLargestStack);
      settings.stack_bytes = static_cast<u32>(round_up(value, 16));
      break;
    case cudaLimitMallocHeapSize:
      require(!settings.heap_is_used);
      settings.heap_bytes =
          round_up(std::clamp(value, kSmallestHeap, std::max(kSmallestHeap, config.dram.size.count)), 64U << 10U);
      break;
    case cudaLimitPrintfFifoSize:
      require(!settings.printf_is_used);
      settings.printf_bytes = value;
      break;
    case cudaLimitDevRuntimePendingLaunchCount: settings.pending_launches = value; break;
    case cudaLimitMaxL2FetchGranularity:
      require(value <= kLargestFetch);
      settings.l2_fetch_bytes = value;
      break;
    case cudaLimitPersistingL2CacheSize:
      settings.persisting_l2_bytes =
          std::min<u64>(value, device_attribute(config, cudaDevAttrMaxPersistingL2CacheSize).value_or(0));
      break;
    case cudaLimitDevRuntimeSyncDepth: throw Failure{cudaErrorUnsupportedLimit};
    default: throw Failure{cudaErrorInvalidValue};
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
  if (caller().in_callback) return last_error;
  const cudaError_t lasting = with_context([](Context& c) { c.throw_lasting_error(); });
  return lasting != cudaSuccess ? lasting : last_error;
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
  offer(version, kDriverVersion);
  return version != nullptr ? cudaSuccess : noted(cudaErrorInvalidValue);
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count == nullptr) return noted(cudaErrorInvalidValue);
  const cudaError_t code = caller().in_callback ? cudaSuccess : call([](Context&) {});
  if (code == cudaSuccess) *count = 1;
  return code;
}

cudaError_t cudaGetDevice(int* device) {
  return call([&](Context&) { at(device) = 0; });
}

// The only device is the nearest to any description.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return wanted != nullptr ? cudaGetDevice(device) : noted(cudaErrorInvalidValue);
}

cudaError_t cudaSetDevice(int device) {
  return call([&](Context& c) {
    require_device(device);
    if (!caller().contexts.empty()) caller().contexts.back() = c.primary();
    c.driver();
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  const auto initialise = [&](Context& c) {
    c.initialise();
    require_device(device);
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) {
      require_context_flags(device_flags);
      c.primary()->flags = device_flags;
    }
    c.driver();
    c.activate(*c.primary());
    c.runtime_uses_primary = true;
  };
  // Not as a call of the runtime, which would make the context current.
  return noted(with_context(initialise));
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return call([&](Context&) {
    require(is_within(count, 1));
    if (count == 1) require_device(at(devices));
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& c) {
    require_context_flags(flags);
    c.primary()->flags = flags;
  });
}

// An active primary context can always map the host's memory.
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& c) {
    const DriverContext& context = c.current_or_primary();
    at(flags) = context.flags | (&context == c.primary().get() && context.is_active ? cudaDeviceMapHost : 0);
  });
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
    // DOMAIN:BUS:DEVICE.FUNCTION in hexadecimal, without the domain or the function if they are 0.
    std::string_view text = &at(id);
    require(text.find(':') != std::string_view::npos);
    if (std::ranges::count(text, ':') == 2) {
      require(text.find_first_not_of('0') == text.find(':'), cudaErrorInvalidDevice);
      text.remove_prefix(text.find(':') + 1);
    }
    require(text == "01:00.0" || text == "01:00" || text == "1:0.0" || text == "1:0", cudaErrorInvalidDevice);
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

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call([&](Context&) {
    require_device(peer);
    throw Failure{flags == 0 ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidValue};
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return noted(peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& c) {
    c.current();
    c.synchronize();
  });
}

cudaError_t cudaDeviceReset() {
  return call([](Context& c) {
    // A kernel's fault goes with the context.
    const bool was_faulted =
        last_error != cudaSuccess && with_context([](Context& inner) { inner.throw_lasting_error(); }) == last_error;
    c.destroy(*c.primary());
    if (was_faulted) last_error = cudaSuccess;
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return call([&](Context& c) {
    c.check_unsafe_call();
    set_limit(c.config(), c.current().settings, limit, value);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return call([&](Context& c) { at(value) = c.current().settings.limit(limit); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&](Context&) {
    offer(least, 0);
    offer(greatest, kGreatestPriority);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call([&](Context& c) { at(preference) = c.current().settings.cache_preference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call([&](Context& c) {
    require(is_within(preference, cudaFuncCachePreferEqual));
    c.current().settings.cache_preference = preference;
  });
}

// Banks are four bytes wide, whatever a program asks for, as on every GPU since Maxwell.
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return call([&](Context&) { at(banks) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return call([&](Context&) { require(is_within(banks, cudaSharedMemBankSizeEightByte)); });
}

cudaError_t cudaCtxResetPersistingL2Cache() { return accept_hint(); }
cudaError_t cudaProfilerStart() { return accept_hint(); }
cudaError_t cudaProfilerStop() { return accept_hint(); }
