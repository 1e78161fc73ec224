// Launches, kernels' attributes, and occupancy.
#include <algorithm>
#include <utility>

#include "frontend/cuda/api/entry.h"
#include "frontend/cuda/launches.h"
#include "frontend/cuda/rehearsal.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// A kernel, lowered so that its needs are known.
struct KernelQuery {
  KernelQuery(Context& c, const void* function)
      : config(c.config()),
        kernel(kernel_or_understudy(c, c.kernel(function))),
        launch(prepare_launch(c, kernel.library->owner != nullptr ? *kernel.library->owner : c.current_or_primary(),
                              kernel)) {}

  u32 most_shared() const { return max_dynamic_shared(config, kernel, *launch.program); }

  u32 resident_blocks(s64 threads, size_t shared) const {
    return cuda::resident_blocks(config, launch, most_shared(), threads, shared);
  }

  const Config& config;
  Kernel& kernel;
  Launch launch;
};

// The blocks of such a launch that each GPC can hold. A cluster lies within one GPC.
std::vector<u64> blocks_by_gpc(Context& c, KernelQuery& query, const void* function, const cudaLaunchConfig_t& config) {
  // In clusters, an H100's SM takes no more than this, whatever their size.
  constexpr u32 kMostBlocksInClusters = 8;
  query.launch = configure_launch(c, c.current_or_primary(), call_of(function, config));
  const Launch& launch = query.launch;
  const ptx::Function& kernel = *launch.program->kernel;
  require(launch.explicit_cluster || !kernel.explicit_cluster, cudaErrorInvalidClusterSize);
  const u32 per_sm = query.resident_blocks(static_cast<s64>(launch.block.volume()), config.dynamicSmemBytes);
  const LayoutConfig& layout = c.config().layout;
  std::vector<u64> blocks(layout.gpcs);
  for (u32 gpc = 0; gpc < layout.gpcs; ++gpc) {
    blocks[gpc] = u64{layout.tpcs_in(gpc)} * layout.sms_per_tpc * std::min(per_sm, kMostBlocksInClusters);
  }
  return blocks;
}

void set_attribute(KernelQuery query, cudaFuncAttribute attribute, int value) {
  Kernel& kernel = query.kernel;
  const Program& program = *query.launch.program;
  // A shape that was compiled in cannot change.
  const auto set_cluster = [&](u32 Dim3::* side) {
    const std::optional<Dim3>& fixed = program.kernel->required_cluster;
    require(value >= 0 && (!fixed || std::cmp_equal((*fixed).*side, value)));
    kernel.required_cluster.*side = value;
  };
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      require(value >= 0 && value + u64{program.static_shared_bytes} <= query.config.shared.max_per_block.count);
      kernel.max_dynamic_shared = value;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      require(value >= -1 && value <= 100);
      kernel.carve_out_percent = value < 0 ? std::nullopt : std::optional<u32>(value);
      break;
    case cudaFuncAttributeRequiredClusterWidth: set_cluster(&Dim3::x); break;
    case cudaFuncAttributeRequiredClusterHeight: set_cluster(&Dim3::y); break;
    case cudaFuncAttributeRequiredClusterDepth: set_cluster(&Dim3::z); break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed: kernel.allows_large_clusters = value != 0; break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      require(is_within(value, cudaClusterSchedulingPolicyLoadBalancing));
      kernel.cluster_policy = value;
      break;
    default: throw Failure{cudaErrorInvalidValue};
  }
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return launch_call(function, [&](Context& c) { launch_kernel(c, function, at(config), arguments); });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared, stream};
  return cudaLaunchKernelExC(&config, function, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, function, arguments);
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return call([&](Context& c) { at(kernel) = reinterpret_cast<cudaKernel_t>(&c.kernel(function)); });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return call([&](Context& c) {
    c.driver();  // The program goes on to use the driver API, which needs a current context.
    at(handle) = reinterpret_cast<cudaFunction_t>(&c.kernel(function));
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return call([&](Context& c) { at(name) = c.kernel(function).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* bytes) {
  return call([&](Context& c) {
    const KernelQuery query(c, function);
    const std::vector<KernelParameter>& parameters = query.launch.program->parameters;
    require(index < parameters.size());
    offer(offset, parameters[index].offset);
    offer(bytes, parameters[index].bytes);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call([&](Context& c) {
    const KernelQuery query(c, function);
    at(attributes) = attributes_of(query.config, query.kernel, query.launch);
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&](Context& c) { set_attribute({c, function}, attribute, value); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
  return device == 0 ? cudaFuncSetAttribute(kernel, attribute, value) : noted(cudaErrorInvalidDevice);
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return call([&](Context& c) {
    require(is_within(preference, cudaFuncCachePreferEqual));
    c.kernel(function).cache_preference = preference;
  });
}

// As for cudaDeviceSetSharedMemConfig.
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig banks) {
  return call([&](Context& c) {
    c.kernel(function);
    require(is_within(banks, cudaSharedMemBankSizeEightByte));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared) {
  return call(
      [&](Context& c) { at(blocks) = static_cast<int>(KernelQuery(c, function).resident_blocks(threads, shared)); });
}

// The one flag concerns a way of caching that only Maxwell and Pascal GPUs have.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared, unsigned flags) {
  if (!has_only(flags, cudaOccupancyDisableCachingOverride)) return noted(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* function, int blocks, int threads) {
  return call([&](Context& c) {
    KernelQuery query(c, function);
    const auto fits = [&](u64 bytes) { return s64{query.resident_blocks(threads, bytes)} >= blocks; };
    require(blocks > 0 && fits(0));
    u64 bytes = 0;
    for (u64 step = std::bit_floor(query.most_shared()); step != 0; step /= 2) {
      if (fits(bytes + step)) bytes += step;
    }
    at(shared) = bytes;
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* function, const cudaLaunchConfig_t* config) {
  return call([&](Context& c) {
    KernelQuery query(c, function);
    const u64 most = std::min<u64>(c.config().dispatch.max_cluster_blocks,
                                   std::ranges::max(blocks_by_gpc(c, query, function, at(config))));
    at(size) =
        static_cast<int>(query.kernel.allows_large_clusters ? most : std::min<u64>(most, kPortableClusterBlocks));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  return call([&](Context& c) {
    KernelQuery query(c, function);
    const std::vector<u64> blocks = blocks_by_gpc(c, query, function, at(config));
    const Dim3 &grid = query.launch.grid, &cluster = query.launch.cluster;
    require(grid.x % cluster.x + grid.y % cluster.y + grid.z % cluster.z == 0, cudaErrorInvalidClusterSize);
    u64 total = 0;
    for (const u64 in_gpc : blocks) total += in_gpc / cluster.volume();
    at(clusters) = query.launch.explicit_cluster ? static_cast<int>(total) : 0;
  });
}
