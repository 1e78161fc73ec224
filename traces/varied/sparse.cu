// Kernels on graphs, sparse matrices and molecules.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx sparse.cu
#include <cstdint>

// A warp takes a row. Rows start `pitch` apart, and have their own lengths.
extern "C" __global__ void spmv_warp_rows(int pitch, const int* lengths, const int* columns, const float* values,
                                          const float* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  float sum = 0;
  for (int i = threadIdx.x % 32; i < lengths[row]; i += 32) sum += values[row * pitch + i] * x[columns[row * pitch + i]];
  for (int step = 16; step != 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

// ELLPACK in doubles, with every entry near the diagonal.
extern "C" __global__ void spmv_banded(int rows, int width, const int16_t* offsets, const double* values,
                                       const double* x, double* y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
  for (int i = 0; i < width; ++i) sum += values[i * rows + row] * x[min(max(row + offsets[i * rows + row], 0), rows - 1)];
  y[row] = sum;
}

// One level of a breadth-first search, from the nodes that `frontier` lists.
extern "C" __global__ void expand_frontier(int pitch, const int* frontier, const int* degrees, const int* targets,
                                           unsigned* reached) {
  int node = frontier[blockIdx.x * blockDim.x + threadIdx.x];
  for (int edge = 0; edge < degrees[node]; ++edge) {
    int target = targets[node * pitch + edge];
    atomicOr(&reached[target / 32], 1u << target % 32);
  }
}

// The neighbours that the ends of an edge share, by merging two lists that are stored as gaps.
extern "C" __global__ void common_neighbours(int degree, const int2* edges, const uint8_t* gaps, int* counts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint8_t *left = gaps + edges[i].x * degree, *right = gaps + edges[i].y * degree;
  int a = 0, b = 0, at_a = left[0], at_b = right[0], count = 0;
  while (a + 1 < degree && b + 1 < degree) {
    count += at_a == at_b;
    if (at_a <= at_b) {
      at_a += left[++a];
    } else {
      at_b += right[++b];
    }
  }
  counts[i] = count;
}

// The potential of all the charges at each point of a plane. A thread has four points.
extern "C" __global__ void coulomb_plane(int atoms, const float4* charges, float* potential) {
  __shared__ float4 tile[128];
  int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  float sums[4]{};
  for (int first = 0; first < atoms; first += 128) {
    __syncthreads();
    tile[threadIdx.y * 16 + threadIdx.x] = charges[first + threadIdx.y * 16 + threadIdx.x];
    __syncthreads();
    for (const float4& atom : tile) {
      float dy = 0.01f * y - atom.y, rest = dy * dy + atom.z * atom.z;
      for (int i = 0; i < 4; ++i) {
        float dx = 0.01f * (x + 16 * i) - atom.x;
        sums[i] += atom.w * rsqrtf(dx * dx + rest);
      }
    }
  }
  for (int i = 0; i < 4; ++i) potential[y * gridDim.x * 64 + x + 16 * i] = sums[i];
}

// Screened forces from a list of neighbours, which lie near in memory.
extern "C" __global__ void screened_forces(int atoms, int listed, const int16_t* offsets, const float4* places,
                                           float4* forces) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 own = places[i], force{};
  for (int n = 0; n < listed; ++n) {
    float4 other = places[(i + offsets[n * atoms + i] + atoms) % atoms];
    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    float square = dx * dx + dy * dy + dz * dz + 0.01f;
    if (square > 1.5f) continue;
    float inverse = rsqrtf(square), energy = own.w * other.w * __expf(-square * inverse) * inverse;
    float size = energy * (1 + inverse) * inverse;
    force = {force.x + size * dx, force.y + size * dy, force.z + size * dz, force.w + energy};
  }
  forces[i] = force;
}
