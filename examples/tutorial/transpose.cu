// Three ways to transpose an n x n matrix, each with blocks of 32 x 8 threads for a tile of 32 x 32.
// Built with: nvcc -arch=sm_75 -O3 -lineinfo -ptx transpose.cu

extern "C" __global__ void direct(int n, const float* __restrict__ in, float* __restrict__ out) {
  int column = blockIdx.x * 32 + threadIdx.x, top = blockIdx.y * 32 + threadIdx.y;
  for (int row = 0; row < 32; row += 8)
    out[column * n + top + row] = in[(top + row) * n + column];
}

template <int kWidth>
__device__ void through_tile(int n, const float* __restrict__ in, float* __restrict__ out) {
  __shared__ float tile[32][kWidth];
  int x = threadIdx.x, y = threadIdx.y;
  in += blockIdx.y * 32 * n + blockIdx.x * 32;
  out += blockIdx.x * 32 * n + blockIdx.y * 32;
  for (int row = 0; row < 32; row += 8)
    tile[y + row][x] = in[(y + row) * n + x];
  __syncthreads();
  for (int row = 0; row < 32; row += 8)
    out[(y + row) * n + x] = tile[x][y + row];
}

extern "C" __global__ void tiled(int n, const float* in, float* out) { through_tile<32>(n, in, out); }

extern "C" __global__ void padded(int n, const float* in, float* out) { through_tile<33>(n, in, out); }
