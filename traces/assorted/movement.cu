// Kernels bound by how they reach memory: streams, records, gathers and atomics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx movement.cu

extern "C" __global__ void adam_step(int n, float rate, float beta1, float beta2, const float* __restrict__ gradient,
                                     float* __restrict__ weight, float* __restrict__ mean,
                                     float* __restrict__ variance) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float g = gradient[i];
    float m = beta1 * mean[i] + (1.0f - beta1) * g;
    float v = beta2 * variance[i] + (1.0f - beta2) * g * g;
    mean[i] = m;
    variance[i] = v;
    weight[i] -= rate * m / (sqrtf(v) + 1e-8f);
  }
}

extern "C" __global__ void rgb_to_yuv(int width, int height, const uchar3* rgb, unsigned char* y, unsigned char* u,
                                      unsigned char* v) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  int i = row * width + col;
  uchar3 p = rgb[i];
  y[i] = ((66 * p.x + 129 * p.y + 25 * p.z + 128) >> 8) + 16;
  u[i] = ((-38 * p.x - 74 * p.y + 112 * p.z + 128) >> 8) + 128;
  v[i] = ((112 * p.x - 94 * p.y - 18 * p.z + 128) >> 8) + 128;
}

struct Particle { float x, y, z, vx, vy, vz, drag; };

extern "C" __global__ void drift_particles(int n, float dt, Particle* particles) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle& p = particles[i];
  p.vz -= (9.81f + p.drag * p.vz) * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
}

// Sixteen threads own a bag, and each sums four columns of its rows.
extern "C" __global__ void embedding_bag(int bag_size, const int* __restrict__ ids, const float4* __restrict__ table,
                                         float4* __restrict__ out) {
  int bag = blockIdx.x * blockDim.y + threadIdx.y;
  float4 sum = make_float4(0, 0, 0, 0);
  for (int k = 0; k < bag_size; ++k) {
    float4 row = table[(size_t)ids[bag * bag_size + k] * 16 + threadIdx.x];
    sum.x += row.x, sum.y += row.y, sum.z += row.z, sum.w += row.w;
  }
  out[bag * 16 + threadIdx.x] = sum;
}

extern "C" __global__ void lower_bound(int size, int queries, const int* __restrict__ sorted,
                                       const int* __restrict__ keys, int* __restrict__ position) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= queries) return;
  int key = keys[i], low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  position[i] = low;
}

extern "C" __global__ void cloud_in_cell(int n, int side, const float2* position, const float* charge, float* grid) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float2 p = position[i];
  int x = (int)p.x, y = (int)p.y;
  float fx = p.x - x, fy = p.y - y, q = charge[i];
  float* cell = grid + y * side + x;
  atomicAdd(cell, q * (1 - fx) * (1 - fy));
  atomicAdd(cell + 1, q * fx * (1 - fy));
  atomicAdd(cell + side, q * (1 - fx) * fy);
  atomicAdd(cell + side + 1, q * fx * fy);
}

// Open addressing with linear probing; key 0 marks an empty slot.
extern "C" __global__ void count_distinct(int n, unsigned mask, const unsigned* keys, unsigned* slots,
                                          unsigned* distinct) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  bool fresh = false;
  if (i < n) {
    unsigned key = keys[i], hash = key * 0x9e3779b1u;
    for (unsigned slot = (hash ^ hash >> 15) & mask;; slot = (slot + 1) & mask) {
      unsigned seen = atomicCAS(&slots[slot], 0u, key);
      fresh = seen == 0;
      if (fresh || seen == key) break;
    }
  }
  int added = __syncthreads_count(fresh);
  if (threadIdx.x == 0) atomicAdd(distinct, added);
}
