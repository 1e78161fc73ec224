// What tests/cli/test_device_launches.py runs. Each scene prints the status of a wait, and a word that it has made.
#include <cstdio>
#include <string>

__device__ unsigned word;

extern "C" __global__ void leaf(unsigned value) { atomicAdd(&word, value); }
extern "C" __global__ void branch(unsigned value) { leaf<<<2, 32, 0, cudaStreamTailLaunch>>>(value); }
extern "C" __global__ void root() { branch<<<1, 1, 0, cudaStreamFireAndForget>>>(blockIdx.x * blockDim.x + threadIdx.x); }
extern "C" __global__ void shared_stream() {
  __shared__ cudaStream_t stream;
  if (threadIdx.x == 0) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  __syncthreads();
  leaf<<<1, 1, 0, stream>>>(1);
}
extern "C" __global__ void store(int* nowhere) { *nowhere = 1; }
extern "C" __global__ void bad_child() { store<<<1, 1>>>(nullptr); }
extern "C" __global__ void bad_copy() { cudaMemcpyAsync(&word, nullptr, sizeof word, cudaMemcpyDeviceToDevice, nullptr); }
extern "C" __global__ void graph_launch() { cudaGraphLaunch(nullptr, cudaStreamGraphTailLaunch); }

int main(int, char** argv) {
  const std::string scene = argv[1];
  if (scene == "few_slots") cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 32);
  if (scene == "tree" || scene == "few_slots") root<<<3, 32>>>();
  if (scene == "shared_stream") shared_stream<<<1, 40>>>();
  if (scene == "bad_child") bad_child<<<1, 1>>>();
  if (scene == "bad_copy") bad_copy<<<1, 1>>>();
  if (scene == "graph_launch") graph_launch<<<1, 1>>>();
  unsigned made = 0;
  const cudaError_t code = cudaMemcpyFromSymbol(&made, word, sizeof made);
  std::printf("%d %u\n", code, made);
}
