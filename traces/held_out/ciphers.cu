// Kernels from cryptography.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx ciphers.cu

// AES-128 in counter mode, a block of 16 bytes a thread. One table does the substitution and the mixing of a column.
// Each lane has its own copy in its own bank, so that no time depends on the key.
extern "C" __global__ void __launch_bounds__(512)
    encrypt_counters(int count, unsigned nonce, const unsigned char* __restrict__ substitutes,
                     const unsigned* __restrict__ round_keys, const uint4* __restrict__ plain, uint4* cipher) {
  __shared__ unsigned table[256][32], keys[44];
  int lane = threadIdx.x % 32;
  for (int i = threadIdx.x / 32; i < 256; i += 16) {
    unsigned once = substitutes[i], twice = once << 1 ^ (once >> 7) * 0x11b;
    table[i][lane] = twice | once << 8 | once << 16 | (once ^ twice) << 24;
  }
  if (threadIdx.x < 44) keys[threadIdx.x] = round_keys[threadIdx.x];
  __syncthreads();
  for (int block = blockIdx.x * 512 + threadIdx.x; block < count; block += gridDim.x * 512) {
    unsigned state[4] = {nonce ^ keys[0], keys[1], keys[2], __byte_perm(block, 0, 0x0123) ^ keys[3]};
#pragma unroll
    for (int round = 1; round <= 10; ++round) {
      unsigned next[4];
#pragma unroll
      for (int column = 0; column < 4; ++column) {
        next[column] = keys[4 * round + column];
#pragma unroll
        for (int row = 0; row < 4; ++row) {
          unsigned entry = table[state[(column + row) % 4] >> 8 * row & 255][lane];
          // The last round does not mix.
          if (round == 10) entry = entry >> 8 & 255;
          next[column] ^= __funnelshift_l(entry, entry, 8 * row);
        }
      }
      for (int column = 0; column < 4; ++column) state[column] = next[column];
    }
    uint4 text = plain[block];
    cipher[block] = {text.x ^ state[0], text.y ^ state[1], text.z ^ state[2], text.w ^ state[3]};
  }
}

using Word = unsigned long long;

// Montgomery's product. `inverse` is that of the prime, modulo 2^64.
__device__ Word multiply(Word a, Word b, Word prime, Word inverse) {
  Word high = __umul64hi(a, b), excess = __umul64hi(a * b * inverse, prime);
  return high < excess ? high - excess + prime : high - excess;
}

// The negacyclic number-theoretic transform of homomorphic encryption. A block takes the 4096 coefficients of one
// polynomial modulo one prime, and leaves them in bit-reversed order.
extern "C" __global__ void __launch_bounds__(512)
    transform_residues(const Word* __restrict__ primes, const Word* __restrict__ inverses,
                       const Word* __restrict__ roots, Word* polynomials) {
  __shared__ Word values[4096];
  Word prime = primes[blockIdx.y], inverse = inverses[blockIdx.y];
  Word* own = polynomials + (blockIdx.x * gridDim.y + blockIdx.y) * 4096;
  for (int i = threadIdx.x; i < 4096; i += 512) values[i] = own[i];
  __syncthreads();
  for (int shift = 11; shift >= 0; --shift) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      int pair = i * 512 + threadIdx.x, group = pair >> shift, low = pair + (group << shift), high = low + (1 << shift);
      Word root = roots[blockIdx.y * 4096 + (2048 >> shift) + group];
      Word a = values[low], b = multiply(values[high], root, prime, inverse);
      values[low] = a + b >= prime ? a + b - prime : a + b;
      values[high] = a < b ? a - b + prime : a - b;
    }
    __syncthreads();
  }
  for (int i = threadIdx.x; i < 4096; i += 512) own[i] = values[i];
}
