// Kernels from sparse solvers.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx operators.cu

// Sets up a block-Jacobi preconditioner: Gauss-Jordan inversion of blocks of 16 x 16, stored by columns. A lane holds a
// row. Rows are not swapped; the order of the pivots is undone as the inverse is stored.
extern "C" __global__ void __launch_bounds__(128) invert_blocks(const double* __restrict__ blocks, double* inverses) {
  int lane = threadIdx.x, first = (blockIdx.x * blockDim.y + threadIdx.y) * 256, turn = -1, pivots[16];
  double row[16];
#pragma unroll
  for (int j = 0; j < 16; ++j) row[j] = blocks[first + j * 16 + lane];
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    // The high word is enough to rank pivots.
    int key = turn < 0 ? (__double2hiint(row[k]) & 0x7ffffff0) | lane : -1;
    for (int step = 8; step; step /= 2) key = max(key, __shfl_xor_sync(~0u, key, step));
    int pivot = pivots[k] = key & 15;
    if (lane == pivot) turn = k;
    double inverse = 1 / __shfl_sync(~0u, row[k], pivot, 16);
    double factor = lane == pivot ? inverse : __dmul_rn(-row[k], inverse);
#pragma unroll
    for (int j = 0; j < 16; ++j)
      if (j != k) row[j] = fma(factor, __shfl_sync(~0u, row[j], pivot, 16), lane == pivot ? 0 : row[j]);
    row[k] = factor;
  }
#pragma unroll
  for (int j = 0; j < 16; ++j) inverses[first + pivots[j] * 16 + turn] = row[j];
}

// Adds a link times a colour vector, or takes away its adjoint times one. Components lie `sites` apart.
template <bool kBackward>
__device__ inline void add_hop(float2 (&sum)[3], const float2* link, const float2* vector, int sites) {
#pragma unroll
  for (int j = 0; j < 3; ++j) {
    float2 v = vector[j * sites];
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      float2 u = link[(kBackward ? 3 * j + i : 3 * i + j) * sites];
      if (kBackward) u.x = -u.x;
      sum[i].x = fmaf(u.x, v.x, fmaf(-u.y, v.y, sum[i].x));
      sum[i].y = fmaf(u.x, v.y, fmaf(u.y, v.x, sum[i].y));
    }
  }
}

// The staggered Dirac operator of lattice QCD, from the odd sites of a periodic lattice to the even ones. A thread
// takes a site. The staggered signs are folded into the links.
extern "C" __global__ void __launch_bounds__(128)
    hop_quarks(int side, int times, const float2* __restrict__ even_links, const float2* __restrict__ odd_links,
               const float2* __restrict__ in, float2* out) {
  int site = blockIdx.x * 128 + threadIdx.x, sites = side * side * side * times / 2;
  int extents[4] = {side, side, side, times}, strides[4] = {1, side, side * side, side * side * side}, place[4];
  int line = 2 * site / side;
  place[1] = line % side, place[2] = line / side % side, place[3] = line / side / side;
  place[0] = 2 * site - line * side + ((place[1] + place[2] + place[3]) & 1);
  int whole = line * side + place[0];
  float2 sum[3] = {};
#pragma unroll
  for (int axis = 0; axis < 4; ++axis) {
    int wrap = (extents[axis] - 1) * strides[axis];
    int ahead = (whole + (place[axis] == extents[axis] - 1 ? -wrap : strides[axis])) >> 1;
    int behind = (whole + (place[axis] == 0 ? wrap : -strides[axis])) >> 1;
    add_hop<false>(sum, even_links + axis * 9 * sites + site, in + ahead, sites);
    add_hop<true>(sum, odd_links + axis * 9 * sites + behind, in + behind, sites);
  }
  for (int i = 0; i < 3; ++i) out[i * sites + site] = sum[i];
}

// The Schur update of a supernodal Cholesky factorisation, on tensor cores. A block multiplies two panels of a
// supernode of 32 columns, and takes the product from a tile of 64 x 64. A panel keeps only the rows that its mask
// names.
extern "C" __global__ void __launch_bounds__(128)
    update_supernodes(const unsigned long long* __restrict__ masks, const double* __restrict__ panels,
                      const int* __restrict__ destinations, double* tiles) {
  __shared__ double staged[2][32][68];
  __shared__ int places[2][64];
  if (blockIdx.x > blockIdx.y) return;
  int upper = blockIdx.z * gridDim.x + blockIdx.x, lower = blockIdx.z * gridDim.x + blockIdx.y;
  int half = threadIdx.x / 64, each = threadIdx.x % 64, panel = half ? upper : lower;
  unsigned long long row_mask = masks[lower], column_mask = masks[upper], mask = half ? column_mask : row_mask;
  if (mask >> each & 1) places[half][__popcll(mask & ((1ull << each) - 1))] = each;
#pragma unroll 8
  for (int k = 0; k < 32; ++k) staged[half][k][each] = each < __popcll(mask) ? panels[(panel * 32 + k) * 64 + each] : 0;
  __syncthreads();
  int rows = __popcll(row_mask), columns = __popcll(column_mask), group = threadIdx.x % 32 / 4,
      quarter = threadIdx.x % 4;
  double* tile = tiles + destinations[lower * gridDim.x + blockIdx.x] * 4096;
  for (int left = threadIdx.x / 32 * 8; left < columns; left += 32)
    for (int top = 0; top < rows; top += 16) {
      double sums[4] = {};
#pragma unroll
      for (int k = 0; k < 32; k += 8) {
        const double *a = &staged[0][k + quarter][top + group], *b = &staged[1][k + quarter][left + group];
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
            : "d"(a[0]), "d"(a[8]), "d"(a[4 * 68]), "d"(a[4 * 68 + 8]), "d"(b[0]), "d"(b[4 * 68]));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        int row = top + group + i / 2 * 8, column = left + 2 * quarter + i % 2;
        // Other supernodes may update the same tile.
        if (row < rows && column < columns) atomicAdd(tile + places[1][column] * 64 + places[0][row], -sums[i]);
      }
    }
}

// A round of domain propagation for an integer program A x <= b: the slack that a row has at its least activity limits
// how far each variable can move. Eight lanes take a row of up to 24 entries.
extern "C" __global__ void propagate_bounds(const int* __restrict__ lengths, const int* __restrict__ columns,
                                            const double* __restrict__ values, const double* __restrict__ limits,
                                            const int* __restrict__ lower, const int* __restrict__ upper,
                                            int* next_lower, int* next_upper) {
  int row = blockIdx.x * blockDim.y + threadIdx.y, length = lengths[row], column[3] = {}, low[3] = {}, high[3] = {};
  double value[3] = {}, least = 0;
#pragma unroll
  for (int i = 0; i < 3; ++i)
    if (int entry = 8 * i + threadIdx.x; entry < length) {
      column[i] = columns[row * 24 + entry], value[i] = values[row * 24 + entry];
      low[i] = lower[column[i]], high[i] = upper[column[i]];
    }
  for (int i = 0; i < 3; ++i) least = fma(value[i], double(value[i] > 0 ? low[i] : high[i]), least);
  for (int step = 4; step; step /= 2) least += __shfl_xor_sync(~0u, least, step);
  double slack = fmax(limits[row] - least, 0.0);
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (fabs(value[i]) * (high[i] - low[i]) <= slack) continue;
    int reach = __double2int_rd(slack / fabs(value[i]) + 1e-9);
    if (value[i] > 0)
      atomicMin(next_upper + column[i], low[i] + reach);
    else
      atomicMax(next_lower + column[i], high[i] - reach);
  }
}
