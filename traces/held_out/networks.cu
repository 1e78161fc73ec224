// Kernels on graphs and sparse matrices. Rows start `pitch` apart, and have their own lengths.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx networks.cu

__device__ int inclusive_sum(int value, int lane) {
  for (int step = 1; step < 32; step *= 2) {
    int below = __shfl_up_sync(~0u, value, step);
    if (lane >= step) value += below;
  }
  return value;
}

// A round of near-far shortest paths: a node that comes closer is marked for the next round if it lies under the
// limit, and for later if not. A warp takes 32 nodes, and shares their edges evenly among its lanes.
extern "C" __global__ void __launch_bounds__(256)
    relax_near_edges(int pitch, unsigned limit, const int* __restrict__ frontier, const int* __restrict__ degrees,
                     const int* __restrict__ targets, const unsigned short* __restrict__ lengths,
                     const unsigned* __restrict__ distances, unsigned* next, unsigned* near, unsigned* far) {
  int lane = threadIdx.x % 32, node = frontier[blockIdx.x * 256 + threadIdx.x], degree = degrees[node];
  unsigned distance = distances[node];
  int end = inclusive_sum(degree, lane), total = __shfl_sync(~0u, end, 31), base = node * pitch - (end - degree);
  for (int first = 0; first < total; first += 32) {
    int rank = first + lane, owner = 0;
    for (int step = 16; step; step /= 2)
      if (__shfl_sync(~0u, end, owner + step - 1) <= rank) owner += step;
    int edge = __shfl_sync(~0u, base, owner) + rank;
    unsigned from = __shfl_sync(~0u, distance, owner);
    if (rank < total) {
      int target = targets[edge];
      unsigned through = from + lengths[edge];
      if (through < distances[target]) {
        atomicMin(next + target, through);
        atomicOr((through < limit ? near : far) + target / 32, 1u << target % 32);
      }
    }
  }
}

// A round of matching, to coarsen a mesh for partitioning: each free node proposes to the free neighbour with the
// heaviest edge for its size, and each node keeps its best suitor. Neighbours are distances in the order of nodes.
extern "C" __global__ void __launch_bounds__(256)
    match_heavy_edges(int count, int pitch, int largest, const int* __restrict__ degrees,
                      const short* __restrict__ neighbours, const float* __restrict__ weights,
                      const int* __restrict__ sizes, const int* __restrict__ partners, int* choices,
                      unsigned long long* suitors) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= count) return;
  int choice = -1;
  if (partners[node] < 0) {
    int size = sizes[node], end = node * pitch + degrees[node];
    float best = 0;
    for (int edge = node * pitch; edge < end; ++edge) {
      int other = node + neighbours[edge];
      if (other < 0 || other >= count || other == node || partners[other] >= 0) continue;
      if (size + sizes[other] > largest) continue;
      float rating = weights[edge] * weights[edge] / (size * sizes[other]);
      if (rating > best) best = rating, choice = other;
    }
    // Ratings are positive, so their bits sort as they do.
    if (choice >= 0) atomicMax(suitors + choice, static_cast<unsigned long long>(__float_as_uint(best)) << 32 | node);
  }
  choices[node] = choice;
}

// A symmetric matrix times a vector, from its upper triangle alone: each entry is used for its row and for its
// column. Eight lanes take a row. Columns are distances from the diagonal.
extern "C" __global__ void __launch_bounds__(256)
    spmv_symmetric(int pitch, const int* __restrict__ lengths, const unsigned short* __restrict__ offsets,
                   const double* __restrict__ entries, const double* __restrict__ diagonal,
                   const double* __restrict__ x, double* y) {
  int row = blockIdx.x * 32 + threadIdx.x / 8, part = threadIdx.x % 8, end = row * pitch + lengths[row];
  double own = x[row], sum = 0;
  for (int at = row * pitch + part; at < end; at += 8) {
    int column = row + offsets[at];
    sum += entries[at] * x[column];
    atomicAdd(y + column, entries[at] * own);
  }
  for (int step = 4; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (part == 0) atomicAdd(y + row, sum + diagonal[row] * own);
}

// The numeric phase of Gustavson's product of sparse matrices with 4096 columns. A block sums one row in a dense
// array, and a bitmap of the columns that were touched lets it write them in order.
extern "C" __global__ void __launch_bounds__(128)
    accumulate_products(int pitch, int out_pitch, const int* __restrict__ a_lengths, const int* __restrict__ a_columns,
                        const float* __restrict__ a_values, const int* __restrict__ b_lengths,
                        const int* __restrict__ b_columns, const float* __restrict__ b_values, int* lengths,
                        int* columns, float* values) {
  __shared__ float sums[4096];
  __shared__ unsigned touched[128];
  __shared__ int warp_totals[4];
  int row = blockIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int i = threadIdx.x; i < 4096; i += 128) sums[i] = 0;
  touched[threadIdx.x] = 0;
  __syncthreads();
  for (int a = row * pitch + warp; a < row * pitch + a_lengths[row]; a += 4) {
    int inner = a_columns[a], end = inner * pitch + b_lengths[inner];
    float factor = a_values[a];
    for (int b = inner * pitch + lane; b < end; b += 32) {
      int column = b_columns[b];
      atomicAdd(sums + column, factor * b_values[b]);
      atomicOr(touched + column / 32, 1u << column % 32);
    }
  }
  __syncthreads();
  unsigned bits = touched[threadIdx.x];
  int end = inclusive_sum(__popc(bits), lane);
  if (lane == 31) warp_totals[warp] = end;
  __syncthreads();
  for (int i = 0; i < warp; ++i) end += warp_totals[i];
  if (threadIdx.x == 127) lengths[row] = end;
  for (int at = row * out_pitch + end - __popc(bits); bits; bits &= bits - 1, ++at) {
    int column = threadIdx.x * 32 + __ffs(bits) - 1;
    columns[at] = column;
    values[at] = sums[column];
  }
}
