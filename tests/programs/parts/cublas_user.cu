// Sets up cuBLAS, and computes with it only if given an argument.
#include <cublas_v2.h>

#include <cstdio>

__global__ void greet() { printf("the kernel ran\n"); }

int main(int argc, char**) {
  cublasHandle_t handle;
  if (cublasCreate(&handle) || cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH)) return 1;
  greet<<<1, 1>>>();
  float* x;
  const float two = 2;
  if (cudaMalloc(&x, sizeof(float))) return 1;
  if (argc > 1) puts(cublasGetStatusName(cublasSscal(handle, 1, &two, x, 1)));
  return cudaDeviceSynchronize() || cublasDestroy(handle);
}
