// Kernels for radio and for lossless coding.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx signals.cu
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>

// Viterbi decoding of the rate-1/2 code with generators 133 and 171 in octal, from soft bits. A warp takes a frame of
// 192 bits, and a lane takes the states `lane` and `lane + 32`.
extern "C" __global__ void viterbi_frames(const char2* __restrict__ symbols, unsigned* decoded) {
  constexpr int kBits = 192;
  __shared__ uint2 choices[4][kBits];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, frame = blockIdx.x * 4 + warp, low = 0, high = 0;
  int first_sign = __popc(2 * lane & 0133) % 2 ? -1 : 1, second_sign = __popc(2 * lane & 0171) % 2 ? -1 : 1;
  for (int bit = 0; bit < kBits; ++bit) {
    char2 soft = symbols[frame * kBits + bit];
    int branch = first_sign * soft.x + second_sign * soft.y;
    int even = __shfl_sync(~0u, low, 2 * lane % 32), high_even = __shfl_sync(~0u, high, 2 * lane % 32);
    int odd = __shfl_sync(~0u, low, 2 * lane % 32 + 1), high_odd = __shfl_sync(~0u, high, 2 * lane % 32 + 1);
    if (lane >= 16) even = high_even, odd = high_odd;
    low = max(even + branch, odd - branch), high = max(even - branch, odd + branch);
    uint2 from_odd{__ballot_sync(~0u, low != even + branch), __ballot_sync(~0u, high != even - branch)};
    if (lane == 0) choices[warp][bit] = from_odd;
  }
  if (lane != 0) return;
  unsigned state = 0, word = 0;  // a frame's tail brings the encoder back to state 0
  for (int bit = kBits - 1; bit >= 0; --bit) {
    word = 2 * word + state / 32;
    uint2 from_odd = choices[warp][bit];
    state = 2 * state % 64 + ((state < 32 ? from_odd.x : from_odd.y) >> state % 32 & 1);
    if (bit % 32 == 0) decoded[(frame * kBits + bit) / 32] = word;
  }
}

// The correlator of a radio telescope, on tensor cores. A block takes one frequency of 64 antennas, whose real parts
// come before their imaginary parts. Each of ten warps takes a tile of the lower triangle.
extern "C" __global__ void correlate_antennas(int times, const uint4* __restrict__ samples, float* visibilities) {
  using namespace nvcuda::wmma;
  constexpr int kPitch = 72;  // 64 times, padded against bank conflicts
  __shared__ __align__(32) half staged[128][kPitch];
  int warp = threadIdx.x / 32, row = (warp >= 1) + (warp >= 3) + (warp >= 6), column = warp - row * (row + 1) / 2;
  fragment<accumulator, 16, 16, 16, float> real, imaginary;
  fill_fragment(real, 0), fill_fragment(imaginary, 0);
  for (int first = 0; first < times; first += 64) {
    const uint4* source = samples + (blockIdx.x * 128 * times + first) / 8;
    for (unsigned i = threadIdx.x; i < 128 * 8; i += 320)
      reinterpret_cast<uint4*>(staged[i / 8])[i % 8] = source[i / 8 * (times / 8) + i % 8];
    __syncthreads();
    for (int time = 0; time < 64; time += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> a_real, a_imaginary;
      fragment<matrix_b, 16, 16, 16, half, col_major> b_real, b_imaginary;
      load_matrix_sync(a_real, &staged[16 * row][time], kPitch);
      load_matrix_sync(a_imaginary, &staged[64 + 16 * row][time], kPitch);
      load_matrix_sync(b_real, &staged[16 * column][time], kPitch);
      load_matrix_sync(b_imaginary, &staged[64 + 16 * column][time], kPitch);
      mma_sync(real, a_real, b_real, real);
      mma_sync(imaginary, a_imaginary, b_real, imaginary);
      mma_sync(real, a_imaginary, b_imaginary, real);
      for (int k = 0; k < a_real.num_elements; ++k) a_real.x[k] = __hneg(a_real.x[k]);
      mma_sync(imaginary, a_real, b_imaginary, imaginary);
    }
    __syncthreads();
  }
  float* tile = visibilities + (blockIdx.x * 10 + warp) * 512;
  store_matrix_sync(tile, real, 16, mem_row_major);
  store_matrix_sync(tile + 256, imaginary, 16, mem_row_major);
}

// Four levels of the reversible 5/3 wavelet, by lifting. A block takes a row of 2048 samples, mirrored at its ends.
extern "C" __global__ void lift_wavelets(const short2* __restrict__ samples, int* bands) {
  __shared__ int smooth[2][2048], details[1024];
  int* out = bands + blockIdx.x * 2048;
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) {
    short2 pair = samples[blockIdx.x * 1024 + i];
    smooth[0][2 * i] = pair.x, smooth[0][2 * i + 1] = pair.y;
  }
  __syncthreads();
  for (int level = 0; level < 4; ++level) {
    int pairs = 1024 >> level;
    const int* in = smooth[level % 2];
    int* coarser = smooth[1 - level % 2];
    for (int i = threadIdx.x; i < pairs; i += blockDim.x)
      out[pairs + i] = details[i] = in[2 * i + 1] - ((in[2 * i] + in[2 * min(i + 1, pairs - 1)]) >> 1);
    __syncthreads();
    for (int i = threadIdx.x; i < pairs; i += blockDim.x)
      coarser[i] = in[2 * i] + ((details[max(i - 1, 0)] + details[i] + 2) >> 2);
    __syncthreads();
  }
  for (int i = threadIdx.x; i < 128; i += blockDim.x) out[i] = smooth[0][i];
}
