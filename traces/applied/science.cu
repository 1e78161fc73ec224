// Kernels from simulation.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx science.cu

// One step of D2Q9 lattice Boltzmann on a torus.
extern "C" __global__ void lattice_flow(int size, const float* __restrict__ in, float* __restrict__ out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, area = size * size;
  float f[9], density = 0, u = 0, v = 0;
  for (int q = 0; q < 9; ++q) {
    int dx = q % 3 - 1, dy = q / 3 - 1;
    f[q] = in[q * area + ((y - dy) & (size - 1)) * size + ((x - dx) & (size - 1))];
    density += f[q], u += dx * f[q], v += dy * f[q];
  }
  u /= density, v /= density;
  for (int q = 0; q < 9; ++q) {
    float along = 3 * ((q % 3 - 1) * u + (q / 3 - 1) * v), weight = q == 4 ? 4.f / 9 : q % 2 ? 1.f / 9 : 1.f / 36;
    float settled = weight * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
    out[q * area + y * size + x] = f[q] + 0.6f * (settled - f[q]);
  }
}

// The mean price along a random path.
extern "C" __global__ void price_paths(int steps, float* means) {
  int path = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long state = path * 0x9e3779b97f4a7c15ull + 1;
  auto uniform = [&] {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return ((unsigned)(state >> 40) + 0.5f) / 16777217.f;
  };
  float price = 100, sum = 0;
  for (int step = 0; step < steps; ++step) {
    float radius = sqrtf(-2 * logf(uniform()));
    price *= expf(0.02f * radius * cospif(2 * uniform()));
    sum += price;
  }
  means[path] = sum / steps;
}

extern "C" __global__ void jacobi_fp64(int size, const double* in, const double* source, double* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z + 1;
  if (x == 0 || y == 0 || x == size - 1 || y == size - 1) return;
  int area = size * size, i = z * area + y * size + x;
  out[i] = (in[i - 1] + in[i + 1] + in[i - size] + in[i + size] + in[i - area] + in[i + area] - source[i]) / 6;
}

// A thread factors one 6 x 6 matrix, after making its diagonal dominant.
extern "C" __global__ void cholesky_batch(const double* in, double* out) {
  size_t first = (size_t)(blockIdx.x * blockDim.x + threadIdx.x) * 36;
  double l[6][6];
#pragma unroll
  for (int i = 0; i < 6; ++i) {
#pragma unroll
    for (int j = 0; j <= i; ++j) {
      double rest = in[first + i * 6 + j] + (i == j ? 8 : 0);
      for (int k = 0; k < j; ++k) rest -= l[i][k] * l[j][k];
      out[first + i * 6 + j] = l[i][j] = i == j ? sqrt(rest) : rest / l[j][j];
    }
  }
}

// y = A^T x, with a thread for each column.
extern "C" __global__ void gemv_columns(int rows, int columns, const float* a, const float* x, float* y) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += a[row * columns + column] * x[row];
  y[column] = sum;
}

// One step of Gaussian elimination, below and to the right of the pivot.
extern "C" __global__ void eliminate(int size, int pivot, float* a) {
  int column = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x, row = pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (row < size && column < size)
    a[row * size + column] -= a[row * size + pivot] / (a[pivot * size + pivot] + size) * a[pivot * size + column];
}
