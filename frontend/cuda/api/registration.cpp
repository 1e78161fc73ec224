// The calls that nvcc's host code makes: registering a program's code, and <<<>>>.
#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

namespace {

// A stack, since a launch's arguments may launch.
std::vector<cudaLaunchConfig_t>& pending_configurations() {
  // Never destroyed: a thread's own destructors may launch.
  thread_local auto* const stack = new std::vector<cudaLaunchConfig_t>;
  return *stack;
}

}  // namespace

extern "C" {

void* __cudaRegisterFatBinary(void* wrapper) {
  void* handle = nullptr;
  call([&](Context& c) { c.libraries.add(&handle, {wrapper, binary_holding(wrapper)}); });
  return handle;
}

void __cudaRegisterFatBinaryEnd(void* /*handle*/) {}

// Its variables stay, since queued work may use them; only the host's addresses, which may be reused, are forgotten.
void __cudaUnregisterFatBinary(void* handle) {
  with_context([&](Context& c) {
    const Library* library = &c.libraries[handle];
    std::erase_if(c.kernels, [library](const auto& entry) { return entry.second->library == library; });
    std::erase_if(c.symbols, [library](const auto& entry) { return entry.second.library == library; });
    c.libraries[handle].forget_host();
  });
}

void __cudaRegisterFunction(void* handle, const char* stub, char* /*unused*/, const char* name) {
  call([&](Context& c) { c.kernels[stub] = &c.adopt_kernel(c.libraries[handle], name); });
}

void __cudaRegisterVar(void* handle, char* shadow, char* /*unused*/, const char* name) {
  call([&](Context& c) { c.symbols[shadow] = {&c.libraries[handle], name}; });
}

void __cudaRegisterManagedVar(void* handle, void** pointer, char* /*unused*/, const char* name) {
  call([&](Context& c) {
    c.libraries[handle].add_managed_variable(name, pointer);
    c.symbols[static_cast<void*>(pointer)] = {&c.libraries[handle], name};
  });
}

char __cudaInitModule(void* handle) {
  return call([&](Context& c) { c.libraries[handle].load(c.driver()); }) == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pending_configurations().push_back({grid, block, shared, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  if (pending_configurations().empty()) return noted(cudaErrorMissingConfiguration);
  const cudaLaunchConfig_t config = pending_configurations().back();
  pending_configurations().pop_back();
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared = config.dynamicSmemBytes;
  *stream = config.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) { return cudaGetKernel(kernel, stub); }

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

}  // extern "C"

WARPSIM_PER_THREAD(__cudaLaunchKernel_ptsz, __cudaLaunchKernel)
