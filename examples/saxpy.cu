// y = a * x + y. `warpsim exec -- saxpy.cu` runs this program; saxpy.yaml runs its kernel alone.
// saxpy.ptx is from: nvcc -arch=sm_75 -lineinfo -ptx saxpy.cu
#include <cstdio>
#include <vector>

extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
  const int n = 1 << 16;
  const size_t bytes = n * sizeof(float);
  std::vector<float> host(n, 1.0f);
  float *x, *y;
  cudaMalloc(&x, bytes);
  cudaMalloc(&y, bytes);
  cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(y, host.data(), bytes, cudaMemcpyHostToDevice);
  saxpy<<<n / 256, 256>>>(n, 2.0f, x, y);
  if (cudaMemcpy(host.data(), y, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  printf("y[%d] = %g\n", n - 1, host[n - 1]);
}
