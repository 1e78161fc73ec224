// __constant__ and __device__ variables with initialisers (partial, zero, pointer-valued) and the symbol copy calls.
#include <cuda_runtime.h>

#include "check.h"

struct Entry {
  char key;
  double weight;
};

__constant__ int coeff[8] = {3, -1, 4, -1, 5};
__constant__ Entry entries[2] = {{'x', 0.5}, {'y', -8.0}};
__device__ int table[4] = {10, 20, 30, 40};
__device__ int* cursor = &table[2];
__device__ char word[] = "warp";
__device__ unsigned calls;

__global__ void gather(int* out) {
  int t = threadIdx.x;
  out[t] = coeff[t] * 1000 + *cursor + word[t % 5] + entries[t % 2].key + int(entries[t % 2].weight * 2);
  atomicAdd(&calls, 1u);
}

static void run(int* d, const int* c, int pointee) {
  int h[8];
  gather<<<1, 8>>>(d);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int t = 0; t < 8; ++t) CHECK(h[t] == c[t] * 1000 + pointee + "warp"[t % 5] + (t % 2 ? 'y' - 16 : 'x' + 1));
}

int main() {
  // Initial values must be readable before any kernel has run.
  int c[8];
  CUDA(cudaMemcpyFromSymbol(c, coeff, sizeof c));
  CHECK(c[0] == 3 && c[3] == -1 && c[4] == 5 && c[5] == 0 && c[7] == 0);

  int* d;
  CUDA(cudaMalloc(&d, sizeof c));
  run(d, c, 30);

  c[5] = 9;
  c[6] = -2;
  CUDA(cudaMemcpyToSymbol(coeff, c + 5, 2 * sizeof(int), 5 * sizeof(int)));
  int *address, *stored, replacement = 77;
  size_t bytes;
  CUDA(cudaGetSymbolAddress((void**)&address, table));
  CUDA(cudaGetSymbolSize(&bytes, table));
  CHECK(bytes == 4 * sizeof(int));
  CUDA(cudaMemcpyFromSymbol(&stored, cursor, sizeof stored));
  CHECK(stored == address + 2);
  CUDA(cudaMemcpy(address + 2, &replacement, sizeof(int), cudaMemcpyHostToDevice));
  run(d, c, 77);

  unsigned n;
  CUDA(cudaMemcpyFromSymbol(&n, calls, sizeof n));
  CHECK(n == 16);
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
