// Kernels from graph analysis.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx links.cu

// A round of pointer doubling, towards the weight of each node's path to its root. A link holds how far back its
// ancestor is and the weight up to there; one that leads before node 0 has passed a root.
extern "C" __global__ void sum_to_roots(int count, const int2* __restrict__ links, int2* next) {
  for (int node = blockIdx.x * blockDim.x + threadIdx.x; node < count; node += gridDim.x * blockDim.x) {
    int2 link = links[node];
    if (link.x <= node) {
      int2 above = links[node - link.x];
      link.x += above.x, link.y += above.y;
    }
    next[node] = link;
  }
}

// The auction algorithm for a heaviest matching of 64 bidders to 64 objects. A block takes a problem, and a warp one
// bid at a time. The bidder's number in the low bits of an offer settles ties.
extern "C" __global__ void bid_for_objects(int rounds, int increment, const uint4* __restrict__ benefits, int* matches,
                                           int* final_prices) {
  __shared__ __align__(16) unsigned char worth[64][64];
  __shared__ int offers[64], prices[64], holdings[64];
  int lane = threadIdx.x, thread = threadIdx.y * 32 + lane, owner = -1;
  for (int i = thread; i < 256; i += 128) reinterpret_cast<uint4*>(worth)[i] = benefits[blockIdx.x * 256 + i];
  if (thread < 64) offers[thread] = prices[thread] = 0, holdings[thread] = -1;
  __syncthreads();
  for (int round = 0; round < rounds; ++round) {
    unsigned waiting = __ballot_sync(~0u, lane < 16 && holdings[threadIdx.y * 16 + lane] < 0);
    for (unsigned left = waiting; left; left &= left - 1) {
      int bidder = threadIdx.y * 16 + __ffs(left) - 1;
      int low = (worth[bidder][lane] - prices[lane]) * 64 + lane;
      int high = (worth[bidder][lane + 32] - prices[lane + 32]) * 64 + lane + 32;
      int own = max(low, high), best = __reduce_max_sync(~0u, own);
      int second = __reduce_max_sync(~0u, own == best ? min(low, high) : own), object = best & 63;
      if (own == best)
        atomicMax(offers + object, (prices[object] + (best >> 6) - (second >> 6) + increment) * 64 + bidder);
    }
    if (!__syncthreads_or(waiting)) break;
    if (thread < 64 && offers[thread] >> 6 > prices[thread]) {
      if (owner >= 0) holdings[owner] = -1;
      owner = offers[thread] & 63;
      holdings[owner] = thread, prices[thread] = offers[thread] >> 6;
    }
    __syncthreads();
  }
  if (thread < 64)
    matches[blockIdx.x * 64 + thread] = holdings[thread], final_prices[blockIdx.x * 64 + thread] = prices[thread];
}

// For each of 8 colours and the 70 sets of four, which set of three is left without that colour; 56 if the set lacks
// it.
struct Remainders {
  unsigned char of[8][70] = {};
  constexpr Remainders() {
    int ranks[256] = {}, seen[9] = {};
    for (int set = 0; set < 256; ++set) {
      int size = 0;
      for (int colour = 0; colour < 8; ++colour) size += set >> colour & 1;
      ranks[set] = seen[size]++;
      if (size != 4) continue;
      for (int colour = 0; colour < 8; ++colour)
        of[colour][ranks[set]] = set >> colour & 1 ? ranks[set ^ 1 << colour] : 56;
    }
  }
};
__device__ const Remainders remainders;

// A step of colour coding: from the paths of three different colours that end at each node, those of four. A warp takes
// a node.
extern "C" __global__ void count_colourful_paths(int pitch, const int* __restrict__ degrees,
                                                 const int* __restrict__ targets,
                                                 const unsigned char* __restrict__ colours,
                                                 const uint2* __restrict__ shorter, unsigned* longer) {
  __shared__ unsigned totals[8][64];
  int lane = threadIdx.x, node = blockIdx.x * 8 + threadIdx.y, degree = degrees[node], colour = colours[node];
  int target = lane < degree ? targets[node * pitch + lane] : 0;
  uint2 sum = {};
#pragma unroll 4
  for (int edge = 0; edge < degree; ++edge) {
    int other = __shfl_sync(~0u, target, edge);
    uint2 paths = lane < 28 ? shorter[other * 28 + lane] : uint2{};
    sum.x += paths.x, sum.y += paths.y;
  }
  totals[threadIdx.y][2 * lane] = sum.x, totals[threadIdx.y][2 * lane + 1] = sum.y;
  __syncwarp();
  for (int set = lane; set < 70; set += 32) longer[node * 70 + set] = totals[threadIdx.y][remainders.of[colour][set]];
}
