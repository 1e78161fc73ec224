#pragma once

#include <driver_types.h>

#include "frontend/cuda/status.h"
#include "sim/exec/launch.h"

namespace warpsim::cuda {

// A CUcontext: it has settings, and owns what was made while it was current. All share one address space.
struct DriverContext {
  // What a reset restores.
  struct Settings {
    u32 stack_bytes = Launch{}.stack_bytes;
    u64 heap_bytes = Launch{}.heap_bytes;
    u64 printf_bytes = 8'650'752;
    u64 pending_launches = 2048;
    u64 l2_fetch_bytes = 64;
    u64 persisting_l2_bytes = 0;
    cudaFuncCache cache_preference = cudaFuncCachePreferNone;
    // A size is fixed once a kernel that uses it has been launched.
    bool heap_is_used = false;
    bool printf_is_used = false;

    u64 limit(cudaLimit which) const {
      switch (which) {
        case cudaLimitStackSize: return stack_bytes;
        case cudaLimitMallocHeapSize: return heap_bytes;
        case cudaLimitPrintfFifoSize: return printf_bytes;
        case cudaLimitDevRuntimePendingLaunchCount: return pending_launches;
        case cudaLimitMaxL2FetchGranularity: return l2_fetch_bytes;
        case cudaLimitPersistingL2CacheSize: return persisting_l2_bytes;
        case cudaLimitDevRuntimeSyncDepth: throw Failure{cudaErrorUnsupportedLimit};
        default: throw Failure{cudaErrorInvalidValue};
      }
    }
  };

  u64 id = 0;
  u32 flags = 0;
  u32 device = 0;          // its number in the machine
  bool is_active = false;  // until it is destroyed; the primary context can be made active again
  Settings settings;
};

}  // namespace warpsim::cuda
