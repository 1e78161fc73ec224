// Kernels from signal processing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx telephony.cu
#include <cuda_fp16.h>

// Linear prediction of order 12 for frames of 256 samples. A block of four warps takes 32 frames: a warp finds one
// autocorrelation at a time, and then a thread runs the Levinson-Durbin recursion for each.
extern "C" __global__ void fit_predictors(const short4* __restrict__ sound, const float* __restrict__ window,
                                          float* coefficients, float* residuals) {
  constexpr int kOrder = 12;
  __shared__ float correlations[32][kOrder + 1];
  int lane = threadIdx.x;
  float taper[8];
  for (int i = 0; i < 8; ++i) taper[i] = window[lane * 8 + i];
  for (int frame = threadIdx.y; frame < 32; frame += 4) {
    const short4* own = sound + (blockIdx.x * 32 + frame) * 64 + lane * 2;
    short4 low = own[0], high = own[1];
    short samples[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    float x[8 + kOrder];
    for (int i = 0; i < 8; ++i) x[i] = samples[i] * taper[i];
    for (int i = 8; i < 8 + kOrder; ++i) {
      float later = __shfl_down_sync(~0u, x[i % 8], i / 8);
      x[i] = lane + i / 8 < 32 ? later : 0;
    }
#pragma unroll
    for (int lag = 0; lag <= kOrder; ++lag) {
      float sum = 0;
      for (int i = 0; i < 8; ++i) sum = fmaf(x[i], x[i + lag], sum);
      for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
      if (lane == 0) correlations[frame][lag] = sum;
    }
  }
  __syncthreads();
  if (threadIdx.y != 0) return;
  const float* r = correlations[lane];
  float a[kOrder], error = r[0];
#pragma unroll
  for (int order = 0; order < kOrder; ++order) {
    float miss = r[order + 1], before[kOrder];
    for (int i = 0; i < order; ++i) miss -= a[i] * r[order - i], before[i] = a[i];
    float reflection = a[order] = miss / error;
    for (int i = 0; i < order; ++i) a[i] -= reflection * before[order - 1 - i];
    error -= reflection * miss;
  }
  int frame = blockIdx.x * 32 + lane;
  for (int i = 0; i < kOrder; ++i) coefficients[i * gridDim.x * 32 + frame] = a[i];
  residuals[frame] = error;
}

// sum + conj(a) * b
__device__ float2 add_conjugate_product(float2 sum, float2 a, float2 b) {
  return {fmaf(a.x, b.x, fmaf(a.y, b.y, sum.x)), fmaf(a.x, b.y, fmaf(-a.y, b.x, sum.y))};
}

// The least-mean-square-error equaliser of a base station, which separates four streams heard by eight antennas. A
// thread inverts the regularised Gram matrix of one subcarrier's channel, and applies it to each symbol.
extern "C" __global__ void equalise_streams(int symbols, float noise, const __half2* __restrict__ channels,
                                            const __half2* __restrict__ received, __half2* streams) {
  int carrier = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  auto minus_product = [](float2 sum, float2 a, float2 b) { return add_conjugate_product(sum, {-a.x, a.y}, b); };
  float2 h[8][4], g[4][4] = {};
  for (int i = 0; i < 32; ++i) h[i / 4][i % 4] = __half22float2(channels[i * count + carrier]);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    g[i][i].x = noise;
    for (int j = 0; j < i; ++j) g[i][j] = {g[j][i].x, -g[j][i].y};
    for (int j = i; j < 4; ++j)
      for (auto& antenna : h) g[i][j] = add_conjugate_product(g[i][j], antenna[i], antenna[j]);
  }
  // The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
#pragma unroll
  for (int pivot = 0; pivot < 4; ++pivot) {
    float inverse = 1 / g[pivot][pivot].x;
    g[pivot][pivot] = {1, 0};
    for (float2& entry : g[pivot]) entry.x *= inverse, entry.y *= inverse;
    for (int i = 0; i < 4; ++i) {
      if (i == pivot) continue;
      float2 factor = g[i][pivot];
      g[i][pivot] = {};
      for (int j = 0; j < 4; ++j) g[i][j] = minus_product(g[i][j], factor, g[pivot][j]);
    }
  }
  for (int symbol = 0; symbol < symbols; ++symbol) {
    float2 matched[4] = {};
    for (int antenna = 0; antenna < 8; ++antenna) {
      float2 y = __half22float2(received[(symbol * 8 + antenna) * count + carrier]);
      for (int i = 0; i < 4; ++i) matched[i] = add_conjugate_product(matched[i], h[antenna][i], y);
    }
    for (int i = 0; i < 4; ++i) {
      float2 sum = {};
      for (int j = 0; j < 4; ++j) sum = add_conjugate_product(sum, g[j][i], matched[j]);
      streams[(symbol * 4 + i) * count + carrier] = __float22half2_rn(sum);
    }
  }
}

// Adaptive differential coding at four bits a sample, a call a thread. A call's state is its prediction and which of
// 89 step sizes it has reached. Calls are interleaved eight samples at a time.
extern "C" __global__ void encode_adpcm(int groups, const int* __restrict__ sizes, const int4* __restrict__ sound,
                                        int* predictions, int* indices, unsigned* codes) {
  __shared__ int steps[89];
  for (int i = threadIdx.x; i < 89; i += blockDim.x) steps[i] = sizes[i];
  __syncthreads();
  int call = blockIdx.x * blockDim.x + threadIdx.x, calls = gridDim.x * blockDim.x;
  int prediction = predictions[call], index = indices[call];
  for (int group = 0; group < groups; ++group) {
    int4 eight = sound[group * calls + call];
    int pairs[4] = {eight.x, eight.y, eight.z, eight.w};
    unsigned packed = 0;
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      int miss = static_cast<short>(pairs[k / 2] >> k % 2 * 16) - prediction, left = abs(miss);
      int step = steps[index], change = step >> 3, code = 0;
      for (int bit = 4; bit > 0; bit /= 2, step >>= 1)
        if (left >= step) code |= bit, left -= step, change += step;
      prediction = min(max(prediction + (miss < 0 ? -change : change), -32768), 32767);
      index = min(max(index + (code < 4 ? -1 : 2 * code - 6), 0), 88);
      packed |= (code | (miss < 0 ? 8u : 0u)) << 4 * k;
    }
    codes[group * calls + call] = packed;
  }
  predictions[call] = prediction, indices[call] = index;
}
