// Kernels for hashing, search and signals.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx search.cu
#include <cstdint>

__device__ unsigned rotate_right(unsigned word, int by) { return __funnelshift_r(word, word, by); }

// SHA-256's compression of one block a thread, with the round constants given.
extern "C" __global__ void compress_blocks(const unsigned* __restrict__ constants, const uint4* blocks, uint4* digests) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned w[16], a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
  for (int part = 0; part < 4; ++part) reinterpret_cast<uint4*>(w)[part] = blocks[4 * i + part];
#pragma unroll
  for (int round = 0; round < 64; ++round) {
    unsigned& word = w[round % 16];
    if (round >= 16) {
      unsigned near = w[(round + 14) % 16], far = w[(round + 1) % 16];
      word += (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) + w[(round + 9) % 16] +
              (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
    }
    unsigned first = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + ((e & f) ^ (~e & g)) +
                     constants[round] + word;
    unsigned second = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  digests[2 * i] = {a, b, c, d};
  digests[2 * i + 1] = {e, f, g, h};
}

// Linear probing, in a table where a key under 64 marks an empty slot.
extern "C" __global__ void probe_table(unsigned mask, const uint2* table, const unsigned* queries, unsigned* found) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned hash = queries[i] * 0x9e3779b1, slot = (hash ^ hash >> 15) & mask, value = 0;
  for (int probe = 0; probe < 32; ++probe, slot = (slot + 1) & mask) {
    uint2 entry = table[slot];
    if (entry.x == queries[i] % 128) value = entry.y;
    if (entry.x < 64 || value != 0) break;
  }
  found[i] = value;
}

// For each 256-bit descriptor, the nearest of those in the other set.
extern "C" __global__ void match_descriptors(int others, const uint4* own, const uint4* __restrict__ other, int2* best) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 low = own[2 * i], high = own[2 * i + 1];
  auto distance = [](uint4 a, uint4 b) {
    return __popc(a.x ^ b.x) + __popc(a.y ^ b.y) + __popc(a.z ^ b.z) + __popc(a.w ^ b.w);
  };
  int2 nearest{257, 0};
  for (int j = 0; j < others; ++j) {
    int apart = distance(low, other[2 * j]) + distance(high, other[2 * j + 1]);
    if (apart < nearest.x) nearest = {apart, j};
  }
  best[i] = nearest;
}

// Distances to product-quantised vectors: 16 byte codes each, looked up in the query's tables.
extern "C" __global__ void scan_codes(int vectors, const float* tables, const uint4* codes, float* distances) {
  __shared__ float table[16 * 256];
  for (int i = threadIdx.x; i < 16 * 256; i += blockDim.x) table[i] = tables[i];
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < vectors; i += gridDim.x * blockDim.x) {
    uint4 code = codes[i];
    unsigned words[] = {code.x, code.y, code.z, code.w};
    float sum = 0;
#pragma unroll
    for (int part = 0; part < 16; ++part) sum += table[256 * part + (words[part / 4] >> 8 * (part % 4) & 255)];
    distances[i] = sum;
  }
}

// Local alignment of 32 letters with a longer text. A lane has a row, and the warp moves along the diagonals.
extern "C" __global__ void align_reads(int length, const uint8_t* reads, const uint8_t* texts, int* scores) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = i % 32, own = reads[i];
  const uint8_t* text = texts + i / 32 * length;
  int left = 0, diagonal = 0, best = 0;
  for (int step = 0; step < length + 31; ++step) {
    int above = __shfl_up_sync(~0u, left, 1), column = step - lane;
    if (lane == 0) above = 0;
    if (column >= 0 && column < length) {
      left = max(max(diagonal + (text[column] == own ? 2 : -1), 0), max(above, left) - 1);
      best = max(best, left);
    }
    diagonal = above;
  }
  best = __reduce_max_sync(~0u, best);
  if (lane == 0) scores[i / 32] = best;
}

// A filter of 64 taps. A thread has 8 neighbouring outputs.
extern "C" __global__ void fir_filter(const float* taps, const float* in, float* out) {
  __shared__ float window[(1024 + 64) / 8 * 9], weights[64];
  for (int i = threadIdx.x; i < 1024 + 64; i += 128) window[i + i / 8] = in[blockIdx.x * 1024 + i];
  if (threadIdx.x < 64) weights[threadIdx.x] = taps[threadIdx.x];
  __syncthreads();
  float sums[8]{};
#pragma unroll
  for (int tap = 0; tap < 64; ++tap) {
#pragma unroll
    for (int i = 0; i < 8; ++i) sums[i] += weights[tap] * window[9 * threadIdx.x + tap + i + (tap + i) / 8];
  }
  auto* to = reinterpret_cast<float4*>(out + blockIdx.x * 1024 + 8 * threadIdx.x);
  to[0] = {sums[0], sums[1], sums[2], sums[3]};
  to[1] = {sums[4], sums[5], sums[6], sums[7]};
}
