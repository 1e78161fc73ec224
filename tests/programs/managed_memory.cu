// A few kilobytes of managed memory holding host-written pointers, a __managed__ variable, and pointer attributes.
#include <cuda_runtime.h>

#include "check.h"

struct Span {
  int* data;
  int count;
};
__managed__ int total = 1000;

__global__ void accumulate(Span* span) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= span->count) return;
  atomicAdd(&total, span->data[i]);
  span->data[i] *= 2;
}

int main() {
  constexpr int n = 1500;
  Span* span;
  int* data;
  CUDA(cudaMallocManaged(&span, sizeof(Span)));
  CUDA(cudaMallocManaged(&data, n * sizeof(int)));
  CHECK(total == 1000);
  *span = Span{data, n};
  for (int i = 0; i < n; ++i) data[i] = i;

  accumulate<<<12, 128>>>(span);
  CUDA(cudaGetLastError());
  CUDA(cudaDeviceSynchronize());
  CHECK(total == 1000 + n * (n - 1) / 2);
  for (int i = 0; i < n; ++i) CHECK(data[i] == 2 * i);

  total = 0;
  *span = Span{data + 100, 10};
  accumulate<<<1, 32>>>(span);
  CUDA(cudaGetLastError());
  CUDA(cudaDeviceSynchronize());
  CHECK(total == 2090 && data[99] == 198 && data[100] == 400 && data[109] == 436 && data[110] == 220);

  int copy[2], *plain;
  CUDA(cudaMemcpy(copy, data + 109, sizeof copy, cudaMemcpyDefault));
  CHECK(copy[0] == 436 && copy[1] == 220);

  CUDA(cudaMalloc(&plain, 64));
  cudaPointerAttributes attr;
  CUDA(cudaPointerGetAttributes(&attr, data + 7));
  CHECK(attr.type == cudaMemoryTypeManaged);
  CUDA(cudaPointerGetAttributes(&attr, plain + 3));
  CHECK(attr.type == cudaMemoryTypeDevice);
  CUDA(cudaFree(plain));
  CUDA(cudaFree(data));
  CUDA(cudaFree(span));
  std::printf("PASS\n");
  return 0;
}
