// flags: -Xcompiler -pthread
// A kernel that polls managed memory is not deadlocked, since a host thread may yet write there. This one does so only
// after the time for which a deadlock's report waits for other threads' calls.
#include <chrono>
#include <thread>

#include "expect.h"

__global__ void await(int* flag) {
  while (atomicAdd_system(flag, 0) == 0) {
  }
  flag[1] = 1;
}

int main() {
  int* flag = nullptr;
  CUDA(cudaMallocManaged(&flag, 2 * sizeof(int)));
  flag[0] = flag[1] = 0;
  await<<<1, 1>>>(flag);
  std::thread releaser([flag] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    *static_cast<volatile int*>(flag) = 1;
  });
  const cudaError_t status = cudaDeviceSynchronize();
  releaser.join();
  EXPECT(status == cudaSuccess && flag[1] == 1, "a kernel that waited for the host did not end");
  return verdict();
}
