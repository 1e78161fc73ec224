// A program whose first kernel can do with float, and whose second cannot. It seeds its input from the clock.
// Usage: program [managed | fails | random | silent]
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

constexpr int kCount = 2048;

__global__ void decay(const double* x, double* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
  for (int j = 1; j <= 16; ++j) sum += exp(-x[i] * j) * j;
  y[i] = sum;
}

__global__ void residual(const double* x, double* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double large = x[i] + 1e9;
  for (int j = 0; j < 64; ++j) large = large * 1.0000000001 + 0.125;
  y[i] = large - 1e9;
}

int main(int argc, char** argv) {
  const auto is = [&](const char* mode) { return argc > 1 && strcmp(argv[1], mode) == 0; };
  if (is("fails")) return fputs("no such input\n", stderr), 7;
  static double input[kCount], first[kCount], second[kCount];
  srand(is("random") ? getpid() : time(nullptr));
  for (double& value : input) value = rand() / double(RAND_MAX);
  input[0] = 0.5;
  double *x, *y, *z;
  cudaMalloc(&x, sizeof input);
  cudaMalloc(&y, sizeof input);
  is("managed") ? cudaMallocManaged(&z, sizeof input) : cudaMalloc(&z, sizeof input);
  cudaMemcpy(x, input, sizeof input, cudaMemcpyHostToDevice);
  for (int repeat = 0; repeat < 5; ++repeat) decay<<<kCount / 1024, 1024>>>(x, y);
  residual<<<kCount / 1024, 1024>>>(x, z);
  if (is("silent")) return cudaDeviceSynchronize();
  cudaMemcpy(first, y, sizeof input, cudaMemcpyDeviceToHost);
  if (!is("managed")) cudaMemcpy(second, z, sizeof input, cudaMemcpyDeviceToHost);
  FILE* file = fopen("result.txt", "w");
  fprintf(file, "%.17g %.17g\n", first[0], is("managed") ? z[0] : second[0]);
  return fclose(file);
}
