// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx narrow.cu

#include <cuda_fp16.h>

// x * multiplier / 2^(31 + shift), with the two roundings of an integer-only runtime. The shift is at least 1.
__device__ int rescale(int x, int multiplier, int shift) {
  int high = (static_cast<long long>(x) * multiplier + (1 << 30)) >> 31;
  return (high + (1 << (shift - 1)) - (high < 0)) >> shift;
}

// The residual sum of two tensors of bytes with different scales and zero points, then ReLU. Both are widened by 20
// bits first, so that bringing them to one scale loses nothing.
extern "C" __global__ void add_quantised(int a_zero, int a_multiplier, int b_zero, int b_multiplier, int zero,
                                         int multiplier, int shift, const uint4* __restrict__ a,
                                         const uint4* __restrict__ b, uint4* sums) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  auto add_four = [&](unsigned left, unsigned right) {
    unsigned packed = 0;
#pragma unroll
    for (int bit = 0; bit < 32; bit += 8) {
      int x = int(left >> bit & 255) - a_zero, y = int(right >> bit & 255) - b_zero;
      int sum = __mulhi(x * (1 << 20), a_multiplier) + __mulhi(y * (1 << 20), b_multiplier);
      packed |= unsigned(min(max(rescale(sum, multiplier, shift), 0) + zero, 255)) << bit;
    }
    return packed;
  };
  uint4 x = a[i], y = b[i];
  sums[i] = make_uint4(add_four(x.x, y.x), add_four(x.y, y.y), add_four(x.z, y.z), add_four(x.w, y.w));
}

// Two small halves from the low 16 bits of `state`. Their sum is roughly normal, so no codebook is needed.
__device__ unsigned scramble(unsigned state) {
  return (((state & 0xffff) * 0x9e3779b1u + 0x7f4a7c15u) & 0x8fff8fffu) ^ 0x38003800u;
}

// A product with trellis-coded weights of two bits: each comes from a 16-bit window that slides round a ring of 128
// bits. A warp takes two rows, which share the loads of x.
extern "C" __global__ void gemv_trellis(int rings, const uint4* __restrict__ codes, const float* __restrict__ scales,
                                        const uint4* __restrict__ x, float* y) {
  int first = 2 * (blockIdx.x * blockDim.y + threadIdx.y);
  float sums[2] = {};
  for (int ring = threadIdx.x; ring < rings; ring += 32) {
    uint4 inputs[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) inputs[i] = x[i * rings + ring];  // interleaved, so that the loads coalesce
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      uint4 code = __ldcs(codes + (first + row) * rings + ring);
      unsigned words[5] = {code.x, code.y, code.z, code.w, code.x};
      half2 partial = __float2half2_rn(0);
#pragma unroll
      for (int pair = 0; pair < 32; ++pair) {
        unsigned window = __funnelshift_r(words[pair / 8], words[pair / 8 + 1], pair % 8 * 4);
        unsigned even = scramble(window), odd = scramble(window >> 2);
        half2 p = reinterpret_cast<half2&>(even), q = reinterpret_cast<half2&>(odd);
        half2 weights = __hadd2(__lows2half2(p, q), __highs2half2(p, q));
        partial = __hfma2(weights, reinterpret_cast<half2*>(inputs)[pair], partial);
      }
      sums[row] += __low2float(partial) + __high2float(partial);
    }
  }
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    for (int step = 16; step; step /= 2) sums[row] += __shfl_xor_sync(~0u, sums[row], step);
    if (threadIdx.x == 0) y[first + row] = sums[row] * scales[first + row];
  }
}

// Entropy calibration: the bits lost when a histogram of 2048 bins is clipped and merged into 128 levels. A warp takes
// one threshold, and a lane every 32nd level.
extern "C" __global__ void score_clipping(const int* __restrict__ histograms, float* divergences) {
  __shared__ int counts[2048];
  int lane = threadIdx.x, candidate = blockIdx.x * 8 + threadIdx.y, kept = 144 + 16 * candidate;
  for (int bin = threadIdx.y * 32 + lane; bin < 2048; bin += 256) counts[bin] = histograms[blockIdx.y * 2048 + bin];
  __syncthreads();
  int clipped = 0, inside = 0;
  for (int bin = kept + lane; bin < 2048; bin += 32) clipped += counts[bin];
  clipped = __reduce_add_sync(~0u, clipped);
  float bits = 0;
  for (int level = lane; level < 128; level += 32) {
    int mass = 0, used = 0;
    for (int bin = level * kept / 128; bin < (level + 1) * kept / 128; ++bin) {
      int count = counts[bin] + (bin == kept - 1 ? clipped : 0);
      mass += counts[bin], used += count > 0;
      bits += count * __log2f(max(count, 1));
    }
    bits -= (mass + (level == 127 ? clipped : 0)) * __log2f(__fdividef(max(mass, 1), max(used, 1)));
    inside += mass;
  }
  inside = __reduce_add_sync(~0u, inside);
  for (int step = 16; step; step /= 2) bits += __shfl_xor_sync(~0u, bits, step);
  float total = inside + clipped;
  if (lane == 0) divergences[blockIdx.y * gridDim.x * 8 + candidate] = bits / total + __log2f(inside / total);
}
