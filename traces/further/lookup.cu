// Kernels for hashing and search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx lookup.cu
#include <cstdint>

__constant__ uint64_t kRoundConstants[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

__device__ uint64_t rotate_left(uint64_t word, int by) { return word << by | word >> (-by & 63); }

// One level of a Merkle tree: each parent is the SHA3-256 of its two children.
extern "C" __global__ void keccak_parents(const uint64_t* __restrict__ children, uint64_t* parents) {
  constexpr int kTurns[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                              25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t state[25]{};
  for (int k = 0; k < 8; ++k) state[k] = children[8 * i + k];
  state[8] = 6, state[16] = 1ull << 63;  // the padding
  for (uint64_t constant : kRoundConstants) {
    uint64_t parity[5], moved[25];
    for (int x = 0; x < 5; ++x) parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
#pragma unroll
    for (int k = 0; k < 25; ++k) {
      int x = k % 5, y = k / 5;
      uint64_t word = state[k] ^ parity[(x + 4) % 5] ^ rotate_left(parity[(x + 1) % 5], 1);
      moved[y + (2 * x + 3 * y) % 5 * 5] = rotate_left(word, kTurns[k]);
    }
#pragma unroll
    for (int k = 0; k < 25; ++k)
      state[k] = moved[k] ^ (~moved[k / 5 * 5 + (k + 1) % 5] & moved[k / 5 * 5 + (k + 2) % 5]);
    state[0] ^= constant;
  }
  for (int k = 0; k < 4; ++k) parents[4 * i + k] = state[k];
}

// Marks the bytes at which a rolling Gear hash may end a chunk, for deduplication. A thread takes 128 bytes, and
// starts 32 early because the hash remembers that many.
extern "C" __global__ void chunk_boundaries(unsigned mask, const unsigned* gears, const uint4* __restrict__ data,
                                            unsigned* marks) {
  __shared__ unsigned table[256];
  table[threadIdx.x] = gears[threadIdx.x];
  __syncthreads();
  int i = blockIdx.x * 256 + threadIdx.x;
  unsigned hash = 0;
  auto roll = [&](uint4 bytes) {
    unsigned words[] = {bytes.x, bytes.y, bytes.z, bytes.w}, ends = 0;
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      hash = 2 * hash + table[words[k / 4] >> k % 4 * 8 & 255];
      if ((hash & mask) == 0) ends |= 1u << k;
    }
    return ends;
  };
  if (i != 0) roll(data[8 * i - 2]), roll(data[8 * i - 1]);
  for (int part = 4 * i; part < 4 * i + 4; ++part) {
    unsigned low = roll(data[2 * part]);
    marks[part] = low | roll(data[2 * part + 1]) << 16;
  }
}

// Runs each packet through the automaton of a set of patterns, whose bytes fall into 32 classes. The states below
// `accepting` are matches. The result is their number, and where the first one ends.
extern "C" __global__ void scan_packets(int pitch, int accepting, const uint8_t* byte_classes,
                                        const uint16_t* __restrict__ transitions, const int* lengths,
                                        const unsigned* __restrict__ packets, int2* matches) {
  __shared__ uint8_t classes[256];
  for (int k = threadIdx.x; k < 256; k += blockDim.x) classes[k] = byte_classes[k];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x, state = accepting, count = 0, first = -1;
  for (int word = 0; word < lengths[i]; ++word) {
    unsigned bytes = packets[i * pitch + word];
    for (int k = 0; k < 4; ++k) {
      state = transitions[state * 32 + classes[bytes >> 8 * k & 255]];
      if (state < accepting && count++ == 0) first = 4 * word + k;
    }
  }
  matches[i] = {count, first};
}

// Best-first search for the nearest vectors of 128 bytes, in a graph of degree 16. A warp takes a query and holds the
// best 32 nodes in order, one a lane. Eight lanes measure each neighbour.
extern "C" __global__ void search_graph(int hops, const int* __restrict__ links, const uint4* __restrict__ vectors,
                                        const uint4* __restrict__ queries, const int* entries, int* nearest) {
  constexpr int kDone = 1 << 30;  // marks a node whose links have been followed
  int query = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  uint4 own = queries[query * 8 + lane % 8];
  auto measure = [&](int node) {
    uint4 other = vectors[node * 8 + lane % 8];
    unsigned sum = 0, gaps[] = {__vabsdiffu4(own.x, other.x), __vabsdiffu4(own.y, other.y),
                                __vabsdiffu4(own.z, other.z), __vabsdiffu4(own.w, other.w)};
    for (unsigned gap : gaps) sum = __dp4a(gap, gap, sum);
    for (int step = 4; step != 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    return sum;
  };
  int kept = entries[query];
  unsigned kept_distance = measure(kept);
  if (lane != 0) kept = -1, kept_distance = ~0u;
  for (int hop = 0; hop < hops; ++hop) {
    int open = __ffs(__ballot_sync(~0u, !(kept & kDone))) - 1;
    if (open < 0) break;
    int from = __shfl_sync(~0u, kept, open);
    if (lane == open) kept |= kDone;
    for (int link = lane / 8; link < 16; link += 4) {
      int neighbour = links[from * 16 + link];
      unsigned measured = measure(neighbour), worst = __shfl_sync(~0u, kept_distance, 31);
      for (unsigned left = __ballot_sync(~0u, lane % 8 == 0 && measured < worst); left != 0; left &= left - 1) {
        int node = __shfl_sync(~0u, neighbour, __ffs(left) - 1);
        unsigned distance = __shfl_sync(~0u, measured, __ffs(left) - 1);
        if (__any_sync(~0u, (kept & ~kDone) == node)) continue;
        int place = __popc(__ballot_sync(~0u, kept_distance <= distance)), above = __shfl_up_sync(~0u, kept, 1);
        unsigned above_distance = __shfl_up_sync(~0u, kept_distance, 1);
        if (lane > place) kept = above, kept_distance = above_distance;
        if (lane == place) kept = node, kept_distance = distance;
      }
    }
  }
  if (lane < 10) nearest[query * 10 + lane] = kept & ~kDone;
}

// The k-th largest score in each row, found a byte at a time from the top: the cut-off of a top-k search.
// A block of 256 threads takes a row.
extern "C" __global__ void kth_scores(int width, unsigned k, const float4* __restrict__ scores, float* cutoffs) {
  __shared__ unsigned counts[256], warp_totals[8];
  __shared__ uint2 choice;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  unsigned prefix = 0, known = 0;
  for (int shift = 24; shift >= 0; shift -= 8) {
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < width / 4; i += 256) {
      float4 four = scores[blockIdx.x * (width / 4) + i];
      float each[] = {four.x, four.y, four.z, four.w};
      for (float score : each) {
        unsigned bits = __float_as_uint(score), key = bits >> 31 ? bits : bits ^ 0x7fffffff;  // the largest is least
        if ((key & known) == prefix) atomicAdd(&counts[key >> shift & 255], 1);
      }
    }
    __syncthreads();
    unsigned own = counts[threadIdx.x], through = own;
    for (int step = 1; step < 32; step *= 2) {
      unsigned earlier = __shfl_up_sync(~0u, through, step);
      if (lane >= step) through += earlier;
    }
    if (lane == 31) warp_totals[warp] = through;
    __syncthreads();
    for (int earlier = 0; earlier < warp; ++earlier) through += warp_totals[earlier];
    if (through - own < k && k <= through) choice = {threadIdx.x, through - own};
    __syncthreads();
    prefix |= choice.x << shift, known |= 255u << shift, k -= choice.y;
  }
  if (threadIdx.x == 0) cutoffs[blockIdx.x] = __uint_as_float(prefix >> 31 ? prefix : prefix ^ 0x7fffffff);
}
