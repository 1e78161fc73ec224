// Kernels from serving a language model.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx inference.cu
#include <cuda_fp16.h>

__device__ void keep_best(float& top, int& token, float value, int index) {
  if (value > top || (value == top && index < token)) top = value, token = index;
}

extern "C" __global__ void greedy_token(int vocabulary, const float* __restrict__ logits, int* __restrict__ tokens) {
  __shared__ float tops[512];
  __shared__ int indices[512];
  int t = threadIdx.x, token = 0;
  float top = -1e30f;
  for (int i = t; i < vocabulary; i += blockDim.x) keep_best(top, token, logits[(size_t)blockIdx.x * vocabulary + i], i);
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    tops[t] = top, indices[t] = token;
    __syncthreads();
    if (t < half) keep_best(top, token, tops[t + half], indices[t + half]);
    __syncthreads();
  }
  if (t == 0) tokens[blockIdx.x] = token;
}

// One query against a cache of keys and values, 64 wide. A block of eight warps owns a head.
extern "C" __global__ void decode_attention(int length, const half2* __restrict__ query, const half2* __restrict__ keys,
                                            const half2* __restrict__ values, float2* __restrict__ out) {
  __shared__ float tops[8], totals[8];
  __shared__ float2 sums[8][32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  size_t head = (size_t)blockIdx.x * length * 32;
  float2 q = __half22float2(query[blockIdx.x * 32 + lane]), sum = make_float2(0, 0);
  float top = -1e30f, total = 0;
  for (int t = warp; t < length; t += 8) {
    float2 k = __half22float2(keys[head + t * 32 + lane]), v = __half22float2(values[head + t * 32 + lane]);
    float score = 0.125f * (q.x * k.x + q.y * k.y);
    for (int d = 16; d > 0; d /= 2) score += __shfl_xor_sync(0xffffffffu, score, d);
    float next = fmaxf(top, score), fade = __expf(top - next), weight = __expf(score - next);
    top = next, total = total * fade + weight;
    sum = make_float2(sum.x * fade + weight * v.x, sum.y * fade + weight * v.y);
  }
  tops[warp] = top, totals[warp] = total, sums[warp][lane] = sum;
  __syncthreads();
  if (warp > 0) return;
  for (int w = 1; w < 8; ++w) top = fmaxf(top, tops[w]);
  total = sum.x = sum.y = 0;
  for (int w = 0; w < 8; ++w) {
    float fade = __expf(tops[w] - top);
    total += totals[w] * fade, sum.x += sums[w][lane].x * fade, sum.y += sums[w][lane].y * fade;
  }
  out[blockIdx.x * 32 + lane] = make_float2(sum.x / total, sum.y / total);
}

// out = a * b^T * scale, of bytes. A block makes a 128 x 64 tile, each of its eight warps 32 x 32.
extern "C" __global__ void linear_int8(int n, int k, const int4* __restrict__ a, const int4* __restrict__ b,
                                       const float* __restrict__ scale, half2* __restrict__ out) {
  __shared__ __align__(16) int tile_a[128][20], tile_b[64][20];
  int t = threadIdx.x, group = t % 32 / 4, member = t % 4, top = t / 64 * 32, left = t / 32 % 2 * 32;
  int sum[2][4][4] = {};
  a += (size_t)blockIdx.y * 128 * (k / 16), b += (size_t)blockIdx.x * 64 * (k / 16);
  for (int base = 0; base < k / 16; base += 4) {
    *(int4*)&tile_a[t / 4][4 * member] = a[t / 4 * (k / 16) + base + member];
    *(int4*)&tile_a[t / 4 + 64][4 * member] = a[(t / 4 + 64) * (k / 16) + base + member];
    *(int4*)&tile_b[t / 4][4 * member] = b[t / 4 * (k / 16) + base + member];
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 16; step += 8)
#pragma unroll
      for (int i = 0; i < 2; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          int row = top + 16 * i + group, col = left + 8 * j + group, word = step + member;
          asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
              : "+r"(sum[i][j][0]), "+r"(sum[i][j][1]), "+r"(sum[i][j][2]), "+r"(sum[i][j][3])
              : "r"(tile_a[row][word]), "r"(tile_a[row + 8][word]), "r"(tile_a[row][word + 4]),
                "r"(tile_a[row + 8][word + 4]), "r"(tile_b[col][word]), "r"(tile_b[col][word + 4]));
        }
    __syncthreads();
  }
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 4; ++j) {
      int row = blockIdx.y * 128 + top + 16 * i + group, col = blockIdx.x * 64 + left + 8 * j + 2 * member;
      float s0 = scale[col], s1 = scale[col + 1];
      out[(row * n + col) / 2] = __floats2half2_rn(sum[i][j][0] * s0, sum[i][j][1] * s1);
      out[((row + 8) * n + col) / 2] = __floats2half2_rn(sum[i][j][2] * s0, sum[i][j][3] * s1);
    }
}
