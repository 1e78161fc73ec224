// A cooperative launch with grid-wide barriers, sized by the occupancy calls; a grid too large to be resident is
// refused.
#include <cooperative_groups.h>
#include <cuda_runtime.h>
#include <algorithm>
#include <vector>

#include "check.h"

namespace cg = cooperative_groups;
constexpr int kBlock = 64;

// Every round reads values that another block wrote in the round before.
__global__ void mix(unsigned* a, unsigned* b, int rounds) {
  cg::grid_group grid = cg::this_grid();
  unsigned i = grid.thread_rank(), n = grid.size();
  for (int r = 0; r < rounds; ++r) {
    b[i] = a[i] * 3 + a[(i + kBlock + 1) % n];
    grid.sync();
    unsigned* t = a;
    a = b;
    b = t;
  }
}

int main() {
  cudaDeviceProp prop;
  CUDA(cudaGetDeviceProperties(&prop, 0));
  CHECK(prop.cooperativeLaunch && prop.warpSize == 32);

  int per_sm = 0, with_shared = 0, min_grid = 0, best_block = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, mix, kBlock, 0));
  CHECK(per_sm >= 1 && per_sm <= prop.maxBlocksPerMultiProcessor &&
        per_sm * kBlock <= prop.maxThreadsPerMultiProcessor);
  constexpr size_t shared = 40 * 1024;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&with_shared, mix, kBlock, shared));
  CHECK(with_shared >= 1 && with_shared <= per_sm && with_shared * shared <= prop.sharedMemPerMultiprocessor);
  CUDA(cudaOccupancyMaxPotentialBlockSize(&min_grid, &best_block, mix));
  CHECK(best_block > 0 && best_block % 32 == 0 && best_block <= prop.maxThreadsPerBlock);
  CHECK(min_grid >= prop.multiProcessorCount);

  int resident = per_sm * prop.multiProcessorCount;
  int blocks = std::min(6, resident), n = blocks * kBlock, rounds = 4;
  std::vector<unsigned> want(n), next(n), got(n);
  for (int i = 0; i < n; ++i) want[i] = i * 2654435761u;
  unsigned *a, *b;
  CUDA(cudaMalloc(&a, n * sizeof(unsigned)));
  CUDA(cudaMalloc(&b, n * sizeof(unsigned)));
  CUDA(cudaMemcpy(a, want.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice));
  void* args[] = {&a, &b, &rounds};
  CUDA(cudaLaunchCooperativeKernel((const void*)mix, dim3(blocks), dim3(kBlock), args, 0, nullptr));
  CUDA(cudaMemcpy(got.data(), a, n * sizeof(unsigned), cudaMemcpyDeviceToHost));
  for (int r = 0; r < rounds; ++r) {
    for (int i = 0; i < n; ++i) next[i] = want[i] * 3 + want[(i + kBlock + 1) % n];
    want.swap(next);
  }
  CHECK(got == want);

  rounds = 0;  // No barrier and no memory access, even if this launch were wrongly accepted.
  CHECK(cudaLaunchCooperativeKernel((const void*)mix, dim3(resident + 1), dim3(kBlock), args, 0, nullptr) ==
        cudaErrorCooperativeLaunchTooLarge);
  cudaGetLastError();
  CUDA(cudaFree(a));
  CUDA(cudaFree(b));
  std::printf("PASS\n");
  return 0;
}
