// flags: -lineinfo
// Shuffles, votes and matches (whole and divergent warps), bit intrinsics and directed rounding, in PTX with line info.
#include <cuda_runtime.h>
#include <cmath>

#include "check.h"

constexpr int kThreads = 64;
struct Result {
  unsigned broadcast, up, down, butterfly, divergent, ballot, peers, sum, funnel, permuted;
  double third_down, third_up;
};

__host__ __device__ inline unsigned value(int t) { return (t + 1) * 2654435761u; }

__global__ void exercise(Result* out, double three) {
  constexpr unsigned all = 0xffffffffu;
  int t = threadIdx.x, lane = t % 32;
  unsigned v = value(t);
  Result r;
  r.broadcast = __shfl_sync(all, v, 5);
  r.up = __shfl_up_sync(all, v, 3, 8);
  r.down = __shfl_down_sync(all, v, 2, 16);
  r.butterfly = __shfl_xor_sync(all, v, 9);
  if (lane % 2)
    r.divergent = __shfl_sync(0xaaaaaaaau, v, 31);
  else
    r.divergent = ~__shfl_xor_sync(0x55555555u, v, 2);
  __syncwarp();
  r.ballot = __ballot_sync(all, v >> 31);
  r.peers = __match_any_sync(all, lane % 3);
  r.sum = __reduce_add_sync(all, v >> 8);
  r.funnel = __funnelshift_l(v, ~v, t);
  r.permuted = __byte_perm(v, 0xaabbccddu, 0x7041);
  r.third_down = __ddiv_rd(1.0, three);
  r.third_up = __ddiv_ru(1.0, three);
  out[t] = r;
}

int main() {
  Result *d, h[kThreads];
  CUDA(cudaMalloc(&d, sizeof h));
  exercise<<<1, kThreads>>>(d, 3.0);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int t = 0; t < kThreads; ++t) {
    int lane = t % 32, base = t - lane;
    unsigned v = value(t), ballot = 0, peers = 0, sum = 0;
    for (int l = 0; l < 32; ++l) {
      ballot |= (value(base + l) >> 31) << l;
      peers |= unsigned(l % 3 == lane % 3) << l;
      sum += value(base + l) >> 8;
    }
    const Result& r = h[t];
    CHECK(r.broadcast == value(base + 5));
    CHECK(r.up == value(lane % 8 >= 3 ? t - 3 : t));
    CHECK(r.down == value(lane % 16 < 14 ? t + 2 : t));
    CHECK(r.butterfly == value(t ^ 9));
    CHECK(r.divergent == (lane % 2 ? value(base + 31) : ~value(t ^ 2)));
    CHECK(r.ballot == ballot && r.peers == peers && r.sum == sum);
    CHECK(r.funnel == unsigned((((unsigned long long)~v << 32 | v) << lane) >> 32));
    CHECK(r.permuted == (0xaa00dd00u | (v & 0xff) << 16 | (v >> 8 & 0xff)));
    CHECK(r.third_down == 1.0 / 3.0 && r.third_up == std::nextafter(1.0 / 3.0, 1.0));
  }
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
