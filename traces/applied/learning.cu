// Kernels from training and running small models.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx learning.cu
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

template <class Combine>
__device__ float over_warp(float value, Combine combine) {
  for (int d = 16; d > 0; d /= 2) value = combine(value, __shfl_xor_sync(~0u, value, d));
  return value;
}
__device__ float warp_sum(float value) { return over_warp(value, [](float a, float b) { return a + b; }); }
__device__ float warp_max(float value) { return over_warp(value, [](float a, float b) { return fmaxf(a, b); }); }

// A thread makes one pixel of four output channels. The input is padded.
extern "C" __global__ void conv_3x3(int channels, int size, const float* __restrict__ in,
                                    const float* __restrict__ weights, float* out) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, first = blockIdx.z * 4, pitch = size + 2;
  float sums[4] = {};
  for (int c = 0; c < channels; ++c) {
    for (int tap = 0; tap < 9; ++tap) {
      float value = in[(c * pitch + y + tap / 3) * pitch + x + tap % 3];
      for (int o = 0; o < 4; ++o) sums[o] += value * weights[((first + o) * channels + c) * 9 + tap];
    }
  }
  for (int o = 0; o < 4; ++o) out[((first + o) * size + y) * size + x] = fmaxf(sums[o], 0);
}

// 3 x 3 with stride 2, of planes laid one after another.
extern "C" __global__ void max_pool(int count, int size, const half* in, half* out) {
  int side = size / 2;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    int x = i % side * 2, y = i / side % side * 2, plane = i / side / side;
    float top = -1e30f;
    for (int v = max(y - 1, 0); v < min(y + 2, size); ++v)
      for (int u = max(x - 1, 0); u < min(x + 2, size); ++u) top = fmaxf(top, (float)in[(plane * size + v) * size + u]);
    out[i] = top;
  }
}

// The sum and the sum of squares of each channel. A block takes one plane.
extern "C" __global__ void channel_moments(int area, const float* in, float* moments) {
  const float* plane = in + (size_t)(blockIdx.y * gridDim.x + blockIdx.x) * area;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < area; i += blockDim.x) sum += plane[i], squares += plane[i] * plane[i];
  sum = warp_sum(sum), squares = warp_sum(squares);
  if (threadIdx.x % 32 == 0) atomicAdd(moments + 2 * blockIdx.x, sum), atomicAdd(moments + 2 * blockIdx.x + 1, squares);
}

// The loss and its gradient. A warp takes one row.
extern "C" __global__ void cross_entropy(int classes, const float* logits, const int* labels, float* losses,
                                         float* gradients) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, label = labels[row];
  logits += (size_t)row * classes, gradients += (size_t)row * classes;
  float top = -1e30f, total = 0;
  for (int i = lane; i < classes; i += 32) top = fmaxf(top, logits[i]);
  top = warp_max(top);
  for (int i = lane; i < classes; i += 32) total += expf(logits[i] - top);
  total = warp_sum(total);
  for (int i = lane; i < classes; i += 32) gradients[i] = expf(logits[i] - top) / total - (i == label);
  if (lane == 0) losses[row] = logf(total) + top - logits[label];
}

// A block makes a 128 x 128 tile, and a thread 8 x 8 of it.
extern "C" __global__ void __launch_bounds__(256) sgemm_blocked(int n, int k, const float* a, const float* b, float* c) {
  __shared__ __align__(16) float tile_a[8][128], tile_b[8][128];
  int t = threadIdx.x, row = t / 16 * 8, column = t % 16 * 8;
  float sums[8][8] = {};
  a += (blockIdx.y * 128 + t / 2) * k + t % 2 * 4, b += t / 32 * n + blockIdx.x * 128 + t % 32 * 4;
  for (int base = 0; base < k; base += 8) {
    float4 part = *(const float4*)(a + base);
    float* to = &tile_a[t % 2 * 4][t / 2];
    to[0] = part.x, to[128] = part.y, to[256] = part.z, to[384] = part.w;
    *(float4*)&tile_b[t / 32][t % 32 * 4] = *(const float4*)(b + base * n);
    __syncthreads();
#pragma unroll
    for (int s = 0; s < 8; ++s)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sums[i][j] += tile_a[s][row + i] * tile_b[s][column + j];
    __syncthreads();
  }
  c += (blockIdx.y * 128 + row) * n + blockIdx.x * 128 + column;
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; j += 4)
      *(float4*)(c + i * n + j) = make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
}

// Points of 16 features, each feature in a row of its own.
extern "C" __global__ void nearest_centroid(int n, int clusters, const float* points, const float* centroids, int* out) {
  extern __shared__ float held[];
  for (int i = threadIdx.x; i < clusters * 16; i += blockDim.x) held[i] = centroids[i];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x, nearest = 0;
  float point[16], least = 1e30f;
  for (int f = 0; f < 16; ++f) point[f] = points[f * n + i];
  for (int c = 0; c < clusters; ++c) {
    float distance = 0;
    for (int f = 0; f < 16; ++f) distance = fmaf(point[f] - held[c * 16 + f], point[f] - held[c * 16 + f], distance);
    if (distance < least) least = distance, nearest = c;
  }
  out[i] = nearest;
}

// To bytes, with a scale for each row. A block of eight warps takes one row.
extern "C" __global__ void quantize_rows(int pairs, const __nv_bfloat162* in, char2* out, float* scales) {
  __shared__ float tops[8];
  in += (size_t)blockIdx.x * pairs, out += (size_t)blockIdx.x * pairs;
  float top = 0;
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    float2 v = __bfloat1622float2(in[i]);
    top = fmaxf(top, fmaxf(fabsf(v.x), fabsf(v.y)));
  }
  top = warp_max(top);
  if (threadIdx.x % 32 == 0) tops[threadIdx.x / 32] = top;
  __syncthreads();
  float scale = 127 / warp_max(tops[threadIdx.x % 8]);
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) {
    float2 v = __bfloat1622float2(in[i]);
    out[i] = make_char2(__float2int_rn(v.x * scale), __float2int_rn(v.y * scale));
  }
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}

extern "C" __global__ void embedding_backward(int width, const int* tokens, const float* gradients, float* table) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(table + tokens[i / width] * width + i % width, gradients[i]);
}
