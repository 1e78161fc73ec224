// Calls that CUDA has long deprecated and PyCUDA still makes: a launch that is set up step by step, and counted
// references to a context.
#include <algorithm>

#include "frontend/cuda/driver/adapt.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

constexpr size_t kMostStagedBytes = 32'764;  // a kernel's parameters

// How often cuCtxAttach has added to the one reference that a context is made with, by the context's id.
std::map<u64, u32>& attachments() {
  static auto* const counts = new std::map<u64, u32>;
  return *counts;
}

template <class Change>
CUresult stage(CUfunction function, Change change) {
  return drive([&](Context& c) { change(c.kernel(function).staged); });
}

}  // namespace

CUresult cuCtxAttach(CUcontext* context, unsigned flags) {
  return drive([&](Context& c) {
    require(flags == 0);
    at(context) = handle_of(&c.current());
    ++attachments()[c.current().id];
  });
}
CUresult cuCtxDetach(CUcontext context) {
  return drive([&](Context& c) {
    // A context that a kernel's fault has spoilt can still be let go.
    require(!caller().contexts.empty() && context == handle_of(&c.current_or_primary()), cudaErrorDeviceUninitialized);
    const auto found = attachments().find(c.current_or_primary().id);
    if (found == attachments().end()) return check(static_cast<cudaError_t>(cuCtxDestroy(context)));
    if (--found->second == 0) attachments().erase(found);
  });
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig* banks) {
  return result(cudaDeviceGetSharedMemConfig(as<cudaSharedMemConfig*>(banks)));
}
CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks) {
  return result(cudaDeviceSetSharedMemConfig(static_cast<cudaSharedMemConfig>(banks)));
}
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig banks) {
  return result(cudaFuncSetSharedMemConfig(function, static_cast<cudaSharedMemConfig>(banks)));
}

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return stage(function, [&](StagedLaunch& launch) {
    require(x > 0 && y > 0 && z > 0);
    launch.block = {static_cast<u32>(x), static_cast<u32>(y), static_cast<u32>(z)};
  });
}
CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return stage(function, [&](StagedLaunch& launch) { launch.shared_bytes = bytes; });
}
CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return stage(function, [&](StagedLaunch& launch) {
    require(bytes <= kMostStagedBytes);
    launch.parameters.resize(bytes);
  });
}
CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  return stage(function, [&](StagedLaunch& launch) {
    const size_t end = static_cast<size_t>(offset) + bytes;
    require(offset >= 0 && end <= kMostStagedBytes && value != nullptr);
    if (launch.parameters.size() < end) launch.parameters.resize(end);
    std::copy_n(static_cast<const u8*>(value), bytes, launch.parameters.begin() + offset);
  });
}
CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}
CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  StagedLaunch launch;
  if (const CUresult code = stage(function, [&](const StagedLaunch& staged) { launch = staged; })) return code;
  size_t bytes = launch.parameters.size();
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, launch.parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  return cuLaunchKernel(function, width, height, 1, launch.block.x, launch.block.y, launch.block.z, launch.shared_bytes,
                        stream, nullptr, extra);
}
CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}
CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
