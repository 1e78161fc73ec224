// Kernels bound by arithmetic, shared memory or divergence.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx numerics.cu

// A block of 256 threads transforms 512 complex points in place.
extern "C" __global__ void fft_512(const float2* __restrict__ in, float2* __restrict__ out) {
  __shared__ float2 data[512], twiddle[256];
  int t = threadIdx.x;
  in += blockIdx.x * 512, out += blockIdx.x * 512;
  sincospif(-t / 256.0f, &twiddle[t].y, &twiddle[t].x);
  data[__brev(t) >> 23] = in[t];
  data[__brev(t + 256) >> 23] = in[t + 256];
  __syncthreads();
  for (int half = 1; half < 512; half *= 2) {
    int k = t & (half - 1), first = 2 * (t - k) + k;
    float2 w = twiddle[k * (256 / half)], a = data[first], b = data[first + half];
    float2 turned = make_float2(w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x);
    data[first] = make_float2(a.x + turned.x, a.y + turned.y);
    data[first + half] = make_float2(a.x - turned.x, a.y - turned.y);
    __syncthreads();
  }
  out[t] = data[t];
  out[t + 256] = data[t + 256];
}

// One squaring of a distance matrix in the (min, +) semiring.
extern "C" __global__ void shortest_paths(int n, const int* __restrict__ distance, int* __restrict__ shorter) {
  __shared__ int from[16][16], to[16][16];
  int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  int best = distance[row * n + col];
  for (int base = 0; base < n; base += 16) {
    from[y][x] = distance[row * n + base + x];
    to[y][x] = distance[(base + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) best = min(best, from[y][k] + to[k][x]);
    __syncthreads();
  }
  shorter[row * n + col] = best;
}

extern "C" __global__ void collatz_steps(unsigned long long first, int n, int* steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int count = 0;
  for (unsigned long long v = first + i; v != 1; ++count) v = v & 1 ? 3 * v + 1 : v / 2;
  steps[i] = count;
}

__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ float hit_distance(float3 origin, float3 direction, float4 sphere) {
  float3 offset = make_float3(sphere.x - origin.x, sphere.y - origin.y, sphere.z - origin.z);
  float along = dot(offset, direction), radius = 0.12f + 0.06f * sphere.w;
  float inside = radius * radius - dot(offset, offset) + along * along;
  return inside < 0 ? -1.0f : along - sqrtf(inside);
}

extern "C" __global__ void trace_spheres(int width, int height, int count, const float4* __restrict__ spheres,
                                         float* __restrict__ image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float3 eye = make_float3(2.0f * x / width - 1, 2.0f * y / height - 1, -3), ahead = make_float3(0, 0, 1);
  float nearest = 1e30f;
  int hit = -1;
  for (int s = 0; s < count; ++s) {
    float t = hit_distance(eye, ahead, spheres[s]);
    if (t > 0 && t < nearest) nearest = t, hit = s;
  }
  float shade = 0.05f;
  if (hit >= 0) {
    float4 sphere = spheres[hit];
    float3 point = make_float3(eye.x, eye.y, eye.z + nearest), light = make_float3(0.48f, 0.6f, -0.64f);
    float3 normal = make_float3(point.x - sphere.x, point.y - sphere.y, point.z - sphere.z);
    float lit = dot(normal, light) / sqrtf(dot(normal, normal));
    for (int s = 0; s < count && lit > 0; ++s)
      if (s != hit && hit_distance(point, light, spheres[s]) > 0) lit = 0;
    shade = 0.15f + 0.85f * fmaxf(lit, 0.0f);
  }
  image[y * width + x] = shade;
}

// Neighbours are stored as offsets from the atom, a row for each rank.
extern "C" __global__ void lennard_jones(int n, int ranks, float cutoff2, const float4* __restrict__ position,
                                         const short* __restrict__ neighbour, float4* __restrict__ force) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 self = position[i], total = make_float4(0, 0, 0, 0);
  for (int k = 0; k < ranks; ++k) {
    float4 other = position[(i + neighbour[k * n + i]) & (n - 1)];
    float dx = self.x - other.x, dy = self.y - other.y, dz = self.z - other.z;
    float r2 = dx * dx + dy * dy + dz * dz + 0.25f;
    if (r2 < cutoff2) {
      float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
      float scale = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
      total.x += dx * scale, total.y += dy * scale, total.z += dz * scale;
    }
  }
  force[i] = total;
}

// The Thomas algorithm, a thread for each system; the systems are interleaved.
extern "C" __global__ void solve_tridiagonal(int systems, int size, const double* __restrict__ lower,
                                             const double* __restrict__ diagonal, double* __restrict__ upper,
                                             double* __restrict__ x) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  if (s >= systems) return;
  double c = 0, d = 0;
  for (int k = 0; k < size; ++k) {
    int i = k * systems + s;
    double pivot = diagonal[i] - lower[i] * c;
    upper[i] = c = upper[i] / pivot;
    x[i] = d = (x[i] - lower[i] * d) / pivot;
  }
  for (int k = size - 2; k >= 0; --k) {
    int i = k * systems + s;
    x[i] = d = x[i] - upper[i] * d;
  }
}

__device__ void quarter_round(unsigned& a, unsigned& b, unsigned& c, unsigned& d) {
  a += b, d ^= a, d = d << 16 | d >> 16;
  c += d, b ^= c, b = b << 12 | b >> 20;
  a += b, d ^= a, d = d << 8 | d >> 24;
  c += d, b ^= c, b = b << 7 | b >> 25;
}

extern "C" __global__ void chacha20(const unsigned* __restrict__ key, uint4* __restrict__ text) {
  unsigned block = blockIdx.x * blockDim.x + threadIdx.x, start[16], s[16];
  for (int i = 0; i < 16; ++i) s[i] = start[i] = i == 12 ? block : key[i];
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) quarter_round(s[i], s[4 + i], s[8 + i], s[12 + i]);
    for (int i = 0; i < 4; ++i) quarter_round(s[i], s[4 + (i + 1) % 4], s[8 + (i + 2) % 4], s[12 + (i + 3) % 4]);
  }
  for (int i = 0; i < 16; ++i) s[i] += start[i];
  for (int i = 0; i < 4; ++i) {
    uint4 t = text[block * 4 + i];
    text[block * 4 + i] = make_uint4(t.x ^ s[4 * i], t.y ^ s[4 * i + 1], t.z ^ s[4 * i + 2], t.w ^ s[4 * i + 3]);
  }
}

// A seven-point wave step. Each thread marches up a column, holding its vertical neighbours in registers.
extern "C" __global__ void wave_3d(int nx, int ny, int nz, float courant2, const float* __restrict__ now,
                                   float* __restrict__ before) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= nx - 1 || y >= ny - 1) return;
  int plane = nx * ny, i = plane + y * nx + x;
  float below = now[i - plane], here = now[i];
  for (int z = 1; z < nz - 1; ++z, i += plane) {
    float above = now[i + plane];
    float laplacian = now[i - 1] + now[i + 1] + now[i - nx] + now[i + nx] + below + above - 6 * here;
    before[i] = 2 * here - before[i] + courant2 * laplacian;
    below = here, here = above;
  }
}
