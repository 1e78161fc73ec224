// flags: -rdc=true parts/linked_unit.cu --compress-mode=speed -Xfatbin -compress-all --default-stream per-thread
// Functions and variables across two units, in an LZ4 fat binary, on the per-thread default stream.
#include "check.h"

extern __device__ int twice(int);
extern __device__ int base;
static __device__ int own = 300;
__managed__ int result;

__global__ void combine() { result = twice(base) + own; }

int main() {
  const int seven = 7;
  combine<<<1, 1>>>();
  CUDA(cudaStreamSynchronize(0));
  CHECK(result == 341);
  CUDA(cudaMemcpyToSymbol(base, &seven, sizeof seven));

  // Only a per-thread null stream can be captured.
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CUDA(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  combine<<<1, 1>>>();
  CUDA(cudaStreamEndCapture(0, &graph));
  CUDA(cudaGraphInstantiate(&exec, graph, 0));
  CUDA(cudaGraphLaunch(exec, 0));
  CUDA(cudaDeviceSynchronize());
  CHECK(result == 315);

  CUDA(cudaDeviceReset());
  combine<<<1, 1>>>();
  CUDA(cudaDeviceSynchronize());
  CHECK(result == 341);
  std::printf("PASS\n");
}
