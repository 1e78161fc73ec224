// link_scenes SCENE: one use of the links between GPUs 0 and 1, which prints a figure or goes wrong.
#include <string>

#include "nccl_calls.h"

constexpr size_t kBytes = 16 << 20;

__global__ void chase(const volatile long long* cells, long long* cycles) {
  long long next = 0, start = 0;
  for (int i = 0; i < 128; ++i) {
    if (i == 64) start = clock64();
    next = cells[next + i % 64 * 16];
  }
  *cycles = (clock64() - start) / 64 + next;
}
__global__ void copy(int4* to, const int4* from) { to[blockIdx.x * blockDim.x + threadIdx.x] = from[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}

int main(int, char** argv) {
  const std::string scene = argv[1];
  int count = 0;
  MUST(cudaGetDeviceCount(&count));
  if (scene == "list") {
    for (int d = 0, bus = 0; d < count; ++d) {
      MUST(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, d));
      std::printf("%d ", bus - 1);
    }
    return 0;
  }

  int4* buffers[3];
  cudaStream_t streams[3];
  for (int d = count - 1; d >= 0; --d) {
    MUST(cudaSetDevice(d) || cudaMalloc(&buffers[d], kBytes) || cudaStreamCreate(&streams[d]));
    for (int peer = 0; peer < count && scene != "closed" && scene != "staged"; ++peer) MUST(peer != d && cudaDeviceEnablePeerAccess(peer, 0));
  }
  if (scene == "latency" || scene == "closed") {
    long long cycles = 0;
    chase<<<1, 1>>>(reinterpret_cast<long long*>(buffers[1]), reinterpret_cast<long long*>(buffers[0]));
    if (cudaMemcpy(&cycles, buffers[0], sizeof cycles, cudaMemcpyDefault) == cudaSuccess) std::printf("%lld\n", cycles);
    return 0;
  }
  if (scene == "deadlock") {
    await<<<1, 1>>>(&buffers[1]->x);
    MUST(cudaSetDevice(1));
    await<<<1, 1>>>(&buffers[0]->x);
    cudaDeviceSynchronize();
    return 0;
  }

  // The rest print gigabytes a second.
  cudaEvent_t start, end;
  copy<<<1, 1, 0, streams[0]>>>(buffers[0], buffers[0]);
  MUST(cudaEventCreate(&start) || cudaEventCreate(&end) || cudaEventRecord(start, streams[0]));
  if (scene == "stores" || scene == "loads") {
    copy<<<kBytes / sizeof(int4) / 256, 256, 0, streams[0]>>>(buffers[scene == "stores"], buffers[scene == "loads"]);
  } else {
    MUST(cudaMemcpyPeerAsync(buffers[1], 1, buffers[0], 0, kBytes, streams[0]));
  }
  if (scene == "both_ways") MUST(cudaMemcpyPeerAsync(buffers[0], 0, buffers[1], 1, kBytes, streams[1]));
  if (scene == "two_into_one") MUST(cudaMemcpyPeerAsync(buffers[1], 1, buffers[2], 2, kBytes, streams[2]));
  float ms = 0;
  MUST(cudaEventRecord(end, streams[0]) || cudaEventSynchronize(end) || cudaEventElapsedTime(&ms, start, end));
  std::printf("%.1f\n", kBytes / ms / 1e6);
}
