#include "frontend/cuda/launches.h"

#include <algorithm>
#include <cstring>

#include "frontend/cuda/grid_runtime.h"
#include "frontend/cuda/rehearsal.h"
#include "isa/address_map.h"
#include "isa/launch_shape.h"
#include "sim/gpu/occupancy.h"

namespace warpsim::cuda {

namespace {

constexpr Dim3 kNoCluster{0, 0, 0};

template <class Shape>
Dim3 to_dim3(const Shape& shape) {
  return {shape.x, shape.y, shape.z};
}

std::optional<u32> carve_out_percent(cudaFuncCache preference) {
  switch (preference) {
    case cudaFuncCachePreferShared: return 100;
    case cudaFuncCachePreferEqual: return 50;
    case cudaFuncCachePreferL1: return 0;
    default: return std::nullopt;
  }
}

void apply_cluster(const Attributes& attributes, Launch& launch) {
  const cudaLaunchAttributeValue* given = attributes.find(cudaLaunchAttributeClusterDimension);
  if (given != nullptr && to_dim3(given->clusterDim) != kNoCluster) {
    require(!launch.explicit_cluster || launch.cluster == to_dim3(given->clusterDim), cudaErrorInvalidClusterSize);
    launch.cluster = to_dim3(given->clusterDim);
    launch.explicit_cluster = true;
  }
  const Dim3& cluster = launch.cluster;
  require(cluster.volume() != 0, cudaErrorInvalidClusterSize);
  // Only newer GPUs use a preferred shape, but all check it.
  if (const cudaLaunchAttributeValue* preferred = attributes.find(cudaLaunchAttributePreferredClusterDimension)) {
    const auto& [x, y, z] = preferred->preferredClusterDim;
    require(x % cluster.x + y % cluster.y + z % cluster.z == 0, cudaErrorInvalidClusterSize);
  }
}

void copy_packed_arguments(void** extra, std::vector<u8>& parameters) {
  constexpr u64 kBuffer = 1;
  constexpr u64 kBufferSize = 2;
  const void* buffer = nullptr;
  size_t bytes = 0;
  for (; *extra != nullptr; extra += 2) {
    require(address_of(extra[0]) == kBuffer || address_of(extra[0]) == kBufferSize);
    if (address_of(extra[0]) == kBuffer) buffer = extra[1];
    if (address_of(extra[0]) == kBufferSize) bytes = at(static_cast<size_t*>(extra[1]));
  }
  if (parameters.empty()) return;
  require(buffer != nullptr);
  require(bytes <= parameters.size(), cudaErrorLaunchOutOfResources);
  std::memcpy(parameters.data(), buffer, bytes);
}

// An event that a launch attribute names.
struct LaunchEvent {
  std::shared_ptr<Event> event;
  bool is_external = false;  // a node of its own in a capture
};

LaunchEvent event_of(Context& context, const Stream& stream, const Attributes& attributes, cudaLaunchAttributeID id) {
  const cudaLaunchAttributeValue* value = attributes.find(id);
  if (value == nullptr) return {};
  // The two attributes begin alike.
  const auto& [handle, flags] = value->launchCompletionEvent;
  const std::shared_ptr<Event>& event = context.state().events.share(handle);
  require((event->flags & cudaEventDisableTiming) != 0, cudaErrorNotSupported);
  require(has_only(flags, cudaEventRecordExternal));
  require(flags == 0 || stream.point.is_active(), cudaErrorIllegalState);
  return {event, flags != 0};
}

void record(Streams& streams, Stream& stream, const LaunchEvent& named, cudaGraphEdgeData edge) {
  if (named.is_external) {
    streams.enqueue(stream, {cudaGraphNodeTypeEventRecord, Marker{true}, named.event});
  } else if (named.event != nullptr) {
    streams.record(stream, named.event, edge);
  }
}

// A kernel can launch any whose address its module takes. As on the card, they are all loaded along with it.
std::shared_ptr<const RuntimeView> runtime_view(Context& context, DriverContext& owner, Library& library,
                                                const Program& program) {
  const RuntimeUse use = runtime_use_of(program);
  if (use == RuntimeUse::none) return nullptr;
  auto view = std::make_shared<RuntimeView>(RuntimeView{owner.settings, context.ordinal_of(owner.device),
                                                        static_cast<int>(context.visible_devices().size())});
  if (use == RuntimeUse::without_kernels) return view;
  for (const u32 index : program.module->functions_with_address_taken()) {
    const ptx::Function& function = program.module->functions[index];
    const u64 address = address_map::kFunctionBegin + index * address_map::kFunctionStride;
    if (!function.is_kernel || !function.is_defined || view->kernels.contains(address)) continue;
    Kernel& kernel = library.kernel(function.name);
    const Launch launch = prepare_launch(context, owner, kernel);
    view->kernels[address] = {launch, attributes_of(context.config(), kernel, launch),
                              runtime_use_of(*launch.program) != RuntimeUse::none};
  }
  return view;
}

}  // namespace

Launch prepare_launch(Context& context, const DriverContext& owner, Kernel& kernel) {
  Launch launch = kernel.library->prepare(context.driver(), owner.device, kernel, context.session().registers());
  const DriverContext::Settings& settings = owner.settings;
  const bool has_preference = kernel.cache_preference != cudaFuncCachePreferNone;
  launch.shared_carve_out_percent =
      kernel.carve_out_percent
          ? kernel.carve_out_percent
          : carve_out_percent(has_preference ? kernel.cache_preference : settings.cache_preference);
  if (!launch.explicit_cluster && kernel.required_cluster != kNoCluster) {
    launch.cluster = kernel.required_cluster;
    launch.explicit_cluster = true;
  }
  launch.stack_bytes = settings.stack_bytes;
  launch.heap_bytes = settings.heap_bytes;
  return launch;
}

Launch configure_launch(Context& context, const DriverContext& owner, const KernelCall& call) {
  Kernel& kernel = context.kernel(call.function);
  Launch launch = prepare_launch(context, owner, kernel);
  const ptx::Function& function = *launch.program->kernel;
  launch.grid = grid_in_blocks(function, to_dim3(call.grid));
  launch.block = to_dim3(call.block);
  // A kernel that fixes its block may be launched without one, which comes as a single thread.
  if (function.required_threads && launch.block == Dim3{}) launch.block = *function.required_threads;
  launch.dynamic_shared_bytes = static_cast<u32>(std::min<u64>(call.shared_bytes, u64{1} << 30U));
  launch.cooperative = call.attributes.is_cooperative();
  launch.priority = call.attributes.priority();
  if (const auto* carve_out = call.attributes.find(cudaLaunchAttributePreferredSharedMemoryCarveout)) {
    launch.shared_carve_out_percent = carve_out->sharedMemCarveout;
  }
  apply_cluster(call.attributes, launch);
  require(kernel.allows_large_clusters || launch.cluster.volume() <= kPortableClusterBlocks,
          cudaErrorInvalidClusterSize);
  return launch;
}

u32 max_dynamic_shared(const Config& config, const Kernel& kernel, const Program& program) {
  const u64 whole = config.shared.default_max_per_block.count;
  return kernel.max_dynamic_shared.value_or(whole - std::min<u64>(whole, program.static_shared_bytes));
}

u32 resident_blocks(const Config& config, Launch launch, u32 most_shared, s64 threads, size_t shared) {
  require(threads > 0);
  if (threads > config.sm.max_threads_per_block || shared > most_shared) return 0;
  launch.block = {static_cast<u32>(threads)};
  launch.dynamic_shared_bytes = static_cast<u32>(shared);
  return occupancy_of(config, launch).blocks;
}

cudaFuncAttributes attributes_of(const Config& config, const Kernel& kernel, const Launch& launch) {
  const Program& program = *launch.program;
  u64 threads = config.sm.max_threads_per_block;
  while (threads > kWarpSize && resident_blocks(config, launch, 0, static_cast<s64>(threads), 0) == 0)
    threads -= kWarpSize;
  if (const std::optional<Dim3>& bound = program.kernel->max_threads) threads = std::min(threads, bound->volume());

  cudaFuncAttributes out{};
  out.sharedSizeBytes = program.static_shared_bytes;
  out.constSizeBytes = kernel.library->constant_bytes();
  out.localSizeBytes = program.functions.front().local_bytes + program.spill_bytes;
  out.maxThreadsPerBlock = static_cast<int>(threads);
  out.numRegs = static_cast<int>(program.registers);
  out.ptxVersion = static_cast<int>(program.module->target);
  out.binaryVersion = static_cast<int>(config.compute_capability);
  out.maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_shared(config, kernel, program));
  out.preferredShmemCarveout = kernel.carve_out_percent ? static_cast<int>(*kernel.carve_out_percent) : -1;
  out.clusterDimMustBeSet = program.kernel->explicit_cluster ? 1 : 0;
  out.clusterSchedulingPolicyPreference = kernel.cluster_policy;
  out.nonPortableClusterSizeAllowed = kernel.allows_large_clusters ? 1 : 0;
  const Dim3 cluster = program.kernel->required_cluster.value_or(kernel.required_cluster);
  out.requiredClusterWidth = static_cast<int>(cluster.x);
  out.requiredClusterHeight = static_cast<int>(cluster.y);
  out.requiredClusterDepth = static_cast<int>(cluster.z);
  return out;
}

KernelCall call_of(const void* function, const cudaLaunchConfig_t& config) {
  KernelCall call{function, config.gridDim, config.blockDim, config.dynamicSmemBytes};
  require(config.numAttrs == 0 || config.attrs != nullptr);
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    call.attributes.set(Attributes::Of::launch, attribute.id, attribute.val);
  }
  return call;
}

Operation kernel_operation(Context& context, DriverContext& owner, KernelCall call, void** arguments, void** extra) {
  const Kernel& kernel = context.kernel(call.function);
  require(kernel.library->owner == nullptr || kernel.library->owner == &owner, cudaErrorInvalidResourceHandle);
  if (call.attributes.is_device_updatable()) throw Unsupported{"a kernel node that the device can update"};
  Launch launch = configure_launch(context, owner, call);
  require(launch.dynamic_shared_bytes <= max_dynamic_shared(context.config(), kernel, *launch.program));
  if (extra != nullptr && *extra != nullptr) {
    require(arguments == nullptr);
    copy_packed_arguments(extra, launch.parameters);
  } else {
    for (const KernelParameter& parameter : launch.program->parameters) {
      require(arguments != nullptr && *arguments != nullptr);
      std::memcpy(launch.parameters.data() + parameter.offset, *arguments++, parameter.bytes);
    }
  }
  owner.settings.heap_is_used |= kernel.uses_heap;
  owner.settings.printf_is_used |= kernel.uses_printf;
  auto view = runtime_view(context, owner, *kernel.library, *launch.program);
  return {.type = cudaGraphNodeTypeKernel,
          .work = std::move(launch),
          .runtime_view = std::move(view),
          .given = std::move(call)};
}

void launch_kernel(Context& context, const void* function, const cudaLaunchConfig_t& config, void** arguments,
                   void** extra) {
  if (rehearse_launch(context, function, config)) return;
  Stream& stream = context.stream(config.stream);
  Streams& streams = context.streams();
  // The driver API launches in the stream's context, and the runtime only on the current device.
  require(caller().api == Api::driver || context.context_of(stream).device == context.current_device(),
          cudaErrorInvalidResourceHandle);
  try {
    KernelCall call = call_of(function, config);
    if (call.attributes.find(cudaLaunchAttributePriority) == nullptr && stream.attributes.priority() != 0) {
      call.attributes.set(Attributes::Of::launch, cudaLaunchAttributePriority,
                          {.priority = stream.attributes.priority()});
    }
    require(stream.point.is_active() || !call.attributes.is_device_updatable(), cudaErrorNotSupported);
    const LaunchEvent begun = event_of(context, stream, call.attributes, cudaLaunchAttributeLaunchCompletionEvent);
    const LaunchEvent triggered = event_of(context, stream, call.attributes, cudaLaunchAttributeProgrammaticEvent);
    Operation operation = kernel_operation(context, context.context_of(stream), std::move(call), arguments, extra);

    // Approximation: the first event fires just before the kernel begins, and the second only when it has ended.
    const bool is_captured = stream.point.is_active();
    if (begun.event != nullptr && !is_captured) {
      context.driver().validate(operation.work);
      record(streams, stream, begun, {});
    }
    streams.enqueue(stream, std::move(operation));
    if (is_captured) record(streams, stream, begun, {cudaGraphKernelNodePortLaunchCompletion});
    record(streams, stream, triggered, {cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic});
  } catch (const DriverError&) {
    if (stream.point.is_active()) stream.point.capture->is_invalid = true;
    throw;
  }
}

}  // namespace warpsim::cuda
