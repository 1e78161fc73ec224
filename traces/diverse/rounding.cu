// Kernels from quantised inference.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx rounding.cu
#include <cstdint>

// The inner loop of GPTQ: cuts 128 columns to four bits in turn, and spreads each one's error over those after it. The
// rows of `spread` are already divided by their diagonal. A warp takes two rows, so that they share its loads.
extern "C" __global__ void round_with_feedback(const float* __restrict__ weights, const float* __restrict__ spread,
                                               int8_t* codes, float* scales, float* errors) {
  int first = (blockIdx.x * blockDim.y + threadIdx.y) * 2, lane = threadIdx.x;
  float w[2][4], scale[2], inverse[2];
  for (int r = 0; r < 2; ++r) {
    float peak = 1e-8f;
    for (int part = 0; part < 4; ++part) {
      w[r][part] = weights[(first + r) * 128 + part * 32 + lane];
      peak = fmaxf(peak, fabsf(w[r][part]));
    }
    scale[r] = __uint_as_float(__reduce_max_sync(~0u, __float_as_uint(peak))) / 7;
    inverse[r] = 1 / scale[r];
    if (lane == 0) scales[first + r] = scale[r];
  }
  auto level = [&](int r, float value) { return fminf(fmaxf(rintf(value * inverse[r]), -8), 7); };
#pragma unroll
  for (int part = 0; part < 4; ++part) {
#pragma unroll 4
    for (int owner = 0; owner < 32; ++owner) {
      const float* shares = spread + (part * 32 + owner) * 128 + lane;
      for (int r = 0; r < 2; ++r) {
        float value = __shfl_sync(~0u, w[r][part], owner), excess = fmaf(level(r, value), scale[r], -value);
        w[r][part] = fmaf(excess, lane > owner ? shares[part * 32] : 0, w[r][part]);
        for (int later = part + 1; later < 4; ++later) w[r][later] = fmaf(excess, shares[later * 32], w[r][later]);
      }
    }
    for (int r = 0; r < 2; ++r) {
      int at = (first + r) * 128 + part * 32 + lane;
      float code = level(r, w[r][part]);
      codes[at] = code, errors[at] = fmaf(-code, scale[r], w[r][part]);
    }
  }
}

// Softmax without floats, from a product's accumulators to bytes: the exponential is a parabola and a shift. The
// constants are in the units of the scores. A warp takes a row of 512.
extern "C" __global__ void softmax_integers(int ln2, unsigned ln2_inverse, int vertex, int base,
                                            const int4* __restrict__ scores, uchar4* out) {
  int start = (blockIdx.x * blockDim.y + threadIdx.y) * 128 + threadIdx.x, own[4][4], peak = INT32_MIN;
  for (int part = 0; part < 4; ++part) {
    int4 four = scores[start + part * 32];
    own[part][0] = four.x, own[part][1] = four.y, own[part][2] = four.z, own[part][3] = four.w;
    peak = max(peak, max(max(four.x, four.y), max(four.z, four.w)));
  }
  peak = __reduce_max_sync(~0u, peak);
  unsigned sum = 0;
  for (auto& four : own)
    for (int& value : four) {
      int below = peak - value, halvings = __umulhi(below, ln2_inverse), x = vertex - below + halvings * ln2;
      value = (x * x + base) >> min(halvings, 31);
      sum += value;
    }
  unsigned factor = ~0u / __reduce_add_sync(~0u, sum) * 255;
  for (int part = 0; part < 4; ++part) {
    auto share = [&](int k) { return __umulhi(own[part][k], factor); };
    out[start + part * 32] = make_uchar4(share(0), share(1), share(2), share(3));
  }
}
