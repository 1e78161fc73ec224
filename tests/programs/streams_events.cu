// Async copies from pinned memory on two streams ordered by re-recorded events, a host callback, and event timing.
#include <cuda_runtime.h>
#include <initializer_list>

#include "check.h"

constexpr int kCount = 256, kRounds = 3;

__global__ void affine(int* v, int scale, int shift) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  v[i] = v[i] * scale + shift;
}

struct Probe {
  const int* source;
  int seen;
};
static void CUDART_CB look(void* p) {
  Probe* probe = static_cast<Probe*>(p);
  probe->seen = probe->source[kCount - 1];
}

int main() {
  constexpr size_t bytes = kCount * sizeof(int);
  int *in, *out, *d;
  CUDA(cudaMallocHost(&in, bytes));
  CUDA(cudaHostAlloc(&out, bytes, cudaHostAllocDefault));
  CUDA(cudaMalloc(&d, bytes));
  for (int i = 0; i < kCount; ++i) {
    in[i] = i;
    out[i] = -1;
  }

  cudaStream_t a, b;
  CUDA(cudaStreamCreate(&a));
  CUDA(cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking));
  cudaEvent_t start, stop, baton, unused;
  CUDA(cudaEventCreate(&start));
  CUDA(cudaEventCreate(&stop));
  CUDA(cudaEventCreateWithFlags(&baton, cudaEventDisableTiming));
  CUDA(cudaEventCreate(&unused));

  CUDA(cudaStreamWaitEvent(b, unused, 0));  // An event never recorded holds nothing up.
  CUDA(cudaEventRecord(start, a));
  CUDA(cudaMemcpyAsync(d, in, bytes, cudaMemcpyHostToDevice, a));
  for (int round = 0; round < kRounds; ++round) {
    // Each wait refers to the latest record at the time of the call, not to later ones.
    affine<<<4, 64, 0, a>>>(d, 2, 1);
    CUDA(cudaEventRecord(baton, a));
    CUDA(cudaStreamWaitEvent(b, baton, 0));
    affine<<<4, 64, 0, b>>>(d, 3, -round);
    CUDA(cudaEventRecord(baton, b));
    CUDA(cudaStreamWaitEvent(a, baton, 0));
  }
  CUDA(cudaGetLastError());
  Probe probe{out, 0};
  CUDA(cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, a));
  CUDA(cudaLaunchHostFunc(a, look, &probe));
  CUDA(cudaEventRecord(stop, a));
  CUDA(cudaEventSynchronize(stop));
  CUDA(cudaEventQuery(stop));

  for (int i = 0; i < kCount; ++i) {
    int want = i;
    for (int round = 0; round < kRounds; ++round) want = (want * 2 + 1) * 3 - round;
    CHECK(out[i] == want);
  }
  CHECK(probe.seen == out[kCount - 1]);
  float ms = -1;
  CUDA(cudaEventElapsedTime(&ms, start, stop));
  CHECK(ms > 0);
  CUDA(cudaStreamSynchronize(b));
  CUDA(cudaStreamQuery(b));

  for (cudaEvent_t e : {start, stop, baton, unused}) CUDA(cudaEventDestroy(e));
  CUDA(cudaStreamDestroy(a));
  CUDA(cudaStreamDestroy(b));
  CUDA(cudaFreeHost(in));
  CUDA(cudaFreeHost(out));
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
