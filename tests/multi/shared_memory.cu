// Two processes, on the first GPU and the last, count in one's memory at once, and order their work by an event.
#include <sys/wait.h>
#include <unistd.h>

#include "nccl_calls.h"

constexpr int kBlocks = 64, kThreads = 128, kRounds = 20;

__global__ void count(int* total) {
  for (int round = 0; round < kRounds; ++round) atomicAdd_system(total, 1);
}
__global__ void negate(int* total) { *total = -*total; }

struct Handles {
  cudaIpcMemHandle_t memory;
  cudaIpcEventHandle_t event;
};

int main() {
  int to_child[2], to_parent[2], *total = nullptr, devices = 0;
  MUST(pipe(to_child) || pipe(to_parent));
  Handles handles;
  cudaEvent_t counted;
  char token = 0;
  if (fork() == 0) {
    MUST(read(to_child[0], &handles, sizeof handles) != sizeof handles || cudaGetDeviceCount(&devices) || cudaSetDevice(devices - 1));
    MUST(cudaIpcOpenMemHandle(reinterpret_cast<void**>(&total), handles.memory, cudaIpcMemLazyEnablePeerAccess));
    MUST(cudaIpcOpenEventHandle(&counted, handles.event));
    count<<<kBlocks, kThreads>>>(total);
    MUST(cudaEventRecord(counted) || write(to_parent[1], &token, 1) != 1);
    MUST(cudaDeviceSynchronize() || cudaIpcCloseMemHandle(total));
    return 0;
  }
  int value = 5;
  MUST(cudaMalloc(&total, sizeof value) || cudaMemcpy(total, &value, sizeof value, cudaMemcpyDefault) || cudaDeviceSynchronize());
  MUST(cudaEventCreateWithFlags(&counted, cudaEventInterprocess | cudaEventDisableTiming));
  MUST(cudaIpcGetMemHandle(&handles.memory, total) || cudaIpcGetEventHandle(&handles.event, counted));
  MUST(write(to_child[1], &handles, sizeof handles) != sizeof handles || read(to_parent[0], &token, 1) != 1);
  count<<<kBlocks, kThreads>>>(total);
  MUST(cudaStreamWaitEvent(nullptr, counted));
  negate<<<1, 1>>>(total);
  MUST(cudaMemcpy(&value, total, sizeof value, cudaMemcpyDefault) || cudaEventQuery(counted));
  wait(nullptr);
  std::puts(value == -5 - 2 * kBlocks * kThreads * kRounds ? "PASS" : "FAIL");
}
