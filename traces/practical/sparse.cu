// Kernels on graphs, sparse matrices and molecules.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx sparse.cu
#include <cstdint>

// A sparse matrix by 128 dense columns, as in a graph network's layer. A warp takes a row.
extern "C" __global__ void aggregate_features(int pitch, const int* degrees, const int* sources, const float* weights,
                                              const float4* features, float4* out) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float4 sum{};
  for (int edge = 0; edge < degrees[row]; ++edge) {
    float weight = weights[row * pitch + edge];
    float4 f = features[sources[row * pitch + edge] * 32 + lane];
    sum = {sum.x + weight * f.x, sum.y + weight * f.y, sum.z + weight * f.z, sum.w + weight * f.w};
  }
  out[row * 32 + lane] = sum;
}

// The dot product of the 32 features at the two ends of each edge. Eight lanes take an edge.
extern "C" __global__ void score_edges(int degree, const int* targets, const float4* features, float* scores) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, edge = i / 8;
  float4 a = features[edge / degree * 8 + i % 8], b = features[targets[edge] * 8 + i % 8];
  float dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  for (int step = 4; step != 0; step /= 2) dot += __shfl_xor_sync(~0u, dot, step);
  if (i % 8 == 0) scores[edge] = dot > 0 ? dot : 0.2f * dot;
}

// One round of connected components: each edge lowers the label of one end to the other's.
extern "C" __global__ void hook_components(const int2* edges, const int* labels, int* next) {
  int2 edge = edges[blockIdx.x * blockDim.x + threadIdx.x];
  int a = labels[edge.x], b = labels[edge.y];
  if (a != b) atomicMin(&next[a > b ? edge.x : edge.y], min(a, b));
}

// Dense blocks of 4 x 4 near the diagonal. A thread takes one row of a row of blocks.
extern "C" __global__ void spmv_blocks(int block_rows, int width, const int* offsets, const float4* values,
                                       const float4* x, float* y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = 0; i < width; ++i) {
    int block = row / 4 * width + i;
    float4 a = values[4 * block + row % 4], b = x[min(max(row / 4 + offsets[block], 0), block_rows - 1)];
    sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  }
  y[row] = sum;
}

// The energy of each torsion along a chain of atoms, and its slope.
extern "C" __global__ void torsion_energies(const float4* places, const float2* shapes, float2* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  auto bond = [&](int j) {
    float4 a = places[i + j], b = places[i + j + 1];
    return float3{b.x - a.x, b.y - a.y, b.z - a.z};
  };
  auto cross = [](float3 a, float3 b) { return float3{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; };
  auto dot = [](float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; };
  float3 first = bond(0), middle = bond(1), before = cross(first, middle), after = cross(middle, bond(2));
  float angle = atan2f(sqrtf(dot(middle, middle)) * dot(first, after), dot(before, after));
  float2 shape = shapes[i], total{};
  for (int n = 1; n <= 3; ++n) {
    float sine, cosine;
    sincosf(n * angle - shape.y, &sine, &cosine);
    total = {total.x + shape.x * (1 + cosine), total.y - n * shape.x * sine};
  }
  out[i] = total;
}

// The radial distribution: a histogram of the distances between all pairs.
extern "C" __global__ void pair_distances(const float4* places, unsigned* counts) {
  __shared__ float4 tile[256];
  __shared__ unsigned bins[256];
  float4 own = places[blockIdx.x * 256 + threadIdx.x];
  tile[threadIdx.x] = places[blockIdx.y * 256 + threadIdx.x];
  bins[threadIdx.x] = 0;
  __syncthreads();
  auto nearest = [](float d) { return fminf(fabsf(d), 1 - fabsf(d)); };
  for (const float4& other : tile) {
    float dx = nearest(own.x - other.x), dy = nearest(own.y - other.y), dz = nearest(own.z - other.z);
    int bin = 512 * sqrtf(fmaf(dx, dx, fmaf(dy, dy, __fmul_rn(dz, dz))));
    if (bin < 256) atomicAdd(&bins[bin], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}
