// Thrust stable sort by key, inclusive scan and reduction, compared with the standard library.
#include <cuda_runtime.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <algorithm>
#include <exception>
#include <numeric>
#include <vector>

#include "check.h"

static void run() {
  constexpr int n = 6000;
  std::vector<int> keys(n), order(n), sums(n), got(n);
  unsigned state = 1;
  for (int& k : keys) k = int((state = state * 1664525u + 1013904223u) >> 22) - 500;

  thrust::device_vector<int> d_keys(keys.begin(), keys.end()), d_order(n), d_sums(n);
  thrust::sequence(d_order.begin(), d_order.end());
  thrust::stable_sort_by_key(d_keys.begin(), d_keys.end(), d_order.begin());
  thrust::inclusive_scan(d_keys.begin(), d_keys.end(), d_sums.begin());
  int total = thrust::reduce(d_keys.begin(), d_keys.end());
  CUDA(cudaDeviceSynchronize());

  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  std::sort(keys.begin(), keys.end());
  std::partial_sum(keys.begin(), keys.end(), sums.begin());

  thrust::copy(d_keys.begin(), d_keys.end(), got.begin());
  CHECK(got == keys);
  thrust::copy(d_order.begin(), d_order.end(), got.begin());
  CHECK(got == order);
  thrust::copy(d_sums.begin(), d_sums.end(), got.begin());
  CHECK(got == sums);
  CHECK(total == sums.back());
}

int main() {
  try {
    run();
  } catch (const std::exception& e) {
    std::printf("FAIL: %s\n", e.what());
    return 1;
  }
  std::printf("PASS\n");
  return 0;
}
