// Kernels from quantised inference and training in narrow floats.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx quantised.cu
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>

// Weights and activations are both blocks of 32 bytes with a scale. A warp takes two rows.
extern "C" __global__ void gemv_byte_blocks(int blocks, const int* weights, const half* weight_scales, const int* x,
                                            const half* x_scales, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 2, lane = threadIdx.x % 32;
  float sums[2]{};
  for (int block = lane / 4; block < blocks; block += 8) {
    int word = block * 8 + lane % 4 * 2;
    for (int r = 0; r < 2; ++r) {
      const int* own = weights + (row + r) * blocks * 8;
      int dot = __dp4a(own[word + 1], x[word + 1], __dp4a(own[word], x[word], 0));
      sums[r] += dot * __half2float(weight_scales[(row + r) * blocks + block]) * __half2float(x_scales[block]);
    }
  }
  for (int r = 0; r < 2; ++r) {
    for (int step = 16; step != 0; step /= 2) sums[r] += __shfl_xor_sync(~0u, sums[r], step);
    if (lane == 0) y[row + r] = sums[r];
  }
}

// Each head of 128 halves goes to its slot of a paged cache as fp8, with a scale. Sixteen lanes take a head.
extern "C" __global__ void store_keys_fp8(int heads, int stride, const uint4* keys, uint2* cache, float* scales) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, head = i / 16;
  uint4 bits = keys[i];
  const half2* pairs = reinterpret_cast<const half2*>(&bits);
  half2 most = __hmax2(__hmax2(__habs2(pairs[0]), __habs2(pairs[1])), __hmax2(__habs2(pairs[2]), __habs2(pairs[3])));
  float largest = fmaxf(__low2float(most), __high2float(most));
  for (int step = 8; step != 0; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, step));
  float scale = 448 / largest;
  uint2 narrow;
  for (int p = 0; p < 4; ++p) {
    float2 wide = __half22float2(pairs[p]);
    reinterpret_cast<__nv_fp8x2_storage_t*>(&narrow)[p] =
        __nv_cvt_float2_to_fp8x2({wide.x * scale, wide.y * scale}, __NV_SATFINITE, __NV_E4M3);
  }
  int slot = static_cast<unsigned>(head / 8 * stride) % (heads / 8) * 8 + head % 8;
  cache[slot * 16 + i % 16] = narrow;
  if (i % 16 == 0) scales[slot] = largest / 448;
}

// The gradient of GELU in its tanh form.
extern "C" __global__ void gelu_backward(const __nv_bfloat162* x, const __nv_bfloat162* dy, __nv_bfloat162* dx) {
  auto slope = [](float v) {
    float t = tanhf(0.7978846f * (v + 0.044715f * v * v * v));
    return 0.5f * (1 + t) + 0.5f * v * (1 - t * t) * 0.7978846f * (1 + 0.134145f * v * v);
  };
  for (int part = 0; part < 4; ++part) {
    int i = (blockIdx.x * 4 + part) * blockDim.x + threadIdx.x;
    float2 value = __bfloat1622float2(x[i]), from = __bfloat1622float2(dy[i]);
    dx[i] = __floats2bfloat162_rn(from.x * slope(value.x), from.y * slope(value.y));
  }
}

// A layer whose weights and inputs are single bits, in tiles of 32 x 32 words.
extern "C" __global__ void binary_layer(int words, const unsigned* inputs, const unsigned* weights, int* out) {
  __shared__ unsigned a[32][33], b[32][33];
  int sums[4]{};
  for (int first = 0; first < words; first += 32) {
    for (int row = threadIdx.y; row < 32; row += 8) {
      a[row][threadIdx.x] = inputs[(blockIdx.y * 32 + row) * words + first + threadIdx.x];
      b[row][threadIdx.x] = weights[(blockIdx.x * 32 + row) * words + first + threadIdx.x];
    }
    __syncthreads();
    for (int word = 0; word < 32; ++word) {
      for (int i = 0; i < 4; ++i) sums[i] += __popc(a[threadIdx.y + 8 * i][word] ^ b[threadIdx.x][word]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    out[((blockIdx.y * 32 + threadIdx.y + 8 * i) * gridDim.x + blockIdx.x) * 32 + threadIdx.x] = 32 * words - 2 * sums[i];
}
