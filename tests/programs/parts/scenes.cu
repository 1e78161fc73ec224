// What tests/cli/test_exec.py runs; the argument picks a scene.
#include <string>

#include "../check.h"

struct Span {
  float* data;
  int count;
};
__constant__ float step;

__global__ void grow(Span span) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < span.count) span.data[i] += step;
}
__global__ void poke(float* data, int index) { data[index] = 1; }

int main(int argc, char** argv) {
  const std::string scene = argc > 1 ? argv[1] : "";
  constexpr int kCount = 1 << 16;
  const float two = 2;
  float* data;
  CUDA(scene == "managed" ? cudaMallocManaged(&data, kCount * 4) : cudaMalloc(&data, kCount * 4));
  for (int i = 0; scene == "managed" && i < kCount; ++i) data[i] = 0;
  CUDA(cudaMemcpyToSymbol(step, &two, sizeof two));
  for (int i = 0; i < 3; ++i) {
    grow<<<kCount / 256, 256>>>({data, kCount});
    poke<<<1, 1>>>(data, scene == "fault" ? kCount : 1);
  }
  if (scene == "abandon") return 7;

  const cudaError_t error = cudaDeviceSynchronize();
  if (scene == "fault") {
    CHECK(error == cudaErrorIllegalAddress && cudaGetLastError() == error && cudaMalloc(&data, 4) == error);
    CUDA(cudaDeviceReset());
    CUDA(cudaMalloc(&data, 4));
  }
  if (scene == "managed") CHECK(data[0] == 6);
  if (scene == "unsupported") {
    cudaExternalSemaphore_t semaphore;
    const cudaExternalSemaphoreHandleDesc handle{};
    CHECK(cudaImportExternalSemaphore(&semaphore, &handle) == cudaErrorNotSupported);
  }
  std::printf("done\n");
}
