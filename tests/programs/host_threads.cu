// Four host threads race to initialise the runtime, then allocate, launch with their own shapes and copy at the same
// time.
#include <cuda_runtime.h>
#include <thread>
#include <vector>

#include "check.h"

constexpr int kWorkers = 4, kRounds = 8;
__device__ unsigned threads_run;

__global__ void stamp(int* out, int id) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = id * 1000000 + gridDim.x * 100000 + blockDim.x * 500 + i;
  atomicAdd(&threads_run, 1u);
}

static bool work(int id) {
  int blocks = id + 1, block = 16 * (id + 1), n = blocks * block;
  cudaStream_t stream;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) return false;
  for (int round = 0; round < kRounds; ++round) {
    int* d;
    std::vector<int> h(n, -1);
    if (cudaMalloc(&d, n * sizeof(int)) != cudaSuccess) return false;
    stamp<<<blocks, block, 0, stream>>>(d, id + round);
    if (cudaGetLastError() != cudaSuccess) return false;
    if (cudaMemcpyAsync(h.data(), d, n * sizeof(int), cudaMemcpyDeviceToHost, stream) != cudaSuccess) return false;
    if (cudaStreamSynchronize(stream) != cudaSuccess || cudaFree(d) != cudaSuccess) return false;
    for (int i = 0; i < n; ++i)
      if (h[i] != (id + round) * 1000000 + blocks * 100000 + block * 500 + i) return false;
  }
  return cudaStreamDestroy(stream) == cudaSuccess;
}

int main() {
  bool ok[kWorkers] = {};
  std::vector<std::thread> workers;
  for (int id = 0; id < kWorkers; ++id) workers.emplace_back([id, &ok] { ok[id] = work(id); });
  for (std::thread& w : workers) w.join();

  unsigned want = 0, got = 0;
  for (int id = 0; id < kWorkers; ++id) {
    CHECK(ok[id]);
    want += kRounds * 16 * (id + 1) * (id + 1);
  }
  CUDA(cudaMemcpyFromSymbol(&got, threads_run, sizeof got));
  CHECK(got == want);
  std::printf("PASS\n");
  return 0;
}
