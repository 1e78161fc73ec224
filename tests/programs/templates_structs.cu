// Templated, overloaded and namespaced kernels; padded structs and functors passed and returned by value.
#include <cuda_runtime.h>

#include "check.h"

namespace geo::detail {
struct Mixed {
  char tag;
  double scale;
  short offs[3];
  float4 v;
  bool negate;
  long long big;
};

template <class T, int N>
struct Poly {
  T c[N];
  __host__ __device__ T operator()(T x) const {
    T r = 0;
    for (int i = 0; i < N; ++i) r = r * x + c[i];
    return r;
  }
};

template <class T, class F>
__global__ void tabulate(T* out, int n, F f) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = f(T(i));
}

__host__ __device__ __noinline__ Mixed bump(Mixed m, int k) {
  m.offs[k % 3] += k;
  m.big += k;
  m.v.z += k;
  return m;
}

__host__ __device__ double fold(const Mixed& m) {
  double r = m.tag + m.scale * (m.offs[0] + 2 * m.offs[1] + 3 * m.offs[2]) + m.v.x + 2 * m.v.y + 3 * m.v.z + 4 * m.v.w +
             double(m.big);
  return m.negate ? -r : r;
}

__global__ void by_value(signed char before, Mixed m, unsigned short after, double* out) {
  out[threadIdx.x] = fold(bump(m, threadIdx.x)) + before + after;
}
}  // namespace geo::detail

namespace {
__global__ void mark(int* out, int v) { out[0] = v; }
__global__ void mark(int* out, float v) { out[1] = int(v * 2); }
}  // namespace
extern "C" __global__ void unmangled(int* out) { out[2] = out[0] + out[1]; }

// Every value is exactly representable, so host and device must agree bit for bit.
template <class T, int N>
void check_poly(geo::detail::Poly<T, N> p) {
  constexpr int n = 70;
  T *d, h[n];
  CUDA(cudaMalloc(&d, sizeof h));
  geo::detail::tabulate<<<3, 32>>>(d, n, p);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int i = 0; i < n; ++i) CHECK(h[i] == p(T(i)));
  CUDA(cudaFree(d));
}

int main() {
  using namespace geo::detail;
  check_poly(Poly<int, 3>{{2, -3, 5}});
  check_poly(Poly<float, 2>{{0.5f, -1.25f}});
  check_poly(Poly<double, 4>{{0.25, 1, -2, 8}});
  check_poly(Poly<unsigned char, 3>{{7, 11, 13}});

  Mixed m{'a', 0.5, {-4, 9, 300}, {1, 2, 3, 4}, true, 1LL << 40};
  double *d, h[40];
  CUDA(cudaMalloc(&d, sizeof h));
  by_value<<<1, 40>>>(-7, m, 65000, d);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int i = 0; i < 40; ++i) CHECK(h[i] == fold(bump(m, i)) - 7 + 65000);

  int *marks, got[3];
  CUDA(cudaMalloc(&marks, sizeof got));
  mark<<<1, 1>>>(marks, 5);
  mark<<<1, 1>>>(marks, 3.5f);
  void* args[] = {&marks};
  CUDA(cudaLaunchKernel((const void*)unmangled, dim3(1), dim3(1), args, 0, nullptr));
  CUDA(cudaMemcpy(got, marks, sizeof got, cudaMemcpyDeviceToHost));
  CHECK(got[0] == 5 && got[1] == 7 && got[2] == 12);
  CUDA(cudaFree(d));
  CUDA(cudaFree(marks));
  std::printf("PASS\n");
  return 0;
}
