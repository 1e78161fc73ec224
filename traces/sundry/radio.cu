// Kernels from radio receivers.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx radio.cu
#include <cstdint>

// Layered min-sum decoding of a quasi-cyclic LDPC code of 24 x 128 bits. A block takes a codeword, and a thread one
// check of each of 12 layers. Edge k of a layer rotates one of the columns 3k to 3k + 2, so no two share a bit.
extern "C" __global__ void decode_ldpc(int iterations, const unsigned* __restrict__ edges,
                                       const int8_t* __restrict__ received, unsigned* decoded) {
  __shared__ int16_t beliefs[24 * 128];
  __shared__ int8_t messages[12 * 8][128];
  int own = threadIdx.x, first = blockIdx.x * 24 * 128;
  for (int column = 0; column < 24; ++column) beliefs[column * 128 + own] = received[first + column * 128 + own];
  __syncthreads();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    for (int layer = 0; layer < 12; ++layer) {
      int bits[8], inputs[8], least = 127, second = 127, signs = 0;
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        unsigned edge = edges[layer * 8 + k];
        bits[k] = 3 * k * 128 + (edge & ~127u) + (edge + own) % 128;
        inputs[k] = beliefs[bits[k]] - (iteration == 0 ? 0 : messages[layer * 8 + k][own]);
        second = min(second, max(least, abs(inputs[k]))), least = min(least, abs(inputs[k])), signs ^= inputs[k];
      }
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        int size = (abs(inputs[k]) == least ? second : least) * 3 >> 2;
        int message = (signs ^ inputs[k]) < 0 ? -size : size;
        messages[layer * 8 + k][own] = message, beliefs[bits[k]] = inputs[k] + message;
      }
      __syncthreads();
    }
  }
  for (int column = 0; column < 12; ++column) {
    unsigned word = __ballot_sync(~0u, beliefs[column * 128 + own] < 0);
    if (own % 32 == 0) decoded[(blockIdx.x * 12 + column) * 4 + own / 32] = word;
  }
}

// The correlators of a satellite navigation receiver: takes off the carrier, then sums against the early, prompt and
// late copies of a code of 1023 chips. A block takes one satellite for one period of its code.
extern "C" __global__ void track_satellites(int length, const char2* __restrict__ samples,
                                            const int8_t* __restrict__ codes, const int* __restrict__ carrier_steps,
                                            const int* __restrict__ delays, float* sums) {
  __shared__ float chips[1023], parts[8][6];
  int satellite = blockIdx.x, period = blockIdx.y;
  for (int i = threadIdx.x; i < 1023; i += 256) chips[i] = codes[satellite * 1023 + i] ? 1 : -1;
  __syncthreads();
  unsigned carrier_step = carrier_steps[satellite], code_step = (1023 << 20) / length, delay = delays[satellite];
  float totals[6] = {};
  for (int i = threadIdx.x; i < length; i += 256) {
    int time = period * length + i;
    char2 sample = samples[time];
    float sine, cosine;
    __sincosf(static_cast<int>(time * carrier_step) * (3.14159265f / 2147483648.0f), &sine, &cosine);
    float real = sample.x * cosine + sample.y * sine, imaginary = sample.y * cosine - sample.x * sine;
    for (int tap = 0; tap < 3; ++tap) {
      float chip = chips[((delay + i * code_step + (tap << 19)) >> 20) % 1023];
      totals[2 * tap] += chip * real, totals[2 * tap + 1] += chip * imaginary;
    }
  }
  for (int k = 0; k < 6; ++k) {
    for (int step = 16; step != 0; step /= 2) totals[k] += __shfl_down_sync(~0u, totals[k], step);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32][k] = totals[k];
  }
  __syncthreads();
  if (threadIdx.x >= 6) return;
  float total = 0;
  for (int warp = 0; warp < 8; ++warp) total += parts[warp][threadIdx.x];
  sums[(period * gridDim.x + satellite) * 6 + threadIdx.x] = total / length;
}
