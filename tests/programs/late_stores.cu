// Two races that llm.c has too, and that a card hides: no warp can overwrite a value until a global load is back, and
// by then the others have read it.
#include "check.h"

constexpr int kWarps = 4, kRounds = 4;

__global__ void sum_rounds(const int* terms, int* sums) {
  __shared__ int slots[kWarps];
#pragma unroll 1
  for (int round = 0; round < kRounds; ++round) {
    slots[threadIdx.x / 32] = terms[1024 * round + threadIdx.x / 32];
    __syncthreads();
    int sum = 0;
    for (const int slot : slots) sum += slot;
    sums[round * blockDim.x + threadIdx.x] = sum;
  }
}

// The last warp reads what the first is about to change.
__global__ void keep_first(int* values, int* kept) {
  __syncthreads();
  if (threadIdx.x == blockDim.x - 1) *kept = values[0];
  values[threadIdx.x] += 1;
}

int main() {
  static int terms[1024 * kRounds], sums[kRounds][32 * kWarps];
  for (int i = 0; i < 1024 * kRounds; ++i) terms[i] = i / 1024 + 1;
  int *device_terms, *device_sums;
  CUDA(cudaMalloc(&device_terms, sizeof terms));
  CUDA(cudaMalloc(&device_sums, sizeof sums));
  CUDA(cudaMemcpy(device_terms, terms, sizeof terms, cudaMemcpyHostToDevice));
  sum_rounds<<<1, 32 * kWarps>>>(device_terms, device_sums);
  CUDA(cudaMemcpy(sums, device_sums, sizeof sums, cudaMemcpyDeviceToHost));
  for (int round = 0; round < kRounds; ++round) {
    for (const int sum : sums[round]) CHECK(sum == kWarps * (round + 1));
  }
  keep_first<<<1, 32 * kWarps>>>(device_terms, device_sums);
  CUDA(cudaMemcpy(sums, device_sums, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(sums[0][0] == terms[0]);
  std::puts("PASS");
}
