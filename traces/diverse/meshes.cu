// Kernels on graphs and sparse matrices.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx meshes.cu
#include <cstdint>

// Push-relabel for the minimum cut of an image, within tiles of 32 x 8 pixels. A negative excess is room in the sink.
// Edges are east, west, south and north; those that leave the tile wait for a pass with shifted tiles.
extern "C" __global__ void push_flow(int sweeps, int4* capacities, int* excesses, int* heights) {
  constexpr int kPitch = 34, kCells = 10 * kPitch, kWall = 1 << 20;
  constexpr int kSteps[4] = {1, -1, kPitch, -kPitch};
  __shared__ int levels[kCells], sent[4][kCells];
  for (int i = threadIdx.y * 32 + threadIdx.x; i < kCells; i += 256) {
    levels[i] = kWall;
    for (auto& side : sent) side[i] = 0;
  }
  int pixel = ((blockIdx.y * 8 + threadIdx.y) * gridDim.x + blockIdx.x) * 32 + threadIdx.x;
  int cell = (threadIdx.y + 1) * kPitch + threadIdx.x + 1, excess = excesses[pixel], height = heights[pixel];
  int4 edges = capacities[pixel];
  int room[4] = {edges.x, edges.y, edges.z, edges.w};
  __syncthreads();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    levels[cell] = height;
    if (!__syncthreads_or(excess > 0 && height < kWall)) break;
    int around[4], lowest = kWall;
    for (int side = 0; side < 4; ++side) {
      around[side] = levels[cell + kSteps[side]];
      int flow = excess > 0 && height > around[side] ? min(excess, room[side]) : 0;
      sent[side][cell] = flow, excess -= flow, room[side] -= flow;
    }
    __syncthreads();
    for (int side = 0; side < 4; ++side) {
      int flow = sent[side ^ 1][cell + kSteps[side]];
      excess += flow, room[side] += flow;
      if (room[side] > 0) lowest = min(lowest, around[side] + 1);
    }
    if (excess > 0) height = max(height, lowest);
  }
  capacities[pixel] = make_int4(room[0], room[1], room[2], room[3]);
  excesses[pixel] = excess, heights[pixel] = height;
}

// One step of HyperANF, which estimates how many nodes lie within each distance: a node's HyperLogLog sketch of 64
// bytes absorbs those of its neighbours. Four lanes take a node.
extern "C" __global__ void merge_reach_sketches(int pitch, const int* __restrict__ degrees,
                                                const int* __restrict__ targets, const uint4* __restrict__ sketches,
                                                uint4* next, float* reaches) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, node = thread / 4, part = thread % 4;
  uint4 own = sketches[thread];
  for (int edge = 0, degree = degrees[node]; edge < degree; ++edge) {
    uint4 other = sketches[targets[node * pitch + edge] * 4 + part];
    own = make_uint4(__vmaxu4(own.x, other.x), __vmaxu4(own.y, other.y), __vmaxu4(own.z, other.z),
                     __vmaxu4(own.w, other.w));
  }
  next[thread] = own;
  unsigned words[4] = {own.x, own.y, own.z, own.w};
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += __uint_as_float((127 - (words[k / 4] >> k % 4 * 8 & 255)) << 23);
  for (int step = 1; step < 4; step *= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (part == 0) reaches[node] = 0.709f * 64 * 64 / sum;
}

// Draws ten distinct neighbours of each seed by Floyd's method, for a graph network's minibatch, and marks them as
// the next frontier. A seed with fewer keeps them all, and pads with -1.
extern "C" __global__ void sample_neighbours(unsigned salt, const int* __restrict__ seeds,
                                             const int* __restrict__ starts, const int* __restrict__ degrees,
                                             const int* __restrict__ targets, int* samples, unsigned* frontier) {
  constexpr int kFanOut = 10;
  int own = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  int node = seeds[own], start = starts[node], degree = degrees[node], picks[kFanOut];
  unsigned state = own * 0x9e3779b9 ^ salt;
#pragma unroll
  for (int k = 0; k < kFanOut; ++k) {
    picks[k] = k;
    if (degree <= kFanOut) continue;
    state = (state ^ state >> 15) * 0x85ebca6b + k;
    int last = degree - kFanOut + k, pick = __umulhi(state, last + 1);
    bool taken = false;
    for (int before = 0; before < k; ++before) taken |= picks[before] == pick;
    picks[k] = taken ? last : pick;
  }
  for (int k = 0; k < kFanOut; ++k) picks[k] = k < degree ? targets[start + picks[k]] : -1;
  for (int k = 0; k < kFanOut; ++k) {
    samples[k * count + own] = picks[k];
    if (picks[k] >= 0) atomicOr(&frontier[picks[k] / 32], 1u << picks[k] % 32);
  }
}

// A stiffness matrix times a vector, without assembling the matrix. A block takes a cubic element of 4 x 4 x 4 nodes,
// and differentiates along one axis at a time. Each node has the six entries of a symmetric metric.
extern "C" __global__ void apply_elements(const double* __restrict__ derivatives, const double* __restrict__ metrics,
                                          const double* __restrict__ x, double* y) {
  __shared__ double d[4][4], u[4][4][4], flux[3][4][4][4];
  int i = threadIdx.x, j = threadIdx.y, k = threadIdx.z, own = (k * 4 + j) * 4 + i;
  int element = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int node =
      ((blockIdx.z * 3 + k) * (gridDim.y * 3 + 1) + blockIdx.y * 3 + j) * (gridDim.x * 3 + 1) + blockIdx.x * 3 + i;
  if (k == 0) d[j][i] = derivatives[own];
  u[k][j][i] = x[node];
  double g[6], r = 0, s = 0, t = 0, sum = 0;
  for (int entry = 0; entry < 6; ++entry) g[entry] = metrics[(element * 6 + entry) * 64 + own];
  __syncthreads();
  for (int m = 0; m < 4; ++m) r += d[i][m] * u[k][j][m], s += d[j][m] * u[k][m][i], t += d[k][m] * u[m][j][i];
  flux[0][k][j][i] = g[0] * r + g[1] * s + g[2] * t;
  flux[1][k][j][i] = g[1] * r + g[3] * s + g[4] * t;
  flux[2][k][j][i] = g[2] * r + g[4] * s + g[5] * t;
  __syncthreads();
  for (int m = 0; m < 4; ++m)
    sum += d[m][i] * flux[0][k][j][m] + d[m][j] * flux[1][k][m][i] + d[m][k] * flux[2][m][j][i];
  atomicAdd(&y[node], sum);
}

// One of Chow and Patel's sweeps towards an incomplete Cholesky factor, in which every entry is updated at once. Bit b
// of a row's pattern is the column b + 1 left of the diagonal, and its entries are packed in that order. A warp takes a
// row; the first 32 rows belong to the subdomain before.
extern "C" __global__ void sweep_incomplete_factor(const unsigned* __restrict__ patterns, const double* __restrict__ a,
                                                   const double* __restrict__ a_diagonal, const double* __restrict__ l,
                                                   const double* __restrict__ l_diagonal, double* next,
                                                   double* next_diagonal) {
  int row = 32 + blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x;
  auto rank = [](unsigned pattern, int bit) { return __popc(pattern & (1u << bit) - 1); };
  unsigned own = patterns[row];
  double squares = 0;
  if (own >> lane & 1) {
    int column = row - 1 - lane, at = row * 32 + rank(own, lane);
    unsigned other = patterns[column];
    double sum = a[at];
    for (unsigned common = own >> lane >> 1 & other; common != 0; common &= common - 1) {
      int bit = __ffs(common) - 1;
      sum = fma(-l[row * 32 + rank(own, bit + lane + 1)], l[column * 32 + rank(other, bit)], sum);
    }
    next[at] = sum / l_diagonal[column];
    squares = l[at] * l[at];
  }
  for (int step = 16; step > 0; step /= 2) squares += __shfl_xor_sync(~0u, squares, step);
  if (lane == 0) next_diagonal[row] = sqrt(a_diagonal[row] - squares);
}
