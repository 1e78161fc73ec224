// Kernels on weights and states that are stored in few bits.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx narrow.cu

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Dense and sparse quantisation: each row has its own 16 levels, and keeps its few outliers apart as halves. A warp
// takes a row.
extern "C" __global__ void __launch_bounds__(256)
    gemv_outliers(int width, int pitch, const unsigned* __restrict__ codes, const half* __restrict__ levels,
                  const int* __restrict__ counts, const unsigned short* __restrict__ columns,
                  const half* __restrict__ outliers, const half* __restrict__ x, float* y) {
  __shared__ float tables[8][16];
  int lane = threadIdx.x, row = blockIdx.x * 8 + threadIdx.y;
  float* table = tables[threadIdx.y];
  if (lane < 16) table[lane] = __half2float(levels[row * 16 + lane]);
  __syncwarp();
  float sum = 0;
#pragma unroll 4
  for (int word = lane; word < width / 8; word += 32) {
    unsigned nibbles = codes[row * (width / 8) + word];
    uint4 packed = reinterpret_cast<const uint4*>(x)[word];
    const half2* inputs = reinterpret_cast<const half2*>(&packed);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float2 pair = __half22float2(inputs[i]);
      sum = fmaf(table[nibbles >> 8 * i & 15], pair.x, sum);
      sum = fmaf(table[nibbles >> (8 * i + 4) & 15], pair.y, sum);
    }
  }
  for (int at = row * pitch + lane; at < row * pitch + counts[row]; at += 32)
    sum = fmaf(__half2float(outliers[at]), __half2float(x[columns[at]]), sum);
  for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (lane == 0) y[row] = sum;
}

// The nearest of 256 ascending levels.
__device__ unsigned char nearest_level(const float* levels, float value) {
  int below = 0;
#pragma unroll
  for (int step = 128; step; step /= 2)
    if (levels[below + step] <= value) below += step;
  int above = min(below + 1, 255);
  return levels[above] - value < value - levels[below] ? above : below;
}

// Lion with its momentum in bytes. A block of 1024 weights shares a scale, which is found anew before the momentum is
// coded again.
extern "C" __global__ void __launch_bounds__(256)
    step_byte_momentum(float rate, float decay, const float* __restrict__ codebook,
                       const __nv_bfloat16* __restrict__ gradients, float* weights, unsigned char* codes,
                       float* scales) {
  __shared__ float levels[256], peaks[8];
  levels[threadIdx.x] = codebook[threadIdx.x];
  float scale = scales[blockIdx.x], momenta[4], peak = 1e-20f;
  __syncthreads();
  int first = blockIdx.x * 1024 + threadIdx.x;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    int at = first + i * 256;
    float gradient = __bfloat162float(gradients[at]), momentum = levels[codes[at]] * scale;
    float direction = copysignf(rate, fmaf(0.9f, momentum, 0.1f * gradient));
    weights[at] = fmaf(weights[at], decay, -direction);
    momenta[i] = fmaf(0.99f, momentum, 0.01f * gradient);
    peak = fmaxf(peak, fabsf(momenta[i]));
  }
  for (int step = 16; step; step /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, step));
  if (threadIdx.x % 32 == 0) peaks[threadIdx.x / 32] = peak;
  __syncthreads();
  for (int warp = 0; warp < 8; ++warp) peak = fmaxf(peak, peaks[warp]);
  if (threadIdx.x == 0) scales[blockIdx.x] = peak;
  float inverse = 1 / peak;
#pragma unroll
  for (int i = 0; i < 4; ++i) codes[first + i * 256] = nearest_level(levels, __fmul_rn(momenta[i], inverse));
}
