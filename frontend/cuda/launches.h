// From a kernel and the arguments of a call to a launch. Streams and graph nodes, and both APIs, share this.
#pragma once

#include "frontend/cuda/context.h"

namespace warpsim::cuda {

constexpr u32 kPortableClusterBlocks = 8;

// The kernel, lowered, with its attributes and the context's settings but no shape.
Launch prepare_launch(Context& context, const DriverContext& owner, Kernel& kernel);
// The same with the call's shape and attributes. Only the cluster's shape is checked.
Launch configure_launch(Context& context, const DriverContext& owner, const KernelCall& call);
u32 max_dynamic_shared(const Config& config, const Kernel& kernel, const Program& program);
// Of a prepared launch: how many blocks an SM holds, and what cudaFuncGetAttributes says.
u32 resident_blocks(const Config& config, Launch launch, u32 most_shared, s64 threads, size_t shared);
cudaFuncAttributes attributes_of(const Config& config, const Kernel& kernel, const Launch& launch);

KernelCall call_of(const void* function, const cudaLaunchConfig_t& config);

// The arguments come one by one, or packed in `extra` as cuLaunchKernel takes them.
Operation kernel_operation(Context& context, DriverContext& owner, KernelCall call, void** arguments, void** extra);
// Queues a launch, and records the events among its attributes.
void launch_kernel(Context& context, const void* function, const cudaLaunchConfig_t& config, void** arguments,
                   void** extra = nullptr);

}  // namespace warpsim::cuda
