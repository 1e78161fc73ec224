// flags: -lcublas
// Level 1 in both pointer modes, and copies to and from the host.
#include "cublas_check.h"

cublasHandle_t handle;
constexpr int n = 1000;

bool is_near(Number got, Number want) { return std::abs(got - want) <= 1e-5 * std::abs(want); }
#define NEAR(got, want) EXPECT(is_near(got, want), "%s is %g, not %g", #got, Number(got).real(), Number(want).real())

void updates() {
  Array x(CUDA_C_32F, 2 * n), y(CUDA_C_32F, n);
  const cuComplex alpha{2, -1}, sine{1, 2};
  const float three = 3;
  BLAS(cublasCaxpy(handle, n, &alpha, x, -2, y, 1));
  BLAS(cublasCsscal(handle, n, &three, x, 2));
  BLAS(cublasCrot(handle, n, x, 1, y, 1, &three, &sine));
  BLAS(cublasCswap_64(handle, n / 2, x, 3, y, -1));
  for (int i = 0; i < n; ++i) y.host[i] += Number(2, -1) * x.host[2 * (n - 1 - i)];
  for (int i = 0; i < n; ++i) x.host[2 * i] *= 3;
  for (int i = 0; i < n; ++i) {
    const Number first = x.host[i], second = y.host[i];
    x.host[i] = 3.0 * first + Number(1, 2) * second;
    y.host[i] = 3.0 * second - Number(1, -2) * first;
  }
  for (int i = 0; i < n / 2; ++i) std::swap(x.host[3 * i], y.host[n / 2 - 1 - i]);
  x.check("x");
  y.check("y");

  Array u(CUDA_R_16F, n), v(CUDA_R_16F, n);
  BLAS(cublasAxpyEx(handle, n, &three, CUDA_R_32F, u, u.type, 1, v, v.type, 1, CUDA_R_32F));
  BLAS(cublasScalEx(handle, n, &three, CUDA_R_32F, v, v.type, 1, CUDA_R_32F));
  for (int i = 0; i < n; ++i) v.host[i] = 3.0 * (3.0 * u.host[i] + v.host[i]);
  v.check("halves");

  Array one(CUDA_R_64F, 1), many(CUDA_R_64F, n);
  BLAS(cublasDcopy(handle, n, one, 0, many, 1));
  many.host.assign(n, one.host[0]);
  many.check("a copy of one element");
}

void reductions() {
  Array x(CUDA_C_64F, n), y(CUDA_C_64F, n);
  x.host[400] = x.host[700] = {-5, 4};
  x.upload();
  Number plain = 0, conjugated = 0;
  double squares = 0, magnitudes = 0, real;
  for (int i = 0; i < n; ++i) {
    plain += x.host[i] * y.host[i];
    conjugated += std::conj(x.host[i]) * y.host[i];
    squares += std::norm(x.host[i]);
    magnitudes += std::abs(x.host[i].real()) + std::abs(x.host[i].imag());
  }
  cuDoubleComplex result;
  BLAS(cublasZdotu(handle, n, x, 1, y, 1, &result));
  NEAR(Number(result.x, result.y), plain);
  BLAS(cublasDznrm2(handle, n, x, 1, &real));
  NEAR(real, std::sqrt(squares));
  BLAS(cublasDzasum(handle, n, x, 1, &real));
  NEAR(real, magnitudes);
  int places[2] = {-1, -1};
  BLAS(cublasIzamax(handle, n, x, 1, places));
  EXPECT(places[0] == 401 && places[1] == -1, "the largest is at %d", places[0]);
  int64_t place = -1;
  BLAS(cublasIzamin_64(handle, n, x, 1, &place));
  EXPECT(place - 1 == std::find(x.host.begin(), x.host.end(), 0.0) - x.host.begin(), "the least is at %d", int(place));

  // The squares are beyond a double.
  Array huge({3e200, 4e200}, CUDA_R_64F);
  BLAS(cublasDnrm2(handle, 2, huge, 1, &real));
  NEAR(real, 5e200);

  Array halves({1, 2, 3}, CUDA_R_16BF), on_device(CUDA_C_64F, 2), half_result(CUDA_R_16BF, 2);
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  BLAS(cublasZdotc(handle, n, x, 1, y, 1, on_device));
  BLAS(cublasZscal(handle, n, on_device, y, 1));
  BLAS(cublasDotEx(handle, 3, halves, halves.type, 1, halves, halves.type, 1, half_result, halves.type, CUDA_R_32F));
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  on_device.host[0] = conjugated;
  on_device.check("Zdotc");
  for (Number& value : y.host) value *= conjugated;
  y.check("Zscal by a result");
  half_result.host[0] = 14;
  half_result.check("DotEx");
}

void rotations() {
  float a = 3, b = -4, c, s;
  BLAS(cublasSrotg(handle, &a, &b, &c, &s));
  NEAR(a, -5.0);
  NEAR(c, -0.6);
  NEAR(s, 0.8);
  NEAR(b, 1 / -0.6);

  Array scalars({{0, 3}, 4, 0, 0}, CUDA_C_32F);
  cuComplex* each = scalars;
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  BLAS(cublasCrotg(handle, each, each + 1, &each[2].x, each + 3));
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
  scalars.host = {{0, 5}, 4, 0.6, {0, 0.8}};
  scalars.check("Crotg", 1e-6);

  // Each flag in turn. The rotation must zero y, and keep the weighted length.
  const double cases[][3] = {{2, 1, 0}, {2, 9, 1}, {1e-9, 1e-6, -1}, {2, 0, -2}};
  for (const auto& [weight, y1, flag] : cases) {
    double d1 = weight, d2 = 3, x1 = 4, parameters[5] = {};
    Array x({x1}, CUDA_R_64F), y({y1}, CUDA_R_64F);
    BLAS(cublasDrotmg(handle, &d1, &d2, &x1, &y1, parameters));
    EXPECT(parameters[0] == flag, "the flag is %g, not %g", parameters[0], flag);
    NEAR(d1 * x1 * x1, weight * 16 + 3 * y1 * y1);
    BLAS(cublasDrotm(handle, 1, x, 1, y, 1, parameters));
    x.host = {x1};
    y.host = {0};
    x.check("Drotm's x", 1e-12);
    y.check("Drotm's y", 1e-12);
  }
}

void transfers() {
  Array device(Numbers(12, 0), CUDA_R_32I);
  int host[] = {1, 2, 3, 4, 5, 6}, *elements = device;
  BLAS(cublasSetMatrix(2, 2, sizeof(int), host, 3, device, 4));
  BLAS(cublasSetVectorAsync(2, sizeof(int), host, 5, elements + 8, 3, nullptr));
  device.host = {1, 2, 0, 0, 4, 5, 0, 0, 1, 0, 0, 6};
  device.check("SetMatrix and SetVector");
  BLAS(cublasGetVector(3, sizeof(int), device, 4, host, 1));
  BLAS(cublasGetMatrix(1, 2, sizeof(int), elements + 1, 4, host + 3, 2));
  const int want[] = {1, 4, 1, 2, 5, 5};
  EXPECT(std::memcmp(host, want, sizeof want) == 0, "GetVector and GetMatrix");
}

void pinned_memory() {
  float *pinned, two = 2;
  CUDA(cudaMallocHost(&pinned, 2 * sizeof *pinned));
  pinned[0] = 3, pinned[1] = 4;
  BLAS(cublasSaxpy(handle, 1, &two, pinned, 1, pinned + 1, 1));
  CUDA(cudaDeviceSynchronize());
  NEAR(pinned[1], 10.0);
}

int main() {
  BLAS(cublasCreate(&handle));
  updates();
  reductions();
  rotations();
  transfers();
  pinned_memory();
  BLAS(cublasDestroy(handle));
  return verdict();
}
