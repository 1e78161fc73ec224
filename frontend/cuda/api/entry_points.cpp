// Finding the driver API's functions by name, from either library.
#include <dlfcn.h>
#include <fmt/core.h>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/properties.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

struct Revision {
  std::string_view name;
  int number;
  int since;
};

// Every other function's newest revision is older than cuGetProcAddress itself.
constexpr auto kLateRevisions = std::to_array<Revision>({
    {"cuCtxCreate", 4, 12050},
    {"cuCtxCreate", 3, 11040},
    {"cuCtxGetDevice", 2, 13000},
    {"cuCtxSynchronize", 2, 13000},
    {"cuGetProcAddress", 2, 12000},
    {"cuMemAdvise", 2, 12020},
    {"cuMemPrefetchAsync", 2, 12020},
    {"cuStreamGetCaptureInfo", 3, 12030},
});

bool is_too_new(std::string_view name, int number, int version) {
  for (const Revision& revision : kLateRevisions) {
    if (revision.name == name && revision.number == number) return version < revision.since;
  }
  return false;
}

}  // namespace

void* warpsim::cuda::find_driver_function(const char* name, int version, u64 flags) {
  // `warpsim exec` puts the drop-in libraries first on the search path.
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return nullptr;
  const bool per_thread = flags == cudaEnablePerThreadDefaultStream || (flags == 0 && null_stream_is_per_thread());
  for (int number = 4; number >= 1; --number) {
    if (is_too_new(name, number, version)) continue;
    const std::string symbol = number > 1 ? fmt::format("{}_v{}", name, number) : name;
    for (const char* suffix : {"_ptsz", "_ptds", ""}) {
      if (*suffix != '\0' && !per_thread) continue;
      if (void* function = dlsym(driver, (symbol + suffix).c_str())) return function;
    }
  }
  return nullptr;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  if (name == nullptr || function == nullptr) return noted(cudaErrorInvalidValue);
  *function = find_driver_function(name, static_cast<int>(version), flags);
  offer(status, *function != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound);
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return cudaGetDriverEntryPointByVersion(name, function, version, flags, status);
}
