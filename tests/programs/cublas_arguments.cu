// flags: -lcublas -lcublasLt
// The statuses that cuBLAS's manual and headers give for odd and bad arguments, and where floats are rounded to TF32.
#include "cublas_matmul.h"

#define STATUS(want, ...)                                                                                \
  do {                                                                                                   \
    const cublasStatus_t status_ = (__VA_ARGS__);                                                        \
    EXPECT(status_ == CUBLAS_STATUS_##want, "%s gave %s", #__VA_ARGS__, cublasGetStatusName(status_));   \
  } while (0)

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
constexpr cudaDataType F32 = CUDA_R_32F, F16 = CUDA_R_16F;
const float one = 1, zero = 0;
cublasHandle_t h;
float *x, *y, *z;

void settings() {
  int version = 0, major = 0;
  cublasMath_t mode;
  BLAS(cublasGetVersion(nullptr, &version));
  BLAS(cublasGetProperty(MAJOR_VERSION, &major));
  EXPECT(major == CUBLAS_VER_MAJOR && version / 10000 == major, "version %d", version);
  STATUS(INVALID_VALUE, cublasGetVersion(h, nullptr));
  STATUS(NOT_INITIALIZED, cublasSetStream(nullptr, nullptr));
  STATUS(INVALID_VALUE, cublasSetPointerMode(h, cublasPointerMode_t(2)));
  STATUS(INVALID_VALUE, cublasSetSmCountTarget(h, -1));
  STATUS(INVALID_VALUE, cublasSetWorkspace(h, x + 1, 1024));
  BLAS(cublasSetMathMode(h, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  BLAS(cublasGetMathMode(h, &mode));
  EXPECT(mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, "math mode %d", mode);
  STATUS(INVALID_VALUE, cublasSetVector(1, 4, &one, 0, x, 1));
  STATUS(MAPPING_ERROR, cublasSetVector(1, 4, &one, 1, nullptr, 1));
}

void products() {
  STATUS(NOT_INITIALIZED, cublasSgemm(nullptr, N, N, 4, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  STATUS(INVALID_VALUE, cublasSgemm(h, cublasOperation_t(5), N, 4, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  STATUS(INVALID_VALUE, cublasSgemm(h, N, N, -1, 4, 4, &one, x, 4, y, 4, &zero, z, 4));
  STATUS(INVALID_VALUE, cublasSgemm(h, N, T, 4, 8, 4, &one, x, 4, y, 4, &zero, z, 4));
  STATUS(INVALID_VALUE, cublasSgemm(h, N, N, 4, 4, 4, nullptr, x, 4, y, 4, &zero, z, 4));
  STATUS(SUCCESS, cublasSgemm(h, N, N, 0, 4, 4, &one, nullptr, 1, nullptr, 4, &zero, nullptr, 1));
  STATUS(INVALID_VALUE, cublasSgemmStridedBatched(h, N, N, 4, 4, 4, &one, x, 4, 0, y, 4, 0, &zero, z, 4, 16, -1));
  STATUS(NOT_SUPPORTED, cublasSgemmEx(h, N, N, 4, 4, 4, &one, x, F32, 4, y, F16, 4, &zero, z, F32, 4));
  STATUS(NOT_SUPPORTED, cublasSgemmEx(h, N, N, 4, 4, 4, &one, x, F32, 4, y, F32, 4, &zero, z, F16, 4));
  STATUS(INVALID_VALUE, cublasSgemv(h, N, 4, 4, &one, x, 4, y, 0, &zero, z, 1));
  STATUS(INVALID_VALUE, cublasSgeam(h, T, N, 4, 4, &one, z, 4, &one, y, 4, z, 4));
}

void vectors() {
  float sums[2] = {7, 7};
  int place = 7;
  BLAS(cublasSdot(h, -1, x, 1, y, 1, sums));
  BLAS(cublasSasum(h, 4, x, -1, sums + 1));
  BLAS(cublasIsamax(h, 0, x, 1, &place));
  EXPECT(sums[0] == 0 && sums[1] == 0 && place == 0, "of no elements: %g, %g and %d", sums[0], sums[1], place);
  STATUS(NOT_SUPPORTED, cublasDotEx(h, 4, x, F16, 1, y, F32, 1, sums, F32, F32));
}

void matmuls() {
  Matmul p{{F32}};
  int64_t wide = 0;
  size_t bytes = 0;
  STATUS(INVALID_VALUE, cublasLtMatmulDescSetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_TRANSA, &wide, sizeof wide));
  BLAS(cublasLtMatmulDescGetAttribute(p.descriptor, CUBLASLT_MATMUL_DESC_FAST_ACCUM, nullptr, 0, &bytes));
  EXPECT(bytes == 1, "an attribute of %zu bytes", bytes);
  set(p.layouts[1], CUBLASLT_MATRIX_LAYOUT_ROWS, int64_t{8});
  STATUS(INVALID_VALUE, p.run());
  STATUS(NOT_SUPPORTED, Matmul{{CUDA_R_8F_E5M2, F16}}.run());
  STATUS(NOT_SUPPORTED, Matmul{{CUDA_R_8F_E4M3, F16}, 48, 32, 32, 1, N}.run());
}

// A is 1 + 3 / 2^12 throughout, and B is the identity. The nearest TF32 is 1 + 4 / 2^12.
void rounding(cublasMath_t mode, cublasComputeType_t compute, int steps) {
  constexpr int kSide = 256;
  Array a(Numbers(kSide * kSide, 1 + 3 / 4096.0), F32), b(Numbers(kSide * kSide), F32), c(F32, kSide * kSide);
  for (int i = 0; i < kSide; ++i) b.host[i + i * kSide] = 1;
  b.upload();
  BLAS(cublasSetMathMode(h, mode));
  BLAS(cublasGemmEx(h, T, N, kSide, kSide, kSide, &one, a, F32, kSide, b, F32, kSide, &zero, c, F32, kSide, compute,
                    CUBLAS_GEMM_DEFAULT));
  c.host.assign(kSide * kSide, 1 + steps / 4096.0);
  c.check("rounding");
}

int main() {
  BLAS(cublasCreate(&h));
  for (float** array : {&x, &y, &z}) *array = Array(F32, 256);
  settings();
  products();
  vectors();
  matmuls();
  rounding(CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_32F, 3);
  rounding(CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_32F_FAST_TF32, 4);
  rounding(CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_COMPUTE_32F, 4);
  rounding(CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_COMPUTE_32F_PEDANTIC, 3);
  return verdict();
}
