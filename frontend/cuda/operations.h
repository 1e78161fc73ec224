// From the arguments of API calls to operations. Streams and graph nodes, and both APIs, share these.
#pragma once

#include "frontend/cuda/context.h"

namespace warpsim::cuda {

constexpr u32 kPortableClusterBlocks = 8;

inline Dim3 to_dim3(const dim3& size) { return {size.x, size.y, size.z}; }

// The kernel, lowered, with its attributes and the device's limits but no shape.
Launch prepare_launch(Context& context, const Kernel& kernel);
Launch configure_launch(Context& context, const Kernel& kernel, const cudaLaunchConfig_t& config);
u32 max_dynamic_shared(const Config& config, const Kernel& kernel, const Program& program);

// The arguments come one by one, or packed in `extra` as cuLaunchKernel takes them.
Operation kernel_operation(Context& context, const void* function, const cudaLaunchConfig_t& config, void** arguments,
                           void** extra = nullptr);
Operation kernel_operation(Context& context, const cudaKernelNodeParams& parameters);

// These check that `kind` agrees with the pointers.
Operation copy_operation(Context& context, const Copy& copy, cudaMemcpyKind kind);
Operation copy_operation(Context& context, void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
Operation copy_operation(Context& context, const cudaMemcpy3DParms& parameters);
// Inside a variable, which must hold that many bytes.
void* symbol_pointer(Context& context, const void* symbol, size_t offset, size_t bytes);
// Inside an array, which must hold the extent from there.
Pitched array_side(const Array& array, u64 x_bytes, u64 y, u64 z, const Extent& extent);

Operation fill_operation(const cudaMemsetParams& parameters);
Operation host_operation(cudaHostFn_t function, void* user_data);
Operation allocate_operation(Context& context, size_t bytes, void** pointer);
Operation free_operation(Context& context, const void* pointer);

// The stream of an asynchronous call. With none, it uses the null stream, and returns when the host's side is safe.
using When = std::optional<cudaStream_t>;
void run_copy(Context& context, Operation operation, When when);
void run_fill(Context& context, Operation operation, When when);

}  // namespace warpsim::cuda
