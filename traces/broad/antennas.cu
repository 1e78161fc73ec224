// Kernels from signal processing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx antennas.cu

// Convolutional gridding for a radio telescope, in two polarisations. A block follows one baseline, and a thread keeps
// whichever cell of the 8 x 8 footprint has its own coordinates modulo 8. A baseline drifts slowly, so sums stay in
// registers until that cell changes. Places are in 256ths of a cell.
extern "C" __global__ void __launch_bounds__(64)
    grid_visibilities(int side, int times, const int2* __restrict__ starts, const int2* __restrict__ drifts,
                      const int* __restrict__ planes, const float2* __restrict__ filters,
                      const float4* __restrict__ visibilities, float4* grid) {
  int2 start = starts[blockIdx.x], drift = drifts[blockIdx.x];
  const float2* filter = filters + planes[blockIdx.x] * 4096;
  float4 sum = {};
  int held = -1;
#pragma unroll 4
  for (int time = 0; time < times; ++time) {
    int u = start.x + time * drift.x, v = start.y + time * drift.y;
    int across = (threadIdx.x - (u >> 8)) & 7, down = (threadIdx.y - (v >> 8)) & 7;
    // Each plane has a filter for every eighth of a cell.
    float2 w = filter[((v >> 5 & 7) * 8 + (u >> 5 & 7)) * 64 + down * 8 + across];
    float4 seen = visibilities[blockIdx.x * times + time];
    int cell = ((v >> 8) + down) * side + (u >> 8) + across;
    if (cell != held) {
      if (held >= 0) atomicAdd(grid + held, sum);
      held = cell, sum = {};
    }
    sum.x += w.x * seen.x - w.y * seen.y, sum.y += w.x * seen.y + w.y * seen.x;
    sum.z += w.x * seen.z - w.y * seen.w, sum.w += w.x * seen.w + w.y * seen.z;
  }
  atomicAdd(grid + held, sum);
}

// The trellis of LTE's turbo code: feedback 13 and parity 15, in octal.
__device__ constexpr int next_state(int state, int bit) { return ((bit ^ state >> 1 ^ state) & 1) << 2 | state >> 1; }
__device__ constexpr int parity_of(int state, int bit) { return (bit ^ state >> 1 ^ state >> 2) & 1; }

// Half an iteration of turbo decoding, by max-log-MAP. A thread takes a window of 32 bits of one codeword, and starts
// from the metrics that the last iteration left at its ends. Codewords are interleaved in memory.
extern "C" __global__ void __launch_bounds__(64)
    decode_turbo(unsigned linear, unsigned quadratic, const char2* __restrict__ received,
                 const signed char* __restrict__ priors, const short* __restrict__ ends, signed char* extrinsic) {
  __shared__ short2 history[32][4][64];
  int words = gridDim.x * 64, word = blockIdx.x * 64 + threadIdx.x, first = blockIdx.y * 32, alpha[8], beta[8];
  unsigned length = gridDim.y * 32;
  for (int s = 0; s < 8; ++s)
    alpha[s] = ends[(blockIdx.y * 16 + s) * words + word], beta[s] = ends[(blockIdx.y * 16 + 8 + s) * words + word];
#pragma unroll 4
  for (int k = 0; k < 32; ++k) {
    char2 soft = received[(first + k) * words + word];
    int own = soft.x + priors[(first + k) * words + word], next[8];
    for (int s = 0; s < 4; ++s) history[k][s][threadIdx.x] = make_short2(alpha[2 * s], alpha[2 * s + 1]);
    // Each state is reached once by a zero and once by a one.
    for (int s = 0; s < 8; ++s) next[next_state(s, 0)] = alpha[s] + parity_of(s, 0) * soft.y;
    for (int s = 0; s < 8; ++s)
      next[next_state(s, 1)] = max(next[next_state(s, 1)], alpha[s] + own + parity_of(s, 1) * soft.y);
    for (int s = 0; s < 8; ++s) alpha[s] = next[s];
  }
#pragma unroll 4
  for (int k = 31; k >= 0; --k) {
    unsigned bit = first + k;
    char2 soft = received[bit * words + word];
    int own = soft.x + priors[bit * words + word], before[8], zero = -32768, one = -32768;
#pragma unroll
    for (int s = 0; s < 8; ++s) {
      short2 pair = history[k][s / 2][threadIdx.x];
      int forward = s % 2 ? pair.y : pair.x;
      int by_zero = beta[next_state(s, 0)] + parity_of(s, 0) * soft.y,
          by_one = beta[next_state(s, 1)] + parity_of(s, 1) * soft.y;
      zero = max(zero, forward + by_zero), one = max(one, forward + by_one);
      before[s] = max(by_zero, by_one + own);
    }
    for (int s = 0; s < 8; ++s) beta[s] = before[s];
    // Three quarters makes up for the optimism of taking maxima.
    extrinsic[(linear + quadratic * bit) % length * bit % length * words + word] =
        min(max((one - zero) * 3 / 4, -127), 127);
  }
}
