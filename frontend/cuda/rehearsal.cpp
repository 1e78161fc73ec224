#include "frontend/cuda/rehearsal.h"

#include <fmt/core.h>

#include "frontend/cuda/context.h"

namespace warpsim::cuda {

namespace {

bool has_ptx(Context& context, Kernel& kernel) {
  if (kernel.has_ptx) return *kernel.has_ptx;
  try {
    kernel.library->prepare(context.driver(), context.current_device(), kernel, context.session().registers());
    return kernel.has_ptx.emplace(true);
  } catch (const NoUsablePtx&) {
    return kernel.has_ptx.emplace(false);
  }
}

// CUB picks its kernels by the target of whichever one it asks about, so this has the GPU's own.
Kernel& understudy(Context& context) {
  static Library* const library = [&context] {
    const auto* text =
        new std::string(fmt::format(".version 8.8\n.target sm_{}\n.address_size 64\n.entry understudy() {{ ret; }}\n",
                                    context.config().compute_capability));
    void* handle = nullptr;
    return &context.libraries.add(&handle, Library(text->c_str(), "understudy.ptx"));
  }();
  return library->kernel("understudy");
}

}  // namespace

// Never destroyed, since a thread's own destructors still make calls.
std::vector<Rehearsal>& rehearsals() {
  thread_local auto* const own = new std::vector<Rehearsal>;
  return *own;
}

Kernel& kernel_or_understudy(Context& context, Kernel& kernel) {
  return rehearsals().empty() || has_ptx(context, kernel) ? kernel : understudy(context);
}

bool rehearse_launch(Context& context, const void* function, const cudaLaunchConfig_t& config) {
  if (rehearsals().empty()) return false;
  Kernel& kernel = context.kernel(function);
  Rehearsal& rehearsal = rehearsals().back();
  rehearsal.has_closed_launch |= !has_ptx(context, kernel);
  rehearsal.seen.push_back({kernel.name.c_str(), config.gridDim, config.blockDim, config.dynamicSmemBytes});
  return true;
}

bool rehearse(const AddressSpace& memory, const Operation& operation) {
  if (rehearsals().empty()) return false;
  Rehearsal& rehearsal = rehearsals().back();
  if (const auto* launch = std::get_if<Launch>(&operation.work); launch != nullptr && launch->stand_in != nullptr) {
    rehearsal.stand_ins.push_back(operation);
  } else if (const auto* fill = std::get_if<Memset>(&operation.work)) {
    if (fill->extent.bytes() != 0) rehearsal.seen.push_back({"memset", {}, {}, fill->extent.bytes()});
  } else if (const auto* copy = std::get_if<Copy>(&operation.work)) {
    if (copy->extent.bytes() == 0) return true;
    const Region* to = memory.find(copy->to.address);
    rehearsal.reads_back |= to == nullptr || to->kind == RegionKind::pinned;
    require(!rehearsal.reads_back, cudaErrorNotPermitted);
    rehearsal.seen.push_back({"memcpy", {}, {}, copy->extent.bytes()});
  } else {
    return false;  // The caching allocator's events are real, whoever frees a block.
  }
  return true;
}

}  // namespace warpsim::cuda
