// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx quantised.cu
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cstdint>

// Each weight is a sum of three signed scales, so a byte of signs picks one of 256 sums of eight inputs and nothing is
// unpacked. A block of 256 threads tabulates 128 inputs, and applies them to 512 rows.
extern "C" __global__ void gemv_sign_tables(int rows, const uint4* __restrict__ signs, const half* __restrict__ scales,
                                            const half* __restrict__ x, float* y) {
  __shared__ float inputs[128], tables[16][256];
  int own = threadIdx.x, group = blockIdx.y;
  if (own < 128) inputs[own] = __half2float(x[group * 128 + own]);
  __syncthreads();
  for (int table = 0; table < 16; ++table) {
    float sum = 0;
    for (int bit = 0; bit < 8; ++bit) sum += (own >> bit & 1 ? 1.0f : -1.0f) * inputs[table * 8 + bit];
    tables[table][own] = sum;
  }
  __syncthreads();
  for (int row = blockIdx.x * 512 + own; row < (blockIdx.x + 1) * 512; row += 256) {
    float total = 0;
    for (int plane = 0; plane < 3; ++plane) {
      int at = (group * 3 + plane) * rows + row;
      uint4 bits = signs[at];
      unsigned words[] = {bits.x, bits.y, bits.z, bits.w};
      float sum = 0;
#pragma unroll
      for (int table = 0; table < 16; ++table) sum += tables[table][words[table / 4] >> table % 4 * 8 & 255];
      total += sum * __half2float(scales[at]);
    }
    atomicAdd(&y[row], total);
  }
}

// A layer of bytes pruned to two weights in four, on sparse tensor cores. The weights and their places are stored in
// the order of the fragments. A block takes 64 tokens, and each of its four warps 32 outputs.
extern "C" __global__ void linear_pruned(int depth, const uint4* __restrict__ weights,
                                         const unsigned* __restrict__ places, const int8_t* __restrict__ x,
                                         const float* __restrict__ scales, half2* y) {
  __shared__ __align__(16) int8_t tiles[2][64][128 + 16];  // padded against bank conflicts
  int lane = threadIdx.x % 32, strip = (blockIdx.x * 4 + threadIdx.x / 32) * 2, first_token = blockIdx.y * 64;
  auto fetch = [&](int step) {
    for (int k = 0; k < 4; ++k) {
      int token = k * 16 + threadIdx.x / 8, offset = threadIdx.x % 8 * 16;
      const int8_t* source = x + (first_token + token) * depth + step * 128 + offset;
      __pipeline_memcpy_async(&tiles[step % 2][token][offset], source, 16);
    }
    __pipeline_commit();
  };
  int sums[2][8][4] = {};
  fetch(0);
  for (int step = 0; step < depth / 128; ++step) {
    uint4 kept[2][2];
    unsigned where[2][2];
    for (int k = 0; k < 2; ++k) {
      for (int m = 0; m < 2; ++m) {
        int at = ((strip + m) * (depth / 64) + 2 * step + k) * 32 + lane;
        kept[k][m] = weights[at], where[k][m] = places[at];
      }
    }
    __pipeline_wait_prior(0);
    __syncthreads();
    if (step + 1 < depth / 128) fetch(step + 1);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      int k = i / 8, n = i % 8;
      unsigned b[4], address = __cvta_generic_to_shared(&tiles[step % 2][n * 8 + lane % 8][k * 64 + lane / 8 * 16]);
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                   : "r"(address)
                   : "memory");
#pragma unroll
      for (int m = 0; m < 2; ++m) {
        int* c = sums[m][n];
        uint4 a = kept[k][m];
        asm volatile(
            "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, "
            "{%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, 0;"
            : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(where[k][m]));
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    int eighth = i / 8, n = i % 8, row = strip * 16 + eighth * 8 + lane / 4;
    const int* pair = &sums[eighth / 2][n][eighth % 2 * 2];
    y[(row * gridDim.y + blockIdx.y) * 32 + n * 4 + lane % 4] =
        __floats2half2_rn(pair[0] * scales[row], pair[1] * scales[row]);
  }
}

// Cuts 32 values a thread to four bits, with whichever of seven scales leaves the least squared error.
extern "C" __global__ void fit_nibble_scales(const uint4* __restrict__ x, uint4* nibbles, half* scales) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float values[32], peak = 1e-6f;
  for (int part = 0; part < 4; ++part) {
    uint4 bits = x[4 * i + part];
    for (int k = 0; k < 8; ++k) values[8 * part + k] = __half2float(reinterpret_cast<const half*>(&bits)[k]);
  }
  for (float value : values) peak = fabsf(value) > fabsf(peak) ? value : peak;
  auto level = [](float scaled) { return fminf(fmaxf(rintf(scaled), -8), 7); };
  float best_fit = -1, best_inverse = 0, best_scale = 0;
#pragma unroll 1
  for (int trial = -3; trial <= 3; ++trial) {
    float inverse = fmaf(trial, 0.25f, -8) / peak, cross = 0, squares = 0;
    for (float value : values) {
      float q = level(value * inverse);
      cross = fmaf(q, value, cross), squares = fmaf(q, q, squares);
    }
    float scale = cross / fmaxf(squares, 1);
    if (scale * cross > best_fit) best_fit = scale * cross, best_inverse = inverse, best_scale = scale;
  }
  unsigned words[4] = {};
#pragma unroll
  for (int k = 0; k < 32; ++k) words[k / 8] |= (static_cast<int>(level(values[k] * best_inverse)) + 8u) << k % 8 * 4;
  nibbles[i] = {words[0], words[1], words[2], words[3]};
  scales[i] = __float2half(best_scale);
}
