#include "frontend/cuda/stand_ins.h"

#include <fmt/core.h>

#include <filesystem>

#include "frontend/cuda/launches.h"
#include "support/process.h"
#include "support/text_file.h"

namespace warpsim::cuda {
namespace {

// Like a program's own code, a module is read at its first use and lasts as long as the process.
Library& stand_in_module(Context& context, const std::string& name) {
  struct Module {
    std::string ptx;
    Library* library = nullptr;
  };
  static auto& modules = *new std::map<std::string, Module>;
  Module& module = modules[name];
  if (module.library != nullptr) return *module.library;
  const std::string path = std::filesystem::path(library_path()).parent_path() / "warpsim/stand_ins" / (name + ".ptx");
  module.ptx = read_file(path, kMaxTextFileBytes);
  // nvcc compiles for nothing older than this, but the kernels that planners choose for older GPUs need no more.
  constexpr std::string_view kOldestTarget = ".target sm_75";
  if (const size_t at = module.ptx.find(kOldestTarget);
      at != std::string::npos && context.config().compute_capability < 75)
    module.ptx.replace(at, kOldestTarget.size(), fmt::format(".target sm_{}", context.config().compute_capability));
  void* handle = nullptr;
  module.library = &context.libraries.add(&handle, Library(module.ptx.c_str(), path));
  return *module.library;
}

Operation operation_for(Context& context, const Stream& stream, const KernelPlan& plan) {
  Kernel& kernel = context.add_kernel(stand_in_module(context, plan.module), plan.kernel);
  kernel.max_dynamic_shared = plan.shared_bytes;
  const auto to_cuda = [](const Dim3& shape) { return dim3(shape.x, shape.y, shape.z); };
  KernelCall call{&kernel, to_cuda(plan.grid), to_cuda(plan.block), plan.shared_bytes};
  if (const auto [x, y, z] = plan.cluster; x * y * z > 1)
    call.attributes.set(Attributes::Of::launch, cudaLaunchAttributeClusterDimension, {.clusterDim = {x, y, z}});
  Launch launch = configure_launch(context, context.context_of(stream), call);
  if (plan.parameters.size() > launch.parameters.size() || plan.operands.size() > StandIn::kMostOperands)
    throw InputError("warpsim has a bug: a plan does not fit its stand-in kernel, " + plan.kernel);
  std::ranges::copy(plan.parameters, launch.parameters.begin());
  return {.type = cudaGraphNodeTypeKernel, .work = std::move(launch), .given = std::move(call)};
}

Operation counter_memset(Driver& driver, u32 device) {
  static std::array<u64, kMostDevices> counters{};
  u64& counter = counters[device];
  if (driver.memory().find(counter) == nullptr)
    counter = driver.allocate(sizeof(u32), RegionKind::device, "a library's counter", device);
  return {.type = cudaGraphNodeTypeMemset, .work = Memset{{counter}, {sizeof(u32)}}};
}

}  // namespace

Operation stand_in_operation(Context& context, const Stream& stream, const KernelPlan& plan, StandIn stand_in) {
  Operation operation = operation_for(context, stream, plan);
  stand_in.operands = plan.operands;
  stand_in.loops = plan.loops;
  stand_in.team = plan.team;
  std::get<Launch>(operation.work).stand_in = std::make_shared<const StandIn>(std::move(stand_in));
  return operation;
}

void launch_stand_ins(Context& context, cudaStream_t stream, const std::string& name, std::span<const KernelPlan> plans,
                      decltype(StandIn::compute) compute, bool computes_in_estimate) {
  for (const KernelPlan& plan : plans) {
    Stream& queue = context.stream(stream);
    Operation operation = stand_in_operation(
        context, queue, plan,
        {.name = name, .compute = std::exchange(compute, nullptr), .computes_in_estimate = computes_in_estimate});
    if (plan.clears_counter)
      context.streams().enqueue(queue, counter_memset(context.driver(), context.context_of(queue).device));
    context.streams().enqueue(queue, std::move(operation));
  }
}

}  // namespace warpsim::cuda
