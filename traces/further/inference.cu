// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx inference.cu
#include <cuda_fp16.h>

#include <cstdint>

// A Hadamard rotation spreads the outliers of 256 activations before they are cut to four bits. A warp takes a group.
extern "C" __global__ void rotate_to_nibbles(const uint4* x, unsigned* nibbles, float* scales) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  uint4 bits = x[i];
  float values[8], largest = 1e-6f;
  for (int k = 0; k < 8; ++k) values[k] = __half2float(reinterpret_cast<const half*>(&bits)[k]);
#pragma unroll
  for (int step = 1; step < 8; step *= 2) {
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (k & step) continue;
      float a = values[k], b = values[k | step];
      values[k] = a + b, values[k | step] = a - b;
    }
  }
  for (int step = 1; step < 32; step *= 2) {
    float sign = lane & step ? -1 : 1;
    for (float& value : values) value = fmaf(sign, value, __shfl_xor_sync(~0u, value, step));
  }
  for (float value : values) largest = fmaxf(largest, fabsf(value));
  for (int step = 16; step != 0; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, step));
  float scale = 7 / largest;
  unsigned word = 0;
  for (int k = 0; k < 8; ++k) word |= (__float2int_rn(values[k] * scale) & 15u) << 4 * k;
  nibbles[i] = word;
  if (lane == 0) scales[i / 32] = largest * (1.0f / (7 * 16));  // the 16 makes the rotation orthonormal
}

// Additive quantisation: eight weights are the sum of an entry from each of two codebooks. A warp takes a row.
extern "C" __global__ void gemv_codebooks(int groups, const uchar4* __restrict__ codes,
                                          const uint4* __restrict__ codebooks, const half* __restrict__ scales,
                                          const uint4* __restrict__ x, float* y) {
  __shared__ uint4 books[512];
  for (int i = threadIdx.x; i < 512; i += blockDim.x) books[i] = codebooks[i];
  __syncthreads();
  auto dot = [&](int first, int second, uint4 inputs) {
    uint4 a = books[first], b = books[256 + second];
    auto pair = [](const uint4& bits, int p) { return reinterpret_cast<const half2*>(&bits)[p]; };
    half2 sums = __float2half2_rn(0);
    for (int p = 0; p < 4; ++p) sums = __hfma2(__hadd2(pair(a, p), pair(b, p)), pair(inputs, p), sums);
    return __low2float(sums) + __high2float(sums);
  };
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int i = lane; i < groups / 2; i += 32) {
    uchar4 code = codes[row * (groups / 2) + i];
    sum += dot(code.x, code.y, x[2 * i]) + dot(code.z, code.w, x[2 * i + 1]);
  }
  for (int step = 16; step != 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) y[row] = sum * __half2float(scales[row]);
}
