// Bad launch shapes and bad calls are refused with errors that can be peeked, clear when read, and leave the device
// usable.
#include <cuda_runtime.h>
#include <cstring>

#include "check.h"

__global__ void count(int* n) { atomicAdd(n, 1); }
__global__ void __launch_bounds__(64) bounded(int* n) { atomicAdd(n, 1); }

// Runtime releases differ in which of these codes a refused launch gives.
static bool refused() {
  cudaError_t e = cudaPeekAtLastError();
  bool known = e == cudaErrorInvalidConfiguration || e == cudaErrorInvalidValue || e == cudaErrorLaunchOutOfResources;
  return known && cudaPeekAtLastError() == e && cudaGetLastError() == e && cudaGetLastError() == cudaSuccess;
}

int main() {
  int *n, h = -1;
  CUDA(cudaMalloc(&n, sizeof(int)));
  CUDA(cudaMemset(n, 0, sizeof(int)));

  count<<<1, 1025>>>(n);
  CHECK(refused());
  count<<<1, dim3(32, 32, 2)>>>(n);
  CHECK(refused());
  count<<<1, dim3(1, 1, 65)>>>(n);
  CHECK(refused());
  count<<<0, 32>>>(n);
  CHECK(refused());
  count<<<dim3(1, 65536), 1>>>(n);
  CHECK(refused());
  count<<<1, 32, 1 << 20>>>(n);
  CHECK(refused());
  bounded<<<1, 128>>>(n);
  CHECK(refused());

  // A later successful call neither fails nor erases the recorded error.
  void* huge = nullptr;
  CHECK(cudaMalloc(&huge, size_t(1) << 46) == cudaErrorMemoryAllocation);
  CUDA(cudaDeviceSynchronize());
  CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
  CUDA(cudaGetLastError());

  int devices = 0;
  CUDA(cudaGetDeviceCount(&devices));
  CHECK(cudaSetDevice(devices) == cudaErrorInvalidDevice);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CUDA(cudaFree(nullptr));
  CHECK(std::strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue") == 0);
  CHECK(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);

  // None of the refused launches ran; launches at the limits do.
  count<<<1, 1024>>>(n);
  bounded<<<1, 64>>>(n);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(&h, n, sizeof h, cudaMemcpyDeviceToHost));
  CHECK(h == 1024 + 64);
  CUDA(cudaFree(n));
  std::printf("PASS\n");
  return 0;
}
