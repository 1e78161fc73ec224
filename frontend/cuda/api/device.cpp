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
    write_device_properties(c.config(), c.device_at(device), runtime_major, properties);
  });
}

cudaError_t cudaPeekAtLastError() {
  if (caller().in_callback) return last_error;
  Context::note_error_seen(std::nullopt);
  const cudaError_t lasting = with_context([](Context& c) { c.throw_lasting_error(); });
  return lasting != cudaSuccess ? lasting : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t code = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return code;
}

const char* cudaGetErrorName(cudaError_t error) {
  Context::note_error_seen(error);
  const char* name = runtime_error_name(error);
  return name != nullptr ? name : "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  Context::note_error_seen(error);
  const char* meaning = error_meaning(error);
  return meaning != nullptr ? meaning : cudaGetErrorName(error);
}

cudaError_t cudaDriverGetVersion(int* version) {
  offer(version, kDriverVersion);
  return version != nullptr ? cudaSuccess : noted(cudaErrorInvalidValue);
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (count == nullptr) return noted(cudaErrorInvalidValue);
  if (!caller().in_callback) return call([&](Context& c) { *count = static_cast<int>(c.visible_devices().size()); });
  *count = Context::count_visible_devices();
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  return call([&](Context& c) { at(device) = c.ordinal_of(c.current_device()); });
}

// They are all alike, so the first is as near as any to the description.
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return call([&](Context&) {
    require(wanted != nullptr);
    at(device) = 0;
  });
}

cudaError_t cudaSetDevice(int device) {
  return call([&](Context& c) {
    const std::shared_ptr<DriverContext>& context = c.primary(c.device_at(device)).context;
    if (!caller().contexts.empty()) caller().contexts.pop_back();
    caller().contexts.push_back(context);
    c.driver();
  });
}

cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  const auto initialise = [&](Context& c) {
    const u32 device = c.device_at(ordinal);
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) {
      require_context_flags(device_flags);
      c.primary(device).context->flags = device_flags;
    }
    c.driver();
    c.activate_for_runtime(device);
  };
  // Not as a call of the runtime, which would make the context current.
  return noted(with_context(initialise));
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return call([&](Context& c) {
    require(is_within(count, std::ssize(c.visible_devices())));
    for (int i = 0; i < count; ++i) c.device_at((&at(devices))[i]);
    caller().first_choice = count != 0 ? *devices : 0;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&](Context& c) {
    require_context_flags(flags);
    c.primary(c.current_device()).context->flags = flags;
  });
}

// An active primary context can always map the host's memory.
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call([&](Context& c) {
    const DriverContext& context = c.current_or_primary();
    at(flags) = context.flags | (c.is_primary(context) && context.is_active ? cudaDeviceMapHost : 0);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call([&](Context& c) {
    const std::optional<int> known = device_attribute(c.config(), attribute, c.device_at(device));
    require(known.has_value());
    at(value) = *known;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  return call([&](Context& c) {
    const int bus = *device_attribute(c.config(), cudaDevAttrPciBusId, c.device_at(device));
    require(id != nullptr && length > 0);
    std::snprintf(id, length, "0000:%02X:00.0", bus);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* id) {
  return call([&](Context& c) {
    // DOMAIN:BUS:DEVICE.FUNCTION in hexadecimal, without the domain or the function if they are 0.
    const std::string text = &at(id);
    require(text.find(':') != std::string::npos);
    unsigned domain = 0, bus = 0, slot = 0, function = 0;
    std::sscanf((std::ranges::count(text, ':') == 2 ? text : "0:" + text).c_str(), "%x:%x:%x.%x", &domain, &bus, &slot,
                &function);
    const int ordinal = c.ordinal_of(bus - 1);
    require((domain | slot | function) == 0 && ordinal >= 0, cudaErrorInvalidDevice);
    at(device) = ordinal;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call([](Context& c) { c.synchronize(c.current().device); });
}

cudaError_t cudaDeviceReset() {
  return call([](Context& c) {
    // A kernel's fault goes with the context.
    const bool was_faulted =
        last_error != cudaSuccess && with_context([](Context& inner) { inner.throw_lasting_error(); }) == last_error;
    c.destroy(*c.primary(c.current_device()).context);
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
