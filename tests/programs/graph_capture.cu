// A graph built by stream capture: nothing runs while capturing, arguments are frozen, and replays read fresh input.
#include <cuda_runtime.h>

#include "check.h"

constexpr int kCount = 128;
__device__ int launches;

__global__ void weighted_sum(const int* in, int* sum, int weight) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(sum, in[i] * weight);
  if (i == 0) ++launches;
}

int main() {
  int *host_in, *host_sum, *in, *sum;
  CUDA(cudaMallocHost(&host_in, kCount * sizeof(int)));
  CUDA(cudaMallocHost(&host_sum, sizeof(int)));
  CUDA(cudaMalloc(&in, kCount * sizeof(int)));
  CUDA(cudaMalloc(&sum, sizeof(int)));
  *host_sum = -1;
  cudaStream_t stream;
  CUDA(cudaStreamCreate(&stream));

  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaStreamIsCapturing(stream, &status));
  CHECK(status == cudaStreamCaptureStatusActive);
  CUDA(cudaMemcpyAsync(in, host_in, kCount * sizeof(int), cudaMemcpyHostToDevice, stream));
  CUDA(cudaMemsetAsync(sum, 0, sizeof(int), stream));
  for (int weight = 2; weight <= 3; ++weight) weighted_sum<<<2, kCount / 2, 0, stream>>>(in, sum, weight);
  CUDA(cudaMemcpyAsync(host_sum, sum, sizeof(int), cudaMemcpyDeviceToHost, stream));
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGetLastError());

  size_t nodes = 0;
  int count = -1;
  CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(nodes == 5);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaMemcpyFromSymbol(&count, launches, sizeof count));
  CHECK(count == 0 && *host_sum == -1);

  cudaGraphExec_t exec;
  CUDA(cudaGraphInstantiate(&exec, graph, 0));
  CUDA(cudaGraphDestroy(graph));  // The executable graph stands alone.
  for (int replay = 0; replay < 3; ++replay) {
    int want = 0;
    for (int i = 0; i < kCount; ++i) want += 5 * (host_in[i] = i * (replay + 1) - 9);
    CUDA(cudaGraphLaunch(exec, stream));
    CUDA(cudaStreamSynchronize(stream));
    CHECK(*host_sum == want);
  }
  CUDA(cudaMemcpyFromSymbol(&count, launches, sizeof count));
  CHECK(count == 6);

  CUDA(cudaGraphExecDestroy(exec));
  CUDA(cudaStreamDestroy(stream));
  CUDA(cudaFreeHost(host_in));
  CUDA(cudaFreeHost(host_sum));
  CUDA(cudaFree(in));
  CUDA(cudaFree(sum));
  std::printf("PASS\n");
  return 0;
}
