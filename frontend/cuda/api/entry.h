// What every entry point is made of. These files are linked into each drop-in library, which exports its own names.
#pragma once

#include <cuda_runtime_api.h>

#include <bit>

#include "frontend/cuda/context.h"
#include "frontend/cuda/errors.h"

// New in CUDA 13.
extern "C" cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* where,
                                                cudaMemAllocationType type);
extern "C" cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* where, cudaMemAllocationType type);
extern "C" cudaError_t cudaMemSetMemPool(cudaMemLocation* where, cudaMemAllocationType type, cudaMemPool_t pool);

namespace warpsim::cuda {

inline thread_local cudaError_t last_error = cudaSuccess;

inline cudaError_t noted(cudaError_t code) {
  if (code != cudaSuccess && code != cudaErrorNotReady) last_error = code;
  return code;
}

template <class Body>
cudaError_t call(Body body) {
  return noted(with_context(body, kThisApi));
}

// Runs a call that launches `function`, or a graph.
template <class Body>
cudaError_t launch_call(const void* function, Body body) {
  const cudaError_t code = call(body);
  if (code != cudaSuccess) Context::note_failed_launch(function, error_meaning(code));
  return code;
}

inline void require_location(Context& c, const cudaMemLocation& where,
                             cudaError_t no_such_device = cudaErrorInvalidDevice) {
  require(where.type != cudaMemLocationTypeInvalid && is_within(where.type, cudaMemLocationTypeHostNumaCurrent));
  if (where.type == cudaMemLocationTypeDevice) c.device_at(where.id, no_such_device);
  require(where.type != cudaMemLocationTypeHostNuma || where.id >= 0);
}

// A scheduling policy, and any of the other flags that a context takes.
inline void require_context_flags(unsigned flags) {
  require(has_only(flags, cudaDeviceMask) && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
}

// For a call that has no arguments, and whose only effect would be on hardware that is not modelled.
inline cudaError_t accept_hint() {
  return call([](Context& c) { c.current(); });
}

// Calls whose arguments differ between CUDA 12 and 13, in a form that serves both. Any edge data may be null.
cudaError_t get_device_properties(void* properties, int device, int runtime_major);
cudaError_t prefetch(const void* pointer, size_t bytes, cudaMemLocation to, unsigned flags, cudaStream_t stream);
cudaError_t advise(const void* pointer, size_t bytes, int advice, cudaMemLocation where);
cudaError_t get_capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** frontier, const cudaGraphEdgeData** data,
                             size_t* count);
cudaError_t update_capture(cudaStream_t stream, const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data,
                           size_t count, unsigned flags);
cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                      size_t* count);
cudaError_t get_neighbours(cudaGraphNode_t node, bool dependents, cudaGraphNode_t* nodes, cudaGraphEdgeData* data,
                           size_t* count);
cudaError_t set_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                      const cudaGraphEdgeData* data, size_t count, bool present);
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                     const cudaGraphEdgeData* data, size_t count, cudaGraphNodeParams* parameters);

// CUDA 12 names a location by a device's number.
inline cudaMemLocation location_of(int device) {
  return device == cudaCpuDeviceId ? cudaMemLocation{cudaMemLocationTypeHost}
                                   : cudaMemLocation{cudaMemLocationTypeDevice, device};
}

// Sets `function` to the driver API's function of that name, as that version of CUDA has it, or to null.
cudaError_t find_driver_function(const char* name, void** function, int version, u64 flags,
                                 cudaDriverEntryPointQueryResult* status);

// Wraps a function so that its null stream is the calling thread's own.
template <auto kFunction>
struct PerThread;
template <class Result, class... Arguments, Result (*kFunction)(Arguments...)>
struct PerThread<kFunction> {
  static Result call(Arguments... arguments) {
    const bool before = std::exchange(caller().null_stream_is_per_thread, true);
    const Result result = kFunction(arguments...);
    caller().null_stream_is_per_thread = before;
    return result;
  }
};

}  // namespace warpsim::cuda

// Exports PerThread<function> under a name. An indirect symbol needs no second copy of the signature.
#define WARPSIM_PER_THREAD(name, function)                                                                   \
  extern "C" {                                                                                               \
  [[gnu::visibility("hidden")]] auto* pick_##name() { return &warpsim::cuda::PerThread<&(function)>::call; } \
  decltype(function) name __attribute__((ifunc("pick_" #name))); /* NOLINT(bugprone-macro-parentheses) */    \
  }
