// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx inference.cu

#include <cuda_fp16.h>
#include <mma.h>

// A warp multiplies a row of six-bit weights by bytes. Sixteen weights share a scale, and lie in two words of low
// nibbles and one of high pairs of bits.
extern "C" __global__ void gemv_six_bits(int groups, const uint2* __restrict__ lows, const unsigned* __restrict__ highs,
                                         const __half* __restrict__ scales, const int4* __restrict__ x, float* y) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int group = threadIdx.x; group < groups; group += 32) {
    int at = row * groups + group, dot = 0;
    uint2 low = lows[at];
    int4 in = x[group];
    unsigned high = highs[at], nibbles[] = {low.x, low.x >> 4, low.y, low.y >> 4};
    int inputs[] = {in.x, in.y, in.z, in.w};
    for (int k = 0; k < 4; ++k) {
      unsigned codes = (nibbles[k] & 0x0f0f0f0f) | (high >> 2 * k & 0x03030303) << 4;
      dot = __dp4a(static_cast<int>(__vsub4(codes, 0x20202020)), inputs[k], dot);
    }
    sum = fmaf(__half2float(scales[at]), dot, sum);
  }
  for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x == 0) y[row] = sum;
}

// A dilated 3 x 3 convolution of 64 channels of bytes, with a ReLU and a fixed-point rescale. A warp takes 16
// pixels of a row. The image has a border, and is stored in planes of 16 channels.
extern "C" __global__ void convolve_bytes(int multiplier, const signed char* __restrict__ image,
                                          const signed char* __restrict__ filters, const int* __restrict__ bias,
                                          signed char* out) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) int staged[4][16 * 64];
  int warp = threadIdx.y, x = (blockIdx.x * 4 + warp) * 16, y = blockIdx.y, width = gridDim.x * 64;
  fragment<accumulator, 16, 16, 16, int> sums[4];
  for (auto& sum : sums) fill_fragment(sum, 0);
  for (int plane = 0; plane < 4; ++plane) {
#pragma unroll
    for (int tap = 0; tap < 9; ++tap) {
      // The taps are two pixels apart, so every tile starts on the 32 bytes that a load of a fragment needs.
      int pixel = (plane * (gridDim.y + 4) + y + tap / 3 * 2) * (width + 4) + x + tap % 3 * 2;
      fragment<matrix_a, 16, 16, 16, signed char, row_major> pixels;
      fragment<matrix_b, 16, 16, 16, signed char, col_major> weights;
      load_matrix_sync(pixels, image + pixel * 16, 16);
      for (int k = 0; k < 4; ++k) {
        load_matrix_sync(weights, filters + ((plane * 9 + tap) * 4 + k) * 256, 16);
        mma_sync(sums[k], pixels, weights, sums[k]);
      }
    }
  }
  for (int k = 0; k < 4; ++k) store_matrix_sync(staged[warp] + 16 * k, sums[k], 64, mem_row_major);
  __syncwarp();
  for (int at = threadIdx.x; at < 16 * 64; at += 32)
    out[(y * width + x) * 64 + at] = min(max(__mulhi(staged[warp][at] + bias[at % 64], multiplier), 0), 127);
}

// Attention scores of one query a head against keys of two bits. Each of 128 channels has a scale and an offset for
// every 64 tokens; a thread takes the 16 tokens of one word.
extern "C" __global__ void score_packed_keys(const float* __restrict__ queries, const unsigned* __restrict__ keys,
                                             const __half2* __restrict__ ranges, float4* scores) {
  __shared__ float query[128];
  int head = blockIdx.y, word = blockIdx.x * 128 + threadIdx.x, words = gridDim.x * 128;
  query[threadIdx.x] = queries[head * 128 + threadIdx.x];
  __syncthreads();
  float sums[16] = {}, base = 0;
#pragma unroll 4
  for (int channel = 0; channel < 128; ++channel) {
    int at = (head * 128 + channel) * words + word;
    unsigned codes = keys[at];
    float2 range = __half22float2(ranges[at / 4]);
    float weight = query[channel] * range.x;
    base = fmaf(query[channel], range.y, base);
    for (int k = 0; k < 16; ++k) sums[k] = fmaf(weight, codes >> 2 * k & 3, sums[k]);
  }
  for (int k = 0; k < 16; k += 4)
    scores[(head * words + word) * 4 + k / 4] = {sums[k] + base, sums[k + 1] + base, sums[k + 2] + base,
                                                 sums[k + 3] + base};
}
