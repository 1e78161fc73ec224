// Kernels from image processing.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx imaging.cu
#include <cstdint>

__device__ int clamped(int i, int size) { return min(max(i, 0), size - 1); }

extern "C" __global__ void sobel(int width, int height, const uint8_t* in, uint8_t* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  const uint8_t *mid = in + y * width + x, *up = mid - width, *down = mid + width;
  int across = up[1] + 2 * mid[1] + down[1] - up[-1] - 2 * mid[-1] - down[-1];
  int along = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
  out[y * width + x] = min(255, abs(across) + abs(along));
}

extern "C" __global__ void median_filter(int width, int height, const float* in, float* out) {
  __shared__ float tile[10][34];
  int left = blockIdx.x * 32, top = blockIdx.y * 8;
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 340; i += 256)
    tile[i / 34][i % 34] = in[clamped(top + i / 34 - 1, height) * width + clamped(left + i % 34 - 1, width)];
  __syncthreads();
  float v[9];
  for (int i = 0; i < 9; ++i) v[i] = tile[threadIdx.y + i / 3][threadIdx.x + i % 3];
  for (int i = 0; i < 5; ++i) {
    for (int j = i + 1; j < 9; ++j) {
      float low = fminf(v[i], v[j]);
      v[j] = fmaxf(v[i], v[j]), v[i] = low;
    }
  }
  out[(top + threadIdx.y) * width + left + threadIdx.x] = v[4];
}

// About the centre, with bilinear sampling of RGBA.
extern "C" __global__ void rotate_image(int size, float cosine, float sine, const uchar4* __restrict__ in, uchar4* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float half = size * 0.5f, u = fmaf(x - half, cosine, fmaf(y - half, -sine, half));
  float v = fmaf(x - half, sine, fmaf(y - half, cosine, half));
  int i = floorf(u), j = floorf(v);
  uchar4 result = make_uchar4(0, 0, 0, 0);
  if (i >= 0 && j >= 0 && i + 1 < size && j + 1 < size) {
    uchar4 a = in[j * size + i], b = in[j * size + i + 1], c = in[(j + 1) * size + i], d = in[(j + 1) * size + i + 1];
    auto mix = [s = u - i, t = v - j](float a, float b, float c, float d) {
      float upper = fmaf(s, b - a, a);
      return (uint8_t)fmaf(t, fmaf(s, d - c, c) - upper, upper);
    };
    result = make_uchar4(mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y), mix(a.z, b.z, c.z, d.z), 255);
  }
  out[y * size + x] = result;
}

extern "C" __global__ void bilateral_filter(int width, int height, int radius, const float* in, float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float centre = in[y * width + x], sum = 0, total = 0;
  for (int j = -radius; j <= radius; ++j) {
    for (int i = -radius; i <= radius; ++i) {
      float value = in[clamped(y + j, height) * width + clamped(x + i, width)];
      float weight = expf(-0.1f * (i * i + j * j) - 8 * (value - centre) * (value - centre));
      sum += weight * value, total += weight;
    }
  }
  out[y * width + x] = sum / total;
}

// The best of 64 shifts for each 8 x 8 patch. A thread tries one shift.
extern "C" __global__ void motion_search(int width, const uint8_t* before, const uint8_t* after, unsigned* best) {
  __shared__ unsigned least;
  if (threadIdx.x == 0) least = ~0u;
  __syncthreads();
  int corner = blockIdx.y * 8 * width + blockIdx.x * 8, shift = threadIdx.x / 8 * width + threadIdx.x % 8;
  unsigned cost = 0;
  for (int j = 0; j < 8; ++j)
    for (int i = 0; i < 8; ++i) cost = __sad(after[corner + j * width + i], before[corner + shift + j * width + i], cost);
  atomicMin(&least, cost << 8 | threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) best[blockIdx.y * gridDim.x + blockIdx.x] = least;
}
