// Uses of cuBLAS that test_cublas.py watches from outside. The argument names one. It uses the legacy API, which no
// self-checking program can have beside the newer one.
#include <cublas.h>

#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace {

float* on_device(int count) {
  static std::minstd_rand random;
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random()) / 1e9F - 1;
  void* device = nullptr;
  cublasAlloc(count, sizeof(float), &device);
  cublasSetVector(count, sizeof(float), values.data(), 1, device, 1);
  return static_cast<float*>(device);
}

// Sums that are not exact, over several tiles.
void print_a_product() {
  constexpr int kSide = 400;
  float* const c = on_device(kSide * kSide);
  cublasSgemm('t', 'n', kSide, kSide, kSide, 1, on_device(kSide * kSide), kSide, on_device(kSide * kSide), kSide, 0.5F,
              c, kSide);
  std::string bytes(sizeof(float) * kSide * kSide, '\0');
  cublasGetVector(kSide * kSide, sizeof(float), c, 1, bytes.data(), 1);
  std::printf("%zx %.0f\n", std::hash<std::string>()(bytes), cublasSnrm2(kSide * kSide, c, 1));
}

void use_managed_memory() {
  float* x = nullptr;
  cudaMallocManaged(&x, 2 * sizeof *x);
  x[0] = 3, x[1] = 4;
  cublasSscal(2, 2, x, 1);
  const float norm = cublasSnrm2(2, x, 1);
  std::printf("%g %g\n", x[0], norm);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string scene = arguments[1];
  cublasHandle_t handle = nullptr;
  if (cublasInit() != CUBLAS_STATUS_SUCCESS || cublasCreate_v2(&handle) != CUBLAS_STATUS_SUCCESS) return 1;
  float *const x = on_device(16), *const y = on_device(16);
  std::vector<float> pageable(16);
  if (scene == "product") print_a_product();
  if (scene == "managed") use_managed_memory();
  if (scene == "unsupported") cublasStrsv('u', 'n', 'n', 4, x, 4, y, 1);
  if (scene == "bad_size") cublasSgemv('n', 4, 4, 1, x, 3, y, 1, 0, y + 4, 1);
  if (scene == "overrun") cublasSgemm('n', 'n', 4, 4, 5, 1, x, 4, on_device(20), 5, 0, y, 4);
  if (scene == "huge") cublasSaxpy(1 << 30, 1, x, -(1 << 30), y, 1 << 30);
  if (scene == "pageable") cublasSscal(16, 2, pageable.data(), 1);
  if (scene == "freed") cublasFree(x), cublasScopy(16, y, 1, x, 1);
  if (scene == "host_pointers") {
    cublasSgemmBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, pageable.data(), &x, 4, &x, 4, pageable.data(), &y, 4,
                       1);
  }
  if (scene == "device_scalar") std::puts(cublasGetStatusName(cublasSscal_v2(handle, 16, x, y, 1)));
  std::puts(cublasGetStatusName(cublasGetError()));
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
