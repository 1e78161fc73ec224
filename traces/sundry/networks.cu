// Kernels on graphs and sparse matrices.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx networks.cu
#include <cstdint>

// One round of Jones and Plassmann's colouring. A node without a colour, which is a negative one, takes the least free
// colour if it outranks all such neighbours.
extern "C" __global__ void colour_nodes(int pitch, const int* __restrict__ degrees, const int* __restrict__ targets,
                                        const int* __restrict__ colours, int* next, int* unfinished) {
  auto rank = [](unsigned node) {
    node = (node ^ node >> 16) * 0x85ebca6b;
    node = (node ^ node >> 13) * 0xc2b2ae35;
    return node ^ node >> 16;
  };
  int node = blockIdx.x * blockDim.x + threadIdx.x, colour = colours[node];
  if (colour < 0) {
    unsigned own = rank(node), taken = 0;
    int edge = 0, degree = degrees[node];
    for (; edge < degree; ++edge) {
      int other = targets[node * pitch + edge], theirs = colours[other];
      if (theirs < 0 && rank(other) > own) break;
      if (theirs >= 0) taken |= 1u << theirs;
    }
    if (edge == degree) colour = __ffs(~taken) - 1;
  }
  next[node] = colour;
  int count = __syncthreads_count(colour < 0);
  if (threadIdx.x == 0) atomicAdd(unfinished, count);
}

// One round of Boruvka's spanning forest: the lightest edge that leaves each tree. A node is a root unless its parent
// has a lower number. The edge's index breaks ties.
extern "C" __global__ void lightest_edges(const int2* __restrict__ ends, const unsigned* __restrict__ weights,
                                          const int* __restrict__ parents, unsigned long long* lightest) {
  auto root = [&](int node) {
    while (parents[node] < node) node = parents[node];
    return node;
  };
  int edge = blockIdx.x * blockDim.x + threadIdx.x;
  int2 pair = ends[edge];
  int from = root(pair.x), to = root(pair.y);
  if (from == to) return;
  unsigned long long key = static_cast<uint64_t>(weights[edge]) << 32 | edge;
  atomicMin(&lightest[from], key);
  atomicMin(&lightest[to], key);
}

// The cliques of five that each node leads, as the cliques of four among its 64 neighbours. A block takes one such
// neighbourhood as a matrix of bits, of which only the upper triangle counts.
extern "C" __global__ void count_cliques(const uint64_t* __restrict__ neighbourhoods, unsigned* counts) {
  __shared__ uint64_t later[64];
  uint64_t own = neighbourhoods[blockIdx.x * 64 + threadIdx.x] & ~1ull << threadIdx.x;
  later[threadIdx.x] = own;
  __syncthreads();
  unsigned count = 0;
  for (uint64_t seconds = own; seconds != 0; seconds &= seconds - 1) {
    uint64_t common = own & later[__ffsll(seconds) - 1];
    for (uint64_t thirds = common; thirds != 0; thirds &= thirds - 1)
      count += __popcll(common & later[__ffsll(thirds) - 1]);
  }
  count = __reduce_add_sync(~0u, count);
  if (threadIdx.x % 32 == 0) atomicAdd(&counts[blockIdx.x], count);
}

// A sparse product that shares out entries instead of rows, and sums them by a segmented scan. A warp takes 256
// entries. A tag holds the column above four bits, which are zero at the end of a row.
extern "C" __global__ void spmv_segments(const int* __restrict__ first_rows, const unsigned* __restrict__ tags,
                                         const double* __restrict__ values, const double* __restrict__ x, double* y) {
  int tile = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, row = first_rows[tile];
  double carry = 0;
  for (int part = 0; part < 8; ++part) {
    int at = tile * 256 + part * 32 + lane;
    unsigned tag = __ldcs(&tags[at]);
    double sum = fma(__ldcs(&values[at]), x[tag >> 4], lane == 0 ? carry : 0);
    bool last = tag % 16 == 0;
    unsigned ends = __ballot_sync(~0u, last), before = ends & (1u << lane) - 1;
    int start = 32 - __clz(before);
    for (int step = 1; step < 32; step *= 2) {
      double other = __shfl_up_sync(~0u, sum, step);
      if (lane - step >= start) sum += other;
    }
    if (last) atomicAdd(&y[row + __popc(before)], sum);
    carry = __shfl_sync(~0u, last ? 0 : sum, 31), row += __popc(ends);
  }
  if (lane == 0) atomicAdd(&y[row], carry);
}

// Forward substitution with an incomplete factor, a level at a time. A block takes a subdomain of 12 levels of 128
// rows, after 256 known values. A row has up to 6 entries, whose columns count back from the start of its level.
extern "C" __global__ void solve_levels(const uint8_t* __restrict__ lengths, const uint8_t* __restrict__ reaches,
                                        const double* __restrict__ values, const double* __restrict__ known,
                                        const double* __restrict__ b, double* x) {
  __shared__ double solved[256 + 12 * 128];
  int own = threadIdx.x;
  for (int i = own; i < 256; i += 128) solved[i] = known[blockIdx.x * 256 + i];
  for (int level = 0; level < 12; ++level) {
    int slice = blockIdx.x * 12 + level, row = slice * 128 + own, start = 256 + level * 128, length = lengths[row];
    double sum = b[row];
    __syncthreads();
    for (int k = 0; k < length; ++k) {
      int at = (slice * 6 + k) * 128 + own;
      sum = fma(-values[at], solved[start - 1 - reaches[at]], sum);
    }
    x[row] = solved[start + own] = sum;
  }
}
