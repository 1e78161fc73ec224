// Kernels from sparse algebra.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx preconditioners.cu

__device__ double sum_of_eight(double x) {
  for (int step = 4; step; step /= 2) x += __shfl_xor_sync(~0u, x, step);
  return x;
}

// Direct interpolation for algebraic multigrid: each fine row takes weights from its strong coarse neighbours, scaled
// to keep the row's sum. Eight lanes take a row of up to 32 entries, whose columns are distances from the diagonal.
extern "C" __global__ void weigh_interpolation(double strength, const int* __restrict__ lengths,
                                               const short* __restrict__ offsets, const double* __restrict__ values,
                                               const double* __restrict__ diagonal,
                                               const int* __restrict__ coarse_numbers, int* counts, int* columns,
                                               double* weights) {
  int row = blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x, own = coarse_numbers[row];
  int length = own < 0 ? lengths[row] : 0, coarse[4];
  double entries[4], lowest = 0, negative = 0, positive = 0, chosen = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    int k = 8 * i + lane;
    entries[i] = k < length ? values[row * 32 + k] : 0;
    coarse[i] = k < length ? coarse_numbers[row + offsets[row * 32 + k]] : -1;
    lowest = fmin(lowest, entries[i]);
    negative += fmin(entries[i], 0.0), positive += fmax(entries[i], 0.0);
  }
  for (int step = 4; step; step /= 2) lowest = fmin(lowest, __shfl_xor_sync(~0u, lowest, step));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (entries[i] >= strength * lowest) coarse[i] = -1;
    if (coarse[i] >= 0) chosen += entries[i];
  }
  negative = sum_of_eight(negative), positive = sum_of_eight(positive), chosen = sum_of_eight(chosen);
  double scale = chosen < 0 ? -negative / (chosen * (diagonal[row] + positive)) : 0;
  int count = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    unsigned kept = __ballot_sync(~0u, coarse[i] >= 0) >> threadIdx.y % 4 * 8 & 255;
    int at = row * 32 + count + __popc(kept & ((1 << lane) - 1));
    if (coarse[i] >= 0) columns[at] = coarse[i], weights[at] = scale * entries[i];
    count += __popc(kept);
  }
  if (lane != 0) return;
  if (own >= 0) columns[row * 32] = own, weights[row * 32] = 1, count = 1;
  counts[row] = count;
}

// The factorised sparse approximate inverse of a symmetric matrix, stored as the diagonal and seven entries after it in
// each row. Columns are gaps from the one before, and span less than 32. Eight lanes gather a row's submatrix and solve
// it for the first unit vector.
extern "C" __global__ void approximate_inverse(const unsigned char* __restrict__ gaps,
                                               const double* __restrict__ diagonal, const double* __restrict__ values,
                                               double* factor) {
  __shared__ double systems[16][8][9];
  auto& system = systems[threadIdx.y];
  int row = blockIdx.x * 16 + threadIdx.y, lane = threadIdx.x, offset = 0;
  unsigned pattern = 1;
#pragma unroll
  for (int k = 0, reach = 0; k < 7; ++k) {
    reach += gaps[row * 7 + k], pattern |= 1u << reach;
    if (k + 1 == lane) offset = reach;
  }
  int other = row + offset;
#pragma unroll
  for (int k = 0; k < 8; ++k) system[lane][k] = 0;
  system[lane][lane] = diagonal[other];
  __syncwarp();
#pragma unroll
  for (int k = 0; k < 7; ++k) {
    offset += gaps[other * 7 + k];
    if (offset >= 32 || !(pattern >> offset & 1)) continue;
    int place = __popc(pattern & ((1u << offset) - 1));
    system[lane][place] = system[place][lane] = values[other * 7 + k];
  }
  __syncwarp();
  double a[8], side = lane == 0, own_inverse = 0;
#pragma unroll
  for (int k = 0; k < 8; ++k) a[k] = system[lane][k];
#pragma unroll
  for (int pivot = 0; pivot < 8; ++pivot) {
    double inverse = 1 / __shfl_sync(~0u, a[pivot], pivot, 8), ratio = lane == pivot ? 0 : a[pivot] * inverse;
    if (lane == pivot) own_inverse = inverse;
#pragma unroll
    for (int k = pivot + 1; k < 8; ++k) a[k] -= ratio * __shfl_sync(~0u, a[k], pivot, 8);
    side -= ratio * __shfl_sync(~0u, side, pivot, 8);
  }
  double solution = side * own_inverse;
  factor[row * 8 + lane] = solution * rsqrt(__shfl_sync(~0u, solution, 0, 8));
}
