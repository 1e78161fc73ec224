// flags: -Xcompiler -pthread
// A kernel and a host thread count in the same words at once, and neither loses the other's updates.
#include <atomic>
#include <thread>

#include "expect.h"

struct Counts {
  unsigned narrow;
  unsigned long long wide;
};

constexpr unsigned kThreads = 256, kTrips = 1000;

__global__ void count(Counts* counts) {
  for (unsigned trip = 0; trip < kTrips; ++trip) {
    atomicAdd_system(&counts->narrow, 1);
    atomicAdd_system(&counts->wide, 1);
  }
}

void count_together(Counts* counts) {
  *counts = {};
  std::atomic<bool> is_done = false;
  unsigned by_host = 0;
  std::thread counter([&] {
    for (; !is_done; ++by_host) {
      __atomic_fetch_add(&counts->narrow, 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&counts->wide, 1, __ATOMIC_RELAXED);
    }
  });
  count<<<1, kThreads>>>(counts);
  CUDA(cudaDeviceSynchronize());
  is_done = true;
  counter.join();
  EXPECT(counts->narrow == by_host + kThreads * kTrips && counts->wide == counts->narrow, "an update was lost");
}

int main() {
  Counts* counts = nullptr;
  CUDA(cudaMallocManaged(&counts, sizeof(Counts)));
  count_together(counts);
  CUDA(cudaMallocHost(&counts, sizeof(Counts)));
  count_together(counts);
  return verdict();
}
