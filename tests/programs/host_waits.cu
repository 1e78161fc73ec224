// A host that waits for the device without calling it: on a flag in mapped memory, and on a callback.
#include <atomic>
#include <thread>

#include "check.h"

__global__ void answer(volatile int* flags) {
  flags[0] = 1;
  __threadfence_system();
  while (flags[1] == 0) continue;
  flags[2] = 42;
}

int main() {
  volatile int* flags;
  CUDA(cudaHostAlloc(const_cast<int**>(&flags), 3 * sizeof(int), cudaHostAllocMapped));
  flags[0] = flags[1] = flags[2] = 0;
  static std::atomic<bool> called;
  answer<<<1, 1>>>(flags);
  CUDA(cudaLaunchHostFunc(0, [](void*) { called = true; }, nullptr));
  CHECK(cudaStreamQuery(0) == cudaErrorNotReady);
  while (flags[0] == 0) std::this_thread::yield();
  flags[1] = 1;
  while (!called) std::this_thread::yield();
  CHECK(flags[2] == 42);
  CUDA(cudaGetLastError());
  std::printf("PASS\n");
}
