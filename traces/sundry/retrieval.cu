// Kernels that hash and search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx retrieval.cu
#include <cstdint>

// An element of the BabyBear field, in Montgomery form.
struct Element {
  static constexpr unsigned kPrime = 0x78000001, kInverse = 0x88000001;
  unsigned bits;

  __device__ Element operator+(Element other) const {
    unsigned sum = bits + other.bits;
    return {min(sum, sum - kPrime)};
  }
  __device__ Element operator*(Element other) const {
    uint64_t product = static_cast<uint64_t>(bits) * other.bits;
    unsigned rest = (product >> 32) - __umulhi(static_cast<unsigned>(product) * kInverse, kPrime);
    return {min(rest, rest + kPrime)};
  }
};

// The Poseidon2 permutation of 16 field elements, cut to 8: a leaf of a proof's commitment. The constants are 128 for
// the full rounds, 13 for the partial rounds, and 16 for the diagonal. Each element has a row of its own.
extern "C" __global__ void poseidon_leaves(const Element* __restrict__ constants, const Element* __restrict__ columns,
                                           Element* digests) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  Element state[16];
  auto seventh_power = [](Element x) {
    Element square = x * x;
    return square * square * (square * x);
  };
  auto mix = [&] {
    for (int k = 0; k < 16; k += 4) {
      Element a = state[k], b = state[k + 1], c = state[k + 2], d = state[k + 3], low = a + b, high = c + d;
      Element all = low + high, with_b = all + b, with_d = all + d;
      state[k] = with_b + low, state[k + 1] = with_b + (c + c);
      state[k + 2] = with_d + high, state[k + 3] = with_d + (a + a);
    }
    for (int k = 0; k < 4; ++k) {
      Element sum = state[k] + state[k + 4] + state[k + 8] + state[k + 12];
      for (int j = 0; j < 4; ++j) state[k + 4 * j] = state[k + 4 * j] + sum;
    }
  };
  auto full_rounds = [&](int first) {
#pragma unroll 1
    for (int round = first; round < first + 4; ++round) {
#pragma unroll
      for (int k = 0; k < 16; ++k) state[k] = seventh_power(state[k] + constants[round * 16 + k]);
      mix();
    }
  };
  for (int k = 0; k < 16; ++k) state[k] = columns[k * count + i];
  mix();
  full_rounds(0);
#pragma unroll 1
  for (int round = 0; round < 13; ++round) {
    Element sum = state[0] = seventh_power(state[0] + constants[128 + round]);
    for (int k = 1; k < 16; ++k) sum = sum + state[k];
    for (int k = 0; k < 16; ++k) state[k] = state[k] * constants[141 + k] + sum;
  }
  full_rounds(4);
  for (int k = 0; k < 8; ++k) digests[k * count + i] = state[k];
}

// The memory-hard loop of Ethash: 64 pages of 128 bytes, each chosen by the mix of those before. Eight lanes take a
// seed of 64 bytes.
extern "C" __global__ void mix_pages(unsigned pages, const uint4* __restrict__ dataset, const uint4* __restrict__ seeds,
                                     unsigned* digests) {
  auto fnv = [](unsigned a, unsigned b) { return a * 0x01000193 ^ b; };
  int i = blockIdx.x * blockDim.x + threadIdx.x, part = i % 8;
  uint4 seed = seeds[i / 8 * 4 + part % 4];
  unsigned mix[] = {seed.x, seed.y, seed.z, seed.w}, head = __shfl_sync(~0u, seed.x, 0, 8);
  for (int access = 0; access < 64; access += 4) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      unsigned page = __shfl_sync(~0u, fnv((access + k) ^ head, mix[k]) % pages, access / 4 % 8, 8);
      uint4 data = dataset[page * 8 + part];
      mix[0] = fnv(mix[0], data.x), mix[1] = fnv(mix[1], data.y);
      mix[2] = fnv(mix[2], data.z), mix[3] = fnv(mix[3], data.w);
    }
  }
  digests[i] = fnv(fnv(fnv(mix[0], mix[1]), mix[2]), mix[3]);
}

// Ranks search results by boosted trees of 255 nodes, stored as heaps. A node whose feature is 48 or more is a leaf,
// and its value is a score instead of a threshold. A block of 128 threads takes as many documents.
extern "C" __global__ void rank_by_trees(int trees, const uint8_t* __restrict__ tested,
                                         const float* __restrict__ values, const float* __restrict__ features,
                                         float* scores) {
  __shared__ float rows[128][48 + 1];  // padded against bank conflicts
  for (int i = threadIdx.x; i < 128 * 48; i += 128) rows[i / 48][i % 48] = features[blockIdx.x * 128 * 48 + i];
  __syncthreads();
  float score = 0;
  for (int root = 0; root < trees * 255; root += 255) {
    int node = 0;
    while (node < 127) {
      int feature = tested[root + node];
      if (feature >= 48) break;
      node = 2 * node + 1 + (rows[threadIdx.x][feature] > values[root + node]);
    }
    score += values[root + node];
  }
  scores[blockIdx.x * 128 + threadIdx.x] = score;
}

// BM25 over a compressed inverted index. A warp takes a run of 128 postings: the gaps between their documents are
// packed in `widths` bits each, and each run has room for the widest and a spare word.
extern "C" __global__ void score_postings(const int* __restrict__ widths, const int* __restrict__ bases,
                                          const float* __restrict__ rarities, const unsigned* __restrict__ packed,
                                          const uint8_t* __restrict__ frequencies, const uint16_t* __restrict__ lengths,
                                          float* scores) {
  constexpr float kSaturation = 1.2f, kLengthShare = 0.75f, kMeanLength = 500;
  int run = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  int width = widths[run], base = bases[run];
  float weight = rarities[run] * (kSaturation + 1);
  for (int part = 0; part < 4; ++part) {
    int posting = part * 32 + lane, bit = posting * width;
    const unsigned* words = packed + run * 33 + bit / 32;
    int offset = 1 + (__funnelshift_r(words[0], words[1], bit) & (1u << width) - 1);
    for (int step = 1; step < 32; step *= 2) {
      int other = __shfl_up_sync(~0u, offset, step);
      if (lane >= step) offset += other;
    }
    int document = base + offset;
    float frequency = frequencies[run * 128 + posting];
    float norm = kSaturation * (1 - kLengthShare + kLengthShare / kMeanLength * lengths[document]);
    atomicAdd(&scores[document], weight * frequency / (frequency + norm));
    base = __shfl_sync(~0u, document, 31);
  }
}
