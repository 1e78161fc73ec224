// Divergent calls through function pointers and virtual methods, and recursion to a different depth in each thread.
#include <cuda_runtime.h>

#include "check.h"

using Op = int (*)(int, int);
__device__ int add(int a, int b) { return a + b; }
__device__ int sub(int a, int b) { return a - b; }
__device__ int mul(int a, int b) { return a * b; }
__device__ Op ops[3] = {add, sub, mul};

struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ explicit Square(int s) : side(s) {}
  __device__ int area() const override { return side * side; }
};
struct Rect : Shape {
  int w, h;
  __device__ Rect(int w_, int h_) : w(w_), h(h_) {}
  __device__ int area() const override { return w * h; }
};
__device__ __noinline__ int measure(const Shape* s) { return s->area(); }

__host__ __device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

__global__ void calls(int4* out, Op chosen) {
  int t = threadIdx.x;
  Square square(t);
  Rect rect(t, 3);
  const Shape* shape = (t & 1) ? static_cast<const Shape*>(&square) : &rect;
  out[t] = make_int4(ops[t % 3](t, 7), chosen(t, 100), measure(shape), fib(t % 9));
}

int main() {
  constexpr int n = 48;
  Op chosen;
  CUDA(cudaMemcpyFromSymbol(&chosen, ops, sizeof chosen, sizeof(Op)));
  int4 *d, h[n];
  CUDA(cudaMalloc(&d, sizeof h));
  calls<<<1, n>>>(d, chosen);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost));
  for (int t = 0; t < n; ++t) {
    CHECK(h[t].x == (t % 3 == 0 ? t + 7 : t % 3 == 1 ? t - 7 : t * 7));
    CHECK(h[t].y == t - 100);
    CHECK(h[t].z == ((t & 1) ? t * t : t * 3));
    CHECK(h[t].w == fib(t % 9));
  }
  CUDA(cudaFree(d));
  std::printf("PASS\n");
  return 0;
}
