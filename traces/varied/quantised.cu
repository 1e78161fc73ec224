// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx quantised.cu
#include <cuda_fp16.h>

#include <cstdint>

__device__ float warp_sum(float value) {
  for (int step = 16; step != 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

// Two 4-bit weights become halves by landing in the mantissa of 1024.
__device__ half2 two_weights(unsigned word) {
  unsigned bits = (word & 0x000f000f) | 0x64006400;
  return __hsub2(*reinterpret_cast<half2*>(&bits), __float2half2_rn(1032));
}

// A warp takes a row of 4-bit weights, with a scale for each 32 of them.
extern "C" __global__ void gemv_int4(int k, const uint4* weights, const half* scales, const uint4* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, groups = k / 32;
  float sum = 0;
  for (int group = threadIdx.x % 32; group < groups; group += 32) {
    uint4 packed = weights[row * groups + group];
    unsigned words[] = {packed.x, packed.y, packed.z, packed.w};
    half2 part = __float2half2_rn(0);
#pragma unroll
    for (int w = 0; w < 4; ++w) {
      uint4 eight = x[4 * group + w];
      const half2* pairs = reinterpret_cast<const half2*>(&eight);
#pragma unroll
      for (int i = 0; i < 4; ++i) part = __hfma2(two_weights(words[w] >> 4 * i), pairs[i], part);
    }
    sum += (__low2float(part) + __high2float(part)) * __half2float(scales[row * groups + group]);
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

// Each 4-bit code picks one of 16 levels, and each 64 codes share a scale.
extern "C" __global__ void expand_codes(const float* levels, const unsigned* codes, const float* scales, uint4* out) {
  __shared__ float table[16];
  if (threadIdx.x < 16) table[threadIdx.x] = levels[threadIdx.x];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned word = codes[i];
  float scale = scales[i / 8];
  uint4 eight;
  half2* pairs = reinterpret_cast<half2*>(&eight);
  for (int p = 0; p < 4; ++p)
    pairs[p] = __floats2half2_rn(table[word >> 8 * p & 15] * scale, table[word >> (8 * p + 4) & 15] * scale);
  out[i] = eight;
}

// A smoothing filter along time in packed halves, with a leaky rectifier after each step. A thread has 8 channels.
extern "C" __global__ void recurrent_half2(int steps, const uint4* gates, const uint4* x, uint4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.x * blockDim.x;
  uint4 gate_bits = gates[i], state_bits{};
  half2 *gate = reinterpret_cast<half2*>(&gate_bits), *state = reinterpret_cast<half2*>(&state_bits);
  for (int t = 0; t < steps; ++t) {
    uint4 input_bits = x[t * width + i];
    const half2* input = reinterpret_cast<const half2*>(&input_bits);
#pragma unroll
    for (int inner = 0; inner < 12; ++inner) {
#pragma unroll
      for (int c = 0; c < 4; ++c) {
        half2 mixed = __hfma2(gate[c], __hsub2(state[c], input[c]), input[c]);
        state[c] = __hmax2(mixed, __hmul2(mixed, __float2half2_rn(0.125f)));
      }
    }
  }
  y[i] = state_bits;
}

// Convolution of signed bytes in 3 x 3 windows, each channel alone, requantised. A thread has 4 channels.
extern "C" __global__ void depthwise_int8(int side, int quads, const char4* in, const char4* taps, char4* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, quad = i % quads, x = i / quads % side, y = i / quads / side % side;
  int4 sum{};
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if (x + dx < 0 || x + dx >= side || y + dy < 0 || y + dy >= side) continue;
      char4 value = in[i + (dy * side + dx) * quads], tap = taps[(3 * dy + dx + 4) * quads + quad];
      sum = {sum.x + value.x * tap.x, sum.y + value.y * tap.y, sum.z + value.z * tap.z, sum.w + value.w * tap.w};
    }
  }
  auto narrow = [](int value) { return static_cast<signed char>(min(max((value + 128) >> 8, -128), 127)); };
  out[i] = {narrow(sum.x), narrow(sum.y), narrow(sum.z), narrow(sum.w)};
}
