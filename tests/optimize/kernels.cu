// Kernels for each rewrite to change, and some that it must leave. All take (T* x, T* y, int n).
#define KERNEL(name, T) extern "C" __global__ void name(T* x, T* y, int n)
#define ME (blockIdx.x * blockDim.x + threadIdx.x)

#define FUNCTION(name, T, value) \
  KERNEL(name, T) {              \
    const T v = x[ME];           \
    y[ME] = value;               \
  }
FUNCTION(of_exp, double, exp(-v))
FUNCTION(of_exp2, double, exp2(v))
FUNCTION(of_exp10, double, exp10(v))
FUNCTION(of_log, double, log(fabs(v)))
FUNCTION(of_log10, double, log10(fabs(v)))
FUNCTION(of_pow, double, pow(fabs(v), v))
FUNCTION(of_cube, double, pow(v, 3.0))
FUNCTION(of_sin, double, sin(v))
FUNCTION(of_cos, double, cos(v))
FUNCTION(of_tanh, double, tanh(v))
FUNCTION(of_erf, double, erf(v))
FUNCTION(of_expf, float, expf(v))
FUNCTION(of_logf, float, logf(fabsf(v)))
FUNCTION(of_powf, float, powf(fabsf(v), v))
FUNCTION(of_sinf, float, sinf(v))
FUNCTION(of_cosf, float, cosf(v))

KERNEL(pairs, double) {
  __shared__ double tile[64];
  tile[threadIdx.x] = x[ME];
  __syncthreads();
  double sum = 0;
  for (int j = 0; j < n; ++j) sum += (tile[j] - tile[threadIdx.x]) * tile[j] * tile[j];
  y[ME] = sum;
}

// The array is also read as words, so it must stay as it is.
KERNEL(punned, double) {
  __shared__ double tile[64];
  tile[threadIdx.x] = x[ME];
  __syncthreads();
  double sum = reinterpret_cast<volatile int*>(tile)[2 * threadIdx.x + 1] >> 20;
  for (int j = 0; j < n; ++j) sum += (tile[j] - tile[threadIdx.x]) * tile[j] * tile[j];
  y[ME] = sum;
}

KERNEL(cancels, double) {
  double a = x[ME], b = a;
  for (int j = 0; j < n; ++j) a = a * a * 0.25 + 0.5;  // float will do
  b = b * b + 1e9;
  for (int j = 0; j < n; ++j) b = b * 1.0000000001 + 0.125;  // float will not
  y[ME] = a + (b - 1e9);
}

KERNEL(scales, float) {
  const float divisor = x[ME] + 5;
  float sum = 0;
  for (int j = 0; j < n; ++j) sum += (sum + j) / divisor / 37.0f;
  y[ME] = sum;
}

KERNEL(polynomials, float) {
  const float2 v = reinterpret_cast<float2*>(x)[ME / 2];
  float2 p = v;
#pragma unroll
  for (int j = 1; j <= 24; ++j) p = {(p.x - 0.125f) * v.x + 1.0f / j, (p.y - 0.125f) * v.y + 1.0f / j};
  if (ME % 2 == 0) reinterpret_cast<float2*>(y)[ME / 2] = p;
}

// Dividends of both signs, and divisors that are and are not powers of two.
KERNEL(divides, int) {
  const int v = x[ME], d = threadIdx.x % 9 - 3;
  int sum = v / n + 3 * (v % n) + 5 * (unsigned(v) / unsigned(n)) + 7 * (unsigned(v) % unsigned(n));
  for (int j = 0; j < 30; ++j) sum += v % (1 << (n + j) % 30) + (d != 0 ? (v + j) / d : 0);
  y[ME] = sum;
}

KERNEL(compares, double) {
  const double special[] = {0.0, -0.0, 1e-310, -1e-310, 1, -1, 2.5, INFINITY, -INFINITY, NAN, -NAN};
  const double a = special[ME % 11], b = special[ME / 11 % 11];
  y[ME] = (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * !(a > b) + 32 * !(a >= b) + 64 * (a > 1.5);
}

KERNEL(searches, float) {
  const float wanted = x[ME] + 2;
  int found = -1;
  for (int j = 0; j < n; ++j) {
    if (x[j] >= wanted) {
      found = j;
      break;
    }
  }
  y[ME] = found;
}

KERNEL(running_sum, float) {
  if (ME != 0) return;
  for (int j = 1; j < n; ++j) y[j] = y[j - 1] + x[j];
}

// The second pair starts one element further on, so it is not aligned.
KERNEL(neighbours, float) {
  const unsigned i = ME / 8 * 4;
  y[ME] = x[i] + 2 * x[i + 1] + 3 * x[i + 2] + 4 * x[i + 3] + x[2 * i + 1] * x[2 * i + 2];
}

KERNEL(strides, float) {
  for (int i = ME; i < n; i += blockDim.x * gridDim.x) y[i] = x[i] + 1;
}

KERNEL(sees_its_block, float) { y[ME] = x[ME] + threadIdx.x; }
