// NVML, through which frameworks count and describe GPUs without starting CUDA. Its header does not come with every
// toolkit, so the few types are declared here, as its reference manual gives them.
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "frontend/cuda/context.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

enum Result : int {
  kSuccess = 0,
  kUninitialised = 1,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNotFound = 6,
  kInsufficientSize = 7,
  kUnknown = 999,
};

struct Memory {
  u64 total, free, used;
};
struct MemoryV2 {
  u32 version;
  u64 total, reserved, free, used;
};
struct PciInfo {
  char legacy_bus_id[16];
  u32 domain, bus, device, product, subsystem;
  char bus_id[32];
};
struct Process {
  u32 pid;
  u64 bytes;
};
struct ProcessV2 {
  Process process;
  u32 gpu_instance = ~0U, compute_instance = ~0U;  // it is not partitioned
};

constexpr std::string_view kDriverRelease = "580.65.06";  // the first with kDriverVersion

struct Device {};
// CUDA_VISIBLE_DEVICES hides none of them from NVML.
const std::array<Device, kMostDevices> kGpus;

u32 number_of(const Device* gpu) { return (address_of(gpu) - address_of(kGpus.data())) / sizeof(Device); }
bool is_gpu(const Device* gpu) { return address_of(gpu) - address_of(kGpus.data()) < sizeof kGpus; }

std::atomic<int> initialisations;

template <class Body>
Result answer(bool has_valid_arguments, Body body) {
  if (initialisations == 0) return kUninitialised;
  if (!has_valid_arguments) return kInvalidArgument;
  Result result = kUnknown;
  with_context([&](Context& c) { result = body(c); });
  return result;
}

template <class T, class Find>
Result give(const Device* gpu, T* to, Find find) {
  return answer(is_gpu(gpu) && to != nullptr, [&](Context& c) {
    *to = static_cast<T>(find(c));
    return kSuccess;
  });
}

template <class Find>
Result give_text(const Device* gpu, char* to, u32 room, Find find) {
  return answer(is_gpu(gpu) && to != nullptr, [&](Context& c) {
    const std::string text(find(c));
    if (text.size() >= room) return kInsufficientSize;
    std::memcpy(to, text.c_str(), text.size() + 1);
    return kSuccess;
  });
}

template <class Test>
Result find_gpu(const char* name, const Device** gpu, Test is_ours) {
  return answer(name != nullptr && gpu != nullptr, [&](Context& c) {
    for (u32 device = 0; device < c.config().devices; ++device) {
      if (!is_ours(c, device)) continue;
      *gpu = &kGpus[device];
      return kSuccess;
    }
    return kNotFound;
  });
}

bool has_context(Context& c, const Device* gpu) {
  const auto is_there = [gpu](const auto& entry) { return entry.second->device == number_of(gpu); };
  return c.primary(number_of(gpu)).context->is_active || std::ranges::any_of(c.created_contexts.all(), is_there);
}

// A process sees only its own use of it.
Memory memory_of(Context& c, const Device* gpu) {
  const u64 total = c.config().dram.size.count;
  const u64 used = has_context(c, gpu) ? std::min(total, c.driver().memory().used(number_of(gpu))) : 0;
  return {total, total - used, used};
}

template <class Entry>
Result list_processes(const Device* gpu, u32* count, Entry* entries) {
  return answer(is_gpu(gpu) && count != nullptr, [&](Context& c) {
    const u32 room = std::exchange(*count, has_context(c, gpu) ? 1 : 0);
    if (*count == 0) return kSuccess;
    if (room == 0 || entries == nullptr) return kInsufficientSize;
    *entries = Entry{Process{static_cast<u32>(getpid()), memory_of(c, gpu).used}};
    return kSuccess;
  });
}

Result describe_link(const Device* gpu, u32 link, u32* to, u32 value) {
  return answer(is_gpu(gpu) && to != nullptr, [&](Context& c) {
    if (c.config().devices == 1 || link >= c.config().links.nvlinks) return kNotSupported;
    *to = value;
    return kSuccess;
  });
}

u32 attribute(Context& c, cudaDeviceAttr which, u32 device = 0) {
  return device_attribute(c.config(), which, device).value_or(0);
}

}  // namespace

extern "C" {

Result nvmlInitWithFlags(u32 /*flags*/) {
  ++initialisations;
  return kSuccess;
}
Result nvmlInit_v2() { return nvmlInitWithFlags(0); }
Result nvmlShutdown() {
  return answer(true, [](Context&) {
    --initialisations;
    return kSuccess;
  });
}
const char* nvmlErrorString(Result result) {
  switch (result) {
    case kSuccess: return "Success";
    case kUninitialised: return "Uninitialized";
    case kInvalidArgument: return "Invalid Argument";
    case kNotSupported: return "Not Supported";
    case kNotFound: return "Not Found";
    case kInsufficientSize: return "Insufficient Size";
    default: return "Unknown Error";
  }
}

Result nvmlSystemGetDriverVersion(char* text, u32 room) {
  return give_text(kGpus.data(), text, room, [](Context&) { return kDriverRelease; });
}
Result nvmlSystemGetNVMLVersion(char* text, u32 room) {
  return give_text(kGpus.data(), text, room,
                   [](Context&) { return fmt::format("{}.{}", kDriverVersion / 1000, kDriverRelease); });
}
Result nvmlSystemGetCudaDriverVersion(int* version) {
  if (version == nullptr) return kInvalidArgument;
  *version = kDriverVersion;
  return kSuccess;
}
Result nvmlSystemGetCudaDriverVersion_v2(int* version) { return nvmlSystemGetCudaDriverVersion(version); }

Result nvmlDeviceGetCount_v2(u32* count) {
  return give(kGpus.data(), count, [](Context& c) { return c.config().devices; });
}
Result nvmlDeviceGetHandleByIndex_v2(u32 index, const Device** gpu) {
  const Result result = find_gpu("", gpu, [index](Context&, u32 device) { return device == index; });
  return result == kNotFound ? kInvalidArgument : result;
}
Result nvmlDeviceGetHandleByUUID(const char* uuid, const Device** gpu) {
  return find_gpu(uuid, gpu, [&](Context& c, u32 device) { return device_uuid_text(c.config(), device) == uuid; });
}
Result nvmlDeviceGetHandleByPciBusId_v2(const char* id, const Device** gpu) {
  return find_gpu(id, gpu, [&](Context& c, u32 number) {
    u32 domain = 0, bus = 0, device = 0;
    return std::sscanf(id, "%x:%x:%x", &domain, &bus, &device) == 3 && domain == 0 && device == 0 &&
           bus == attribute(c, cudaDevAttrPciBusId, number);
  });
}

Result nvmlDeviceGetIndex(const Device* gpu, u32* index) {
  return give(gpu, index, [gpu](Context&) { return number_of(gpu); });
}
Result nvmlDeviceGetMinorNumber(const Device* gpu, u32* number) { return nvmlDeviceGetIndex(gpu, number); }
Result nvmlDeviceGetName(const Device* gpu, char* text, u32 room) {
  return give_text(gpu, text, room, [](Context& c) { return c.config().device; });
}
Result nvmlDeviceGetUUID(const Device* gpu, char* text, u32 room) {
  return give_text(gpu, text, room, [gpu](Context& c) { return device_uuid_text(c.config(), number_of(gpu)); });
}
Result nvmlDeviceGetPciInfo_v3(const Device* gpu, PciInfo* info) {
  return give(gpu, info, [gpu](Context& c) {
    constexpr u32 kNvidia = 0x10de;
    PciInfo pci{.bus = attribute(c, cudaDevAttrPciBusId, number_of(gpu)), .product = kNvidia};
    std::snprintf(pci.legacy_bus_id, sizeof pci.legacy_bus_id, "0000:%02hhX:00.0", static_cast<u8>(pci.bus));
    std::snprintf(pci.bus_id, sizeof pci.bus_id, "0000%s", pci.legacy_bus_id);
    return pci;
  });
}
Result nvmlDeviceGetCudaComputeCapability(const Device* gpu, int* major, int* minor) {
  const Result result = give(gpu, major, [](Context& c) { return c.config().compute_capability / 10; });
  return result != kSuccess ? result : give(gpu, minor, [](Context& c) { return c.config().compute_capability % 10; });
}
Result nvmlDeviceGetMemoryBusWidth(const Device* gpu, u32* bits) {
  return give(gpu, bits, [](Context& c) { return attribute(c, cudaDevAttrGlobalMemoryBusWidth); });
}

// In MHz. The clocks never change.
Result nvmlDeviceGetClockInfo(const Device* gpu, u32 domain, u32* clock) {
  constexpr u32 kMemory = 2, kVideo = 3;  // after graphics and the SMs
  if (domain >= kVideo) return answer(domain == kVideo, [](Context&) { return kNotSupported; });
  return give(gpu, clock, [&](Context& c) {
    return attribute(c, domain == kMemory ? cudaDevAttrMemoryClockRate : cudaDevAttrClockRate) / 1000;
  });
}
Result nvmlDeviceGetMaxClockInfo(const Device* gpu, u32 domain, u32* clock) {
  return nvmlDeviceGetClockInfo(gpu, domain, clock);
}

Result nvmlDeviceGetMemoryInfo(const Device* gpu, Memory* memory) {
  return give(gpu, memory, [gpu](Context& c) { return memory_of(c, gpu); });
}
Result nvmlDeviceGetMemoryInfo_v2(const Device* gpu, MemoryV2* memory) {
  return give(gpu, memory, [&](Context& c) {
    const auto [total, free, used] = memory_of(c, gpu);
    return MemoryV2{memory->version, total, 0, free, used};
  });
}
Result nvmlDeviceGetComputeRunningProcesses(const Device* gpu, u32* count, Process* processes) {
  return list_processes(gpu, count, processes);
}
Result nvmlDeviceGetComputeRunningProcesses_v3(const Device* gpu, u32* count, ProcessV2* processes) {
  return list_processes(gpu, count, processes);
}

// Zeros say that the GPU belongs to no fabric. The first word, its version, holds the structure's size.
Result nvmlDeviceGetGpuFabricInfoV(const Device* gpu, u32* info) {
  constexpr u32 kSizeBits = 0xffffff;
  return answer(is_gpu(gpu) && info != nullptr && (*info & kSizeBits) > sizeof *info, [&](Context&) {
    std::memset(info + 1, 0, (*info & kSizeBits) - sizeof *info);
    return kSuccess;
  });
}

Result nvmlDeviceGetNvLinkState(const Device* gpu, u32 link, u32* is_active) {
  return describe_link(gpu, link, is_active, 1);
}

Result nvmlDeviceGetNvLinkRemoteDeviceType(const Device* gpu, u32 link, u32* type) {
  constexpr u32 kSwitch = 2;
  return describe_link(gpu, link, type, kSwitch);
}

Result nvmlDeviceGetP2PStatus(const Device* gpu, const Device* peer, u32 capability, u32* status) {
  constexpr u32 kNvLink = 2, kAtomics = 3, kOk = 0, kUnsupported = 5;
  return give(is_gpu(peer) ? gpu : nullptr, status, [capability](Context& c) {
    const LinksConfig& links = c.config().links;
    const bool needs_nvlink = capability == kNvLink || capability == kAtomics;
    return links.peer_access && (links.nvlinks != 0 || !needs_nvlink) ? kOk : kUnsupported;
  });
}

// Sensors that the model does not have. Many cards lack some too, so programs expect this answer.
#define WARPSIM_ABSENT(name) \
  Result nvmlDeviceGet##name() { return initialisations == 0 ? kUninitialised : kNotSupported; }
WARPSIM_ABSENT(CurrentClocksEventReasons)
WARPSIM_ABSENT(CurrentClocksThrottleReasons)
WARPSIM_ABSENT(EnforcedPowerLimit)
WARPSIM_ABSENT(FanSpeed)
WARPSIM_ABSENT(MigMode)
WARPSIM_ABSENT(NvLinkRemotePciInfo_v2)
WARPSIM_ABSENT(PerformanceState)
WARPSIM_ABSENT(PowerManagementLimit)
WARPSIM_ABSENT(PowerUsage)
WARPSIM_ABSENT(Samples)
WARPSIM_ABSENT(Temperature)
WARPSIM_ABSENT(TemperatureThreshold)
WARPSIM_ABSENT(TotalEnergyConsumption)
WARPSIM_ABSENT(UtilizationRates)

}  // extern "C"
