// Kernels from search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx searches.cu
#include <cuda_fp16.h>

#include <cstdint>

// Backward search in an FM-index: the longest suffix of each read of 32 bases that the text holds, and its rows. Each
// 64 letters of the transform are two planes of bits, with the count of each letter before them.
extern "C" __global__ void match_suffixes(unsigned length, const unsigned* __restrict__ firsts,
                                          const unsigned* __restrict__ counts, const ulonglong2* __restrict__ planes,
                                          const uint64_t* __restrict__ reads, uint2* rows, uint8_t* matched) {
  auto step_back = [&](unsigned letter, unsigned row) {
    ulonglong2 bits = planes[row / 64];
    uint64_t same = (letter & 1 ? bits.x : ~bits.x) & (letter & 2 ? bits.y : ~bits.y);
    return firsts[letter] + counts[row / 64 * 4 + letter] + __popcll(same & (1ull << row % 64) - 1);
  };
  int own = blockIdx.x * blockDim.x + threadIdx.x, done = 0;
  uint2 range = {0, length};
  for (uint64_t read = reads[own]; done < 32; ++done, read >>= 2) {
    uint2 narrower = {step_back(read & 3, range.x), step_back(read & 3, range.y)};
    if (narrower.x >= narrower.y) break;
    range = narrower;
  }
  rows[own] = range, matched[own] = done;
}

// One move of 2-opt local search: finds the two legs of a tour that gain most from being swapped, and reverses the
// cities between them. A block takes a tour of 128 cities, and a thread pairs its leg with the 64 after it.
extern "C" __global__ void improve_tours(const short2* __restrict__ tours, short2* next, int* gains) {
  __shared__ float2 cities[128];
  __shared__ int legs[128], winners[4];
  auto distance = [](float2 a, float2 b) {
    float x = a.x - b.x, y = a.y - b.y;
    return __float2int_rn(sqrtf(x * x + y * y));
  };
  int own = threadIdx.x, best = 0;
  short2 city = tours[blockIdx.x * 128 + own];
  float2 from = cities[own] = make_float2(city.x, city.y);
  __syncthreads();
  float2 to = cities[(own + 1) & 127];
  int leg = legs[own] = distance(from, to);
  __syncthreads();
  for (int apart = 2; apart <= 64; ++apart) {
    int other = (own + apart) & 127;
    int gain = leg + legs[other] - distance(from, cities[other]) - distance(to, cities[(other + 1) & 127]);
    best = max(best, gain * 16384 + own * 128 + apart);
  }
  best = __reduce_max_sync(~0u, best);
  if (own % 32 == 0) winners[own / 32] = best;
  __syncthreads();
  best = max(max(winners[0], winners[1]), max(winners[2], winners[3]));
  int first = (best >> 7) + 1, span = best & 127, offset = (own - first) & 127;
  next[blockIdx.x * 128 + (offset < span ? (first + span - 1 - offset) & 127 : own)] = city;
  if (own == 0) gains[blockIdx.x] = best >> 14;
}

// The selection phase of Monte Carlo tree search, by the PUCT rule. A warp takes a tree, and a lane one of 32 moves.
// Each descent leaves a visit without a reward, which steers the next elsewhere. A child is so many nodes on from its
// parent; a move is not yet expanded if that is zero or lies beyond the tree.
extern "C" __global__ void select_leaves(int nodes, int descents, float exploration, const __half* __restrict__ priors,
                                         const float* __restrict__ rewards, const uint8_t* __restrict__ children,
                                         uint16_t* visits, int* leaves) {
  int tree = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
  for (int descent = 0; descent < descents; ++descent) {
    for (int node = 0;;) {
      int at = (tree * nodes + node) * 32 + lane, tries = visits[at], child = children[at];
      float weight = exploration * sqrtf(__reduce_add_sync(~0u, tries) + 1);
      // Scores are not negative, so their bits sort as they do.
      unsigned score = __float_as_uint(fmaf(weight, __half2float(priors[at]), rewards[at]) / (tries + 1));
      int move = __ffs(__ballot_sync(~0u, score == __reduce_max_sync(~0u, score))) - 1;
      if (lane == move) visits[at] = tries + 1;
      child = __shfl_sync(~0u, child, move);
      if (child == 0 || node + child >= nodes) {
        if (lane == 0) leaves[tree * descents + descent] = node * 32 + move;
        break;
      }
      node += child;
    }
  }
}
