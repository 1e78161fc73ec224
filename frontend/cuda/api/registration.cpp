// The calls that nvcc's host code makes: registering a program's code, and <<<>>>.
#include "frontend/cuda/api/entry.h"

using namespace warpsim;
using namespace warpsim::cuda;

extern "C" {

void* __cudaRegisterFatBinary(void* wrapper) {
  void* handle = nullptr;
  with_context([&](Context& c) { c.libraries.add(&handle, Library(wrapper)); });
  return handle;
}

void __cudaRegisterFatBinaryEnd(void* /*handle*/) {}

// Its variables stay, since queued work may use them; only the host's addresses, which may be reused, are forgotten.
void __cudaUnregisterFatBinary(void* handle) {
  with_context([&](Context& c) {
    c.forget_handles(c.libraries[handle]);
    c.libraries[handle].forget_host();
  });
}

void __cudaRegisterFunction(void* handle, const char* stub, char* /*unused*/, const char* name) {
  with_context([&](Context& c) { c.add_kernel(c.libraries[handle], name, stub); });
}

void __cudaRegisterVar(void* handle, char* shadow, char* /*unused*/, const char* name) {
  with_context([&](Context& c) { c.add_symbol(c.libraries[handle], name, shadow); });
}

void __cudaRegisterManagedVar(void* handle, void** pointer, char* /*unused*/, const char* name) {
  with_context([&](Context& c) {
    c.libraries[handle].add_managed_variable(name, pointer);
    c.add_symbol(c.libraries[handle], name, static_cast<void*>(pointer), true);
  });
}

char __cudaInitModule(void* handle) {
  return call([&](Context& c) { c.libraries[handle].load(c.driver(), c.current_device()); }) == cudaSuccess ? 1 : 0;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  caller().configurations.push_back({grid, block, shared, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  if (caller().configurations.empty()) return noted(cudaErrorMissingConfiguration);
  const cudaLaunchConfig_t config = caller().configurations.back();
  caller().configurations.pop_back();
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
