// Kernels from graphs and sparse algebra.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx links.cu

// One level of the backward pass of Brandes's betweenness: a node collects credit from its neighbours one level deeper.
extern "C" __global__ void credit_paths(int level, int pitch, const int* __restrict__ degrees,
                                        const int* __restrict__ targets, const int* __restrict__ depths,
                                        const float* __restrict__ paths, float* credits) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (depths[node] != level) return;
  float sum = 0;
  for (int edge = 0; edge < degrees[node]; ++edge) {
    int other = targets[node * pitch + edge];
    if (depths[other] == level + 1) sum += (1 + credits[other]) / paths[other];
  }
  credits[node] = paths[node] * sum;
}

// One round of k-core decomposition: a node's bound falls to the largest h such that h neighbours have a bound of h or
// more. A warp takes a node of up to 64 edges, and bisects by ballot.
extern "C" __global__ void tighten_cores(const int* __restrict__ degrees, const int* __restrict__ targets,
                                         const int* __restrict__ bounds, int* next, int* changed) {
  int node = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x, degree = degrees[node], seen[2];
  for (int k = 0; k < 2; ++k) seen[k] = lane + 32 * k < degree ? bounds[targets[node * 64 + lane + 32 * k]] : 0;
  int low = 0, high = min(bounds[node], degree);
  while (low < high) {
    int h = (low + high + 1) / 2;
    if (__popc(__ballot_sync(~0u, seen[0] >= h)) + __popc(__ballot_sync(~0u, seen[1] >= h)) >= h) low = h;
    else high = h - 1;
  }
  if (lane) return;
  next[node] = low;
  if (low != bounds[node] && degree) atomicAdd(changed + blockIdx.x % 32, 1);
}

// One step of 64 breadth-first searches at once, a bit each. Active nodes push their bits; eight lanes share a node.
extern "C" __global__ void spread_sources(int pitch, const int* __restrict__ active, const int* __restrict__ degrees,
                                          const int* __restrict__ targets,
                                          const unsigned long long* __restrict__ frontier,
                                          const unsigned long long* __restrict__ seen, unsigned long long* next) {
  int node = active[(blockIdx.x * blockDim.x + threadIdx.x) / 8];
  unsigned long long arriving = frontier[node];
  for (int edge = threadIdx.x % 8; edge < degrees[node]; edge += 8) {
    int other = targets[node * pitch + edge];
    if (unsigned long long fresh = arriving & ~seen[other]) atomicOr(next + other, fresh);
  }
}

// One Chebyshev smoothing step of multigrid. The matrix is in slices of 32 rows, each as wide as its longest row, and
// columns are 16-bit distances from the diagonal. `x` has a halo at each end.
extern "C" __global__ void smooth_slices(int pitch, double keep, double gain, const int* __restrict__ widths,
                                         const short* __restrict__ distances, const double* __restrict__ values,
                                         const double* __restrict__ diagonal, const double* __restrict__ b,
                                         const double* __restrict__ x, double* direction, double* next) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, slice = row / 32;
  double residual = fma(-diagonal[row], x[row], b[row]);
  for (int k = 0; k < widths[slice]; ++k) {
    int at = (slice * pitch + k) * 32 + row % 32;
    residual = fma(-__ldcs(values + at), x[row + __ldcs(distances + at)], residual);
  }
  direction[row] = fma(keep, direction[row], gain * residual / diagonal[row]);
  next[row] = x[row] + direction[row];
}

// The sum of two sparse matrices, by merging each pair of rows. Columns are stored as gaps, and entries by rank.
extern "C" __global__ void add_sparse_rows(const int2* __restrict__ counts, const unsigned char* __restrict__ a_gaps,
                                           const float* __restrict__ a, const unsigned char* __restrict__ b_gaps,
                                           const float* __restrict__ b, int* columns, float* sums, int* lengths) {
  constexpr int kEnd = 1 << 30;
  int row = blockIdx.x * blockDim.x + threadIdx.x, rows = gridDim.x * blockDim.x, i = 0, j = 0, length = 0;
  int2 count = counts[row];
  int left = count.x ? a_gaps[row] : kEnd, right = count.y ? b_gaps[row] : kEnd;
  for (int column; (column = min(left, right)) != kEnd; ++length) {
    float sum = 0;
    if (left == column) {
      sum = a[i++ * rows + row];
      left = i < count.x ? left + a_gaps[i * rows + row] : kEnd;
    }
    if (right == column) {
      sum += b[j++ * rows + row];
      right = j < count.y ? right + b_gaps[j * rows + row] : kEnd;
    }
    columns[length * rows + row] = column, sums[length * rows + row] = sum;
  }
  lengths[row] = length;
}
