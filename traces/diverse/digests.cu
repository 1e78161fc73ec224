// Kernels from hashing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx digests.cu
#include <cstdint>

__device__ __forceinline__ void mix(unsigned& a, unsigned& b, unsigned& c, unsigned& d, unsigned x, unsigned y) {
  auto rotate = [](unsigned word, int by) { return __funnelshift_r(word, word, by); };
  a += b + x, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
  a += b + y, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
}

// The leaves of a keyed BLAKE3 tree: a thread chains the 16 blocks of a chunk of 1 KiB.
extern "C" __global__ void blake3_chunks(const unsigned* __restrict__ key, const uint4* __restrict__ data,
                                         uint4* leaves) {
  constexpr unsigned kStart = 1, kEnd = 2, kKeyed = 16;
  constexpr int kOrder[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  unsigned chunk = blockIdx.x * blockDim.x + threadIdx.x, v[16], m[16];
  for (int i = 0; i < 8; ++i) v[i] = key[i];
#pragma unroll 1
  for (int block = 0; block < 16; ++block) {
    for (int i = 0; i < 4; ++i) {
      uint4 four = data[chunk * 64 + block * 4 + i];
      m[4 * i] = four.x, m[4 * i + 1] = four.y, m[4 * i + 2] = four.z, m[4 * i + 3] = four.w;
    }
    v[8] = 0x6a09e667, v[9] = 0xbb67ae85, v[10] = 0x3c6ef372, v[11] = 0xa54ff53a;
    v[12] = chunk, v[13] = 0, v[14] = 64, v[15] = kKeyed | (block == 0 ? kStart : 0) | (block == 15 ? kEnd : 0);
#pragma unroll
    for (int round = 0; round < 7; ++round) {
      for (int i = 0; i < 4; ++i) mix(v[i], v[4 + i], v[8 + i], v[12 + i], m[2 * i], m[2 * i + 1]);
      for (int i = 0; i < 4; ++i)
        mix(v[i], v[4 + (i + 1) % 4], v[8 + (i + 2) % 4], v[12 + (i + 3) % 4], m[8 + 2 * i], m[9 + 2 * i]);
      unsigned moved[16];
      for (int i = 0; i < 16; ++i) moved[i] = m[kOrder[i]];
      for (int i = 0; i < 16; ++i) m[i] = moved[i];
    }
    for (int i = 0; i < 8; ++i) v[i] ^= v[8 + i];
  }
  leaves[2 * chunk] = make_uint4(v[0], v[1], v[2], v[3]);
  leaves[2 * chunk + 1] = make_uint4(v[4], v[5], v[6], v[7]);
}

// GHASH, the authenticator of GCM, of a record a thread. The product with the key is linear, so it is the sum of an
// entry for each of the 32 nibbles. A record's last block holds its lengths.
extern "C" __global__ void ghash_records(int pitch, const uint4* __restrict__ multiples,
                                         const int* __restrict__ lengths, const uint4* __restrict__ blocks,
                                         uint4* tags) {
  __shared__ uint4 tables[32 * 16];
  for (int i = threadIdx.x; i < 32 * 16; i += blockDim.x) tables[i] = multiples[i];
  __syncthreads();
  int record = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 tag = {};
  for (int at = 0, length = lengths[record]; at < length; ++at) {
    uint4 block = blocks[record * pitch + at];
    unsigned words[4] = {tag.x ^ block.x, tag.y ^ block.y, tag.z ^ block.z, tag.w ^ block.w};
    tag = {};
#pragma unroll
    for (int nibble = 0; nibble < 32; ++nibble) {
      uint4 term = tables[nibble * 16 + (words[nibble / 8] >> nibble % 8 * 4 & 15)];
      tag.x ^= term.x, tag.y ^= term.y, tag.z ^= term.z, tag.w ^= term.w;
    }
  }
  tags[record] = tag;
}

// Sketches a genome: in each window of eight 15-mers, marks the one whose lesser strand hashes lowest. A thread takes
// the 32 windows that start in its word of bases. A key's low six bits hold its place, which also breaks ties.
extern "C" __global__ void pick_minimisers(const uint64_t* __restrict__ bases, unsigned long long* marks) {
  constexpr int kLength = 15, kWindow = 8;
  constexpr unsigned kMask = (1u << 2 * kLength) - 1;
  int word = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t text[2] = {bases[word], bases[word + 1]}, chosen = 0;
  unsigned forward = 0, reverse = 0, keys[kWindow];
#pragma unroll
  for (int at = 0; at < 32 + kWindow + kLength - 2; ++at) {
    unsigned base = text[at / 32] >> at % 32 * 2 & 3;
    forward = (forward << 2 | base) & kMask, reverse = reverse >> 2 | (base ^ 3) << 2 * (kLength - 1);
    int place = at - (kLength - 1);
    if (place < 0) continue;
    unsigned hash = min(forward, reverse) * 0x9e3779b1;
    unsigned least = keys[place % kWindow] = (hash ^ hash >> 15) * 0x85ebca6b & ~63u | place;
    if (place < kWindow - 1) continue;
    for (unsigned key : keys) least = min(least, key);
    chosen |= 1ull << (least & 63);
  }
  // The last windows reach into the next thread's word.
  atomicOr(&marks[word / 2], chosen << word % 2 * 32);
  if (word % 2 == 1 && chosen >> 32 != 0) atomicOr(&marks[word / 2 + 1], chosen >> 32);
}
