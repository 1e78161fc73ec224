// flags: -lcublas
// GEMM and GEMV in their many forms. Padding between columns and matrices must stay as it was.
#include <cublasXt.h>

#include <functional>

#include "cublas_check.h"

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, C = CUBLAS_OP_C;
cublasHandle_t handle;

struct Problem {
  cublasOperation_t op_a, op_b;
  int m, n, k, batch;
  Number alpha = 2, beta = -1;
  int lda = padded(op_a == N ? m : k), ldb = padded(op_b == N ? k : n), ldc = padded(m);
  int stride_a = lda * (op_a == N ? k : m) + 4, stride_b = ldb * (op_b == N ? n : k) + 4, stride_c = ldc * n + 4;

  static int padded(int length) { return length / 4 * 4 + 4; }

  void expect(const Array& a, const Array& b, Array& c) const {
    for (int item = 0; item < batch; ++item) {
      for (int at = 0; at < m * n; ++at) {
        const int i = at % m, j = at / m;
        Number sum = 0;
        for (int p = 0; p < k; ++p) {
          sum += element(&a.host[item * stride_a], lda, op_a, i, p) * element(&b.host[item * stride_b], ldb, op_b, p, j);
        }
        Number& result = c.host[item * stride_c + i + j * ldc];
        result = alpha * sum + (beta == 0.0 ? 0 : beta * result);
      }
    }
  }
};

// The call is given A, B, C, and then alpha and beta in the host's memory.
using Call = std::function<cublasStatus_t(const Array&, const Array&, const Array&, const void*, const void*)>;

void check(const char* what, const Problem& p, cudaDataType input, cudaDataType output, cudaDataType scale, Call call) {
  Array a(input, p.stride_a * p.batch), b(input, p.stride_b * p.batch), c(output, p.stride_c * p.batch);
  BLAS(call(a, b, c, encode(scale, {p.alpha}).data(), encode(scale, {p.beta}).data()));
  p.expect(a, b, c);
  c.check(what);
}

void check_ex(const Problem& p, cudaDataType input, cudaDataType output, cudaDataType scale, cublasComputeType_t compute) {
  check("GemmStridedBatchedEx", p, input, output, scale, [&](auto& a, auto& b, auto& c, auto alpha, auto beta) {
    return cublasGemmStridedBatchedEx(handle, p.op_a, p.op_b, p.m, p.n, p.k, alpha, a, input, p.lda, p.stride_a, b, input,
                                      p.ldb, p.stride_b, beta, c, output, p.ldc, p.stride_c, p.batch, compute,
                                      CUBLAS_GEMM_DEFAULT);
  });
}

template <class Element, class Int>
void check_typed(const char* what, const Problem& p, cudaDataType type,
                 cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, Int, Int, Int,
                                        const Element*, const Element*, Int, const Element*, Int, const Element*,
                                        Element*, Int)) {
  check(what, p, type, type, type, [&](auto& a, auto& b, auto& c, auto alpha, auto beta) {
    return gemm(handle, p.op_a, p.op_b, p.m, p.n, p.k, static_cast<const Element*>(alpha), a, p.lda, b, p.ldb,
                static_cast<const Element*>(beta), c, p.ldc);
  });
}

void types_and_operations() {
  const Number alpha(2, -1), beta(1, 3);
  for (const auto op_a : {N, T}) {
    for (const auto op_b : {N, T}) check_typed("Sgemm", {op_a, op_b, 37, 11, 19, 1}, CUDA_R_32F, cublasSgemm);
  }
  // Several tiles each way, and several runs of k.
  check_typed("a large Sgemm", {T, N, 261, 389, 259, 1}, CUDA_R_32F, cublasSgemm);
  check_typed("Dgemm_64", {N, T, 259, 7, 270, 1}, CUDA_R_64F, cublasDgemm_64);
  check_typed("Hgemm", {T, N, 20, 9, 13, 1}, CUDA_R_16F, cublasHgemm);
  check_typed("Cgemm", {C, N, 9, 5, 7, 1, alpha, beta}, CUDA_C_32F, cublasCgemm);
  check_typed("Cgemm3m", {T, C, 9, 5, 7, 1, alpha, beta}, CUDA_C_32F, cublasCgemm3m);
  check_typed("Zgemm", {C, C, 9, 5, 260, 1, alpha, beta}, CUDA_C_64F, cublasZgemm);
  check_typed("Sgemm of no depth", {N, N, 5, 4, 0, 1}, CUDA_R_32F, cublasSgemm);

  const Problem p{T, N, 35, 12, 24, 3};
  check_ex(p, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_ex(p, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_ex(p, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_ex(p, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  check_ex(p, CUDA_R_8I, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_ex({T, N, 36, 12, 24, 3, 1, 1}, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  const Problem q{N, N, 8, 4, 12, 1, alpha, beta};
  check("CgemmEx", q, CUDA_C_8I, CUDA_C_32F, CUDA_C_32F, [&](auto& a, auto& b, auto& c, auto alpha, auto beta) {
    return cublasCgemmEx(handle, N, N, q.m, q.n, q.k, static_cast<const cuComplex*>(alpha), a, a.type, q.lda, b, b.type,
                         q.ldb, static_cast<const cuComplex*>(beta), c, c.type, q.ldc);
  });
}

void arrays_of_pointers() {
  const Problem p{N, T, 6, 5, 4, 3};
  const auto pointers = [&](const Array& x, int stride) { return reinterpret_cast<float**>(pointers_into(x, stride, 3)); };
  const float alphas[] = {2, 2}, betas[] = {-1, -1};
  check("SgemmBatched", p, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, [&](auto& a, auto& b, auto& c, auto, auto) {
    return cublasSgemmBatched(handle, N, T, p.m, p.n, p.k, alphas, pointers(a, p.stride_a), p.lda,
                              pointers(b, p.stride_b), p.ldb, betas, pointers(c, p.stride_c), p.ldc, 3);
  });
  check("SgemmGroupedBatched", p, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, [&](auto& a, auto& b, auto& c, auto, auto) {
    const cublasOperation_t op_a[] = {N, N}, op_b[] = {T, T};
    const auto twice = [](int value) { return std::vector{value, value}; };
    const int sizes[] = {2, 1};
    return cublasSgemmGroupedBatched(handle, op_a, op_b, twice(p.m).data(), twice(p.n).data(), twice(p.k).data(), alphas,
                                     pointers(a, p.stride_a), twice(p.lda).data(), pointers(b, p.stride_b),
                                     twice(p.ldb).data(), betas, pointers(c, p.stride_c), twice(p.ldc).data(), 2, sizes);
  });
}

void factors_of_zero_hide_nans() {
  const float one = 1, zero = 0;
  Array nans(Numbers(16, NAN), CUDA_R_32F), ones(Numbers(16, 1), CUDA_R_32F), c(Numbers(16, NAN), CUDA_R_32F);
  BLAS(cublasSgemm(handle, N, N, 4, 4, 4, &one, ones, 4, ones, 4, &zero, c, 4));
  BLAS(cublasSgemm(handle, N, N, 4, 4, 4, &zero, nans, 4, nans, 4, &one, c, 4));
  c.host.assign(16, 4);
  c.check("factors of zero");
}

void vectors() {
  const int m = 21, n = 300;
  const cuComplex alpha{2, 1}, beta{0, -1};
  Array a(CUDA_C_32F, m * n), x(CUDA_C_32F, 2 * m), y(CUDA_C_32F, 3 * n);
  BLAS(cublasCgemv(handle, C, m, n, &alpha, a, m, x, -2, &beta, y, 3));
  for (int j = 0; j < n; ++j) {
    y.host[3 * j] *= Number(0, -1);
    for (int i = 0; i < m; ++i) y.host[3 * j] += Number(2, 1) * std::conj(a.host[i + j * m]) * x.host[2 * (m - 1 - i)];
  }
  y.check("Cgemv");

  BLAS(cublasCgerc(handle, m, n, &alpha, x, 1, y, 1, a, m));
  for (int i = 0; i < m * n; ++i) a.host[i] += Number(2, 1) * x.host[i % m] * std::conj(y.host[i / m]);
  a.check("Cgerc");

  const Problem p{N, N, 40, 1, 24, 2};
  const float two = 2, minus_one = -1;
  check("TSSgemvStridedBatched", p, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F, [&](auto& a, auto& x, auto& y, auto, auto) {
    return cublasTSSgemvStridedBatched(handle, N, p.m, p.k, &two, a, p.lda, p.stride_a, x, 1, p.stride_b, &minus_one, y,
                                       1, p.stride_c, 2);
  });
  check("SgemvBatched", p, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, [&](auto& a, auto& x, auto& y, auto, auto) {
    const auto pointers = [](const Array& x, int stride) { return reinterpret_cast<float**>(pointers_into(x, stride, 2)); };
    return cublasSgemvBatched(handle, N, p.m, p.k, &two, pointers(a, p.stride_a), p.lda, pointers(x, p.stride_b), 1,
                              &minus_one, pointers(y, p.stride_c), 1, 2);
  });
}

void sums() {
  const double two = 2, three = 3;
  Array a(CUDA_R_64F, 35), c(CUDA_R_64F, 35);
  BLAS(cublasDgeam(handle, T, N, 5, 7, &two, a, 7, &three, c, 5, c, 5));
  for (int i = 0; i < 35; ++i) c.host[i] = two * a.host[i / 5 + i % 5 * 7] + three * c.host[i];
  c.check("Dgeam");
}

// A lies in the host's pageable memory, and spans several blocks each way.
void blocks_through_xt() {
  cublasXtHandle_t xt;
  int device = 0;
  BLAS(cublasXtCreate(&xt));
  BLAS(cublasXtDeviceSelect(xt, 1, &device));
  BLAS(cublasXtSetBlockDim(xt, 32));
  const Problem p{T, N, 37, 35, 40, 1};
  check("XtSgemm", p, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, [&](auto& a, auto& b, auto& c, auto, auto) {
    const float two = 2, minus_one = -1;
    return cublasXtSgemm(xt, T, N, p.m, p.n, p.k, &two, reinterpret_cast<const float*>(encode(a.type, a.host).data()),
                         p.lda, b, p.ldb, &minus_one, c, p.ldc);
  });
  BLAS(cublasXtDestroy(xt));
}

// The second matrix is singular, and the third is factored as it stands.
void factors() {
  Array a({2, 4, 1, 1, 4, 3, 3, 8, 5, /**/ 1, 2, 4, 2, 4, 8, 0, 1, 4, /**/ 1, 2, 3, 2, 5, 8, 1, 3, 6}, CUDA_R_64F);
  Array pivots(CUDA_R_32I, 6), info(CUDA_R_32I, 3);
  auto** const matrices = reinterpret_cast<double**>(pointers_into(a, 9, 3));
  BLAS(cublasDgetrfBatched(handle, 3, matrices, 3, pivots, info, 2));
  BLAS(cublasDgetrfBatched(handle, 3, matrices + 2, 3, nullptr, static_cast<int*>(info) + 2, 1));
  a.host = {4, 0.25, 0.5, 4, 2, -0.5, 8, 3, 0.5, /**/ 4, 0.5, 0.25, 8, 0, 0, 4, -1, -1, /**/ 1, 2, 3, 2, 1, 2, 1, 1, 1};
  pivots.host = {2, 3, 3, 3, 2, 3};
  info.host = {0, 2, 0};
  a.check("LU");
  pivots.check("LU's pivots");
  info.check("LU's info");
}

// A replay sees the device's scalars as they then are, and the host's as they were at the call.
void graphs() {
  Problem p{N, N, 37, 11, 19, 1};
  Array a(CUDA_R_32F, p.stride_a), b(CUDA_R_32F, p.stride_b), c(CUDA_R_32F, p.stride_c), factors({0, 1}, CUDA_R_32F);
  float alpha = 2, beta = -1, *on_device = factors;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CUDA(cudaStreamCreate(&stream));
  BLAS(cublasSetStream(handle, stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  BLAS(cublasSgemm(handle, N, N, p.m, p.n, p.k, &alpha, a, p.lda, b, p.ldb, &beta, c, p.ldc));
  BLAS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  BLAS(cublasSgemm(handle, N, N, p.m, p.n, p.k, on_device, a, p.lda, b, p.ldb, on_device + 1, c, p.ldc));
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&ready, graph));
  c.check("a capture");
  alpha = beta = 100;
  for (const double factor : {3, -5}) {
    factors.host[0] = factor;
    factors.upload();
    CUDA(cudaGraphLaunch(ready, stream));
    p.expect(a, b, c);
    Problem{N, N, p.m, p.n, p.k, 1, factor, 1}.expect(a, b, c);
    c.check("a replay");
  }
}

int main() {
  BLAS(cublasCreate(&handle));
  types_and_operations();
  arrays_of_pointers();
  factors_of_zero_hide_nans();
  vectors();
  sums();
  blocks_through_xt();
  factors();
  graphs();
  BLAS(cublasDestroy(handle));
  return verdict();
}
