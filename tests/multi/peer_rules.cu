// What the runtime does with three GPUs: memory, variables, streams and events of their own, and the ways between them.
#include <vector>

#include "nccl_calls.h"

#define CHECK(holds) MUST(!(holds))

__device__ int own = 7;
__managed__ int common = 0;

__global__ void add_own(int* to, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] += own;
}
__global__ void count_visit() { atomicAdd_system(&common, 1); }
__global__ void nap(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
}
// Each answers the other's last number with the next.
__global__ void rally(volatile int* mine, volatile int* theirs, int first, int last) {
  for (int ball = first; ball <= last; ball += 2) {
    while (*mine != ball - 1) continue;
    *theirs = ball;
  }
}

int value_at(const int* place) {
  int value = 0;
  MUST(cudaMemcpy(&value, place, sizeof value, cudaMemcpyDefault));
  return value;
}

void check_own_things(int* const* cells) {
  size_t free_before = 0, free_after = 0, total = 0;
  void* large = nullptr;
  MUST(cudaSetDevice(0) || cudaMemGetInfo(&free_before, &total) || cudaSetDevice(1) || cudaMalloc(&large, total / 4 * 3));
  CHECK(cudaMalloc(&large, total / 2) == cudaErrorMemoryAllocation);
  MUST(cudaSetDevice(0) || cudaMemGetInfo(&free_after, &total));
  CHECK(free_after == free_before);

  const int changed = 100;
  MUST(cudaSetDevice(2) || cudaMemcpyToSymbol(own, &changed, sizeof changed));
  for (int d = 0; d < 3; ++d) {
    MUST(cudaSetDevice(d));
    add_own<<<1, 1>>>(cells[d], 1);
    count_visit<<<1, 1>>>();
    MUST(cudaDeviceSynchronize());
    CHECK(value_at(cells[d]) == (d == 2 ? 100 : 7));
  }
  CHECK(common == 3);
}

void check_streams() {
  cudaStream_t stream;
  cudaEvent_t first, second;
  MUST(cudaSetDevice(1) || cudaStreamCreate(&stream) || cudaEventCreate(&first) || cudaEventRecord(first, stream));
  nap<<<1, 1, 0, stream>>>(200'000);
  MUST(cudaSetDevice(0) || cudaEventCreate(&second) || cudaEventRecord(second) || cudaDeviceSynchronize());
  float ms = 0;
  CHECK(cudaEventRecord(second, stream) == cudaErrorInvalidResourceHandle);
  CHECK(cudaEventElapsedTime(&ms, first, second) == cudaErrorInvalidResourceHandle);
  cudaGetLastError();
  nap<<<1, 1, 0, stream>>>(1);
  CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  MUST(cudaStreamSynchronize(stream));
}

void check_peer_access(int* const* cells) {
  MUST(cudaSetDevice(0) || cudaDeviceEnablePeerAccess(1, 0));
  CHECK(cudaDeviceEnablePeerAccess(1, 0) == cudaErrorPeerAccessAlreadyEnabled);
  CHECK(cudaDeviceDisablePeerAccess(2) == cudaErrorPeerAccessNotEnabled);
  CHECK(cudaDeviceEnablePeerAccess(3, 0) == cudaErrorInvalidDevice);
  MUST(cudaMemset(cells[0], 0, 4) || cudaMemset(cells[1], 0, 4) || cudaDeviceSynchronize());
  rally<<<1, 1>>>(cells[0], cells[1], 1, 99);
  MUST(cudaSetDevice(1) || cudaDeviceEnablePeerAccess(0, 0));
  rally<<<1, 1>>>(cells[1], cells[0], 2, 100);
  MUST(cudaDeviceSynchronize());
  CHECK(value_at(cells[0]) == 100);

  // A pool's memory is opened by the pool.
  cudaMemPool_t pool;
  int* block = nullptr;
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  MUST(cudaSetDevice(2) || cudaDeviceGetDefaultMemPool(&pool, 2) || cudaMallocAsync(&block, 4, nullptr));
  MUST(cudaMemset(block, 0, 4) || cudaDeviceSynchronize() || cudaMemPoolSetAccess(pool, &access, 1) || cudaSetDevice(0));
  add_own<<<1, 1>>>(block, 1);
  CHECK(value_at(block) == 7);
}

void check_managed() {
  constexpr int kCount = 1 << 18;
  int* numbers = nullptr;
  MUST(cudaMallocManaged(&numbers, kCount * sizeof(int)));
  for (int d = 0; d < 3; ++d) {
    MUST(cudaSetDevice(d));
    add_own<<<1, 1024>>>(numbers, kCount);
    MUST(cudaDeviceSynchronize());
  }
  CHECK(numbers[kCount - 1] == 114);
}

void check_reset(int* const* cells) {
  int value = 0;
  MUST(cudaSetDevice(2) || cudaDeviceReset() || cudaMemcpyFromSymbol(&value, own, sizeof value));
  CHECK(value == 7 && value_at(cells[0]) == 100);
}

int main() {
  int* cells[3];
  for (int d = 0; d < 3; ++d) MUST(cudaSetDevice(d) || cudaMalloc(&cells[d], 4) || cudaMemset(cells[d], 0, 4));
  check_own_things(cells);
  check_streams();
  check_peer_access(cells);
  check_managed();
  check_reset(cells);
  std::puts("PASS");
}
