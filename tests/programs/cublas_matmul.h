// A call of cublasLtMatmul, with everything at its default until a test changes it.
#pragma once

#include "cublas_check.h"

inline cublasLtHandle_t lt_handle() {
  static cublasLtHandle_t handle = nullptr;
  if (handle == nullptr) BLAS(cublasLtCreate(&handle));
  return handle;
}

inline cublasLtMatrixLayout_t make_layout(cudaDataType type, int rows, int columns, int leading) {
  cublasLtMatrixLayout_t layout;
  BLAS(cublasLtMatrixLayoutCreate(&layout, type, rows, columns, leading));
  return layout;
}

template <class Value>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
  BLAS(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value));
}

struct MatmulTypes {
  cudaDataType a, c = a, d = c, b = a;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaDataType scale = CUDA_R_32F;
};

// A is transposed unless a test says otherwise, as 8-bit types need.
struct Matmul {
  MatmulTypes types;
  int m = 48, n = 32, k = 32, batch = 1;
  cublasOperation_t op_a = CUBLAS_OP_T, op_b = CUBLAS_OP_N;
  int lda = op_a == CUBLAS_OP_N ? m : k, ldb = op_b == CUBLAS_OP_N ? k : n;
  Array a{types.a, size_t(m* k* batch)}, b{types.b, size_t(k* n* batch)}, c{types.c, size_t(m* n* batch)};
  Array d{types.d, size_t(m* n* batch)};
  cublasLtMatrixLayout_t layouts[4] = {make_layout(types.a, lda, m + k - lda, lda),
                                       make_layout(types.b, ldb, n + k - ldb, ldb), make_layout(types.c, m, n, m),
                                       make_layout(types.d, m, n, m)};
  cublasLtMatmulDesc_t descriptor = start();

  cublasLtMatmulDesc_t start() {
    BLAS(cublasLtMatmulDescCreate(&descriptor, types.compute, types.scale));
    set(CUBLASLT_MATMUL_DESC_TRANSA, op_a);
    set(CUBLASLT_MATMUL_DESC_TRANSB, op_b);
    const int64_t strides[] = {m * k, k * n, m * n, m * n};
    for (int i = 0; i < 4 && batch > 1; ++i) {
      ::set(layouts[i], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
      ::set(layouts[i], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, strides[i]);
    }
    return descriptor;
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    BLAS(cublasLtMatmulDescSetAttribute(descriptor, attribute, &value, sizeof value));
  }

  static constexpr size_t kWorkspaceBytes = 32 << 20;

  cublasStatus_t find_algorithm(cublasLtMatmulHeuristicResult_t& result) const {
    cublasLtMatmulPreferenceOpaque_t preference;
    BLAS(cublasLtMatmulPreferenceInit(&preference));
    const uint64_t bytes = kWorkspaceBytes;
    BLAS(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &bytes,
                                              sizeof bytes));
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        lt_handle(), descriptor, layouts[0], layouts[1], layouts[2], layouts[3], &preference, 1, &result, &found);
    return status == CUBLAS_STATUS_SUCCESS && found == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : status;
  }

  cublasStatus_t run_with(const void* alpha, const void* beta) {
    static void* workspace = nullptr;
    if (workspace == nullptr) CUDA(cudaMalloc(&workspace, kWorkspaceBytes));
    cublasLtMatmulHeuristicResult_t result;
    if (const cublasStatus_t status = find_algorithm(result)) return status;
    return cublasLtMatmul(lt_handle(), descriptor, alpha, a, layouts[0], b, layouts[1], beta, c, layouts[2], d,
                          layouts[3], &result.algo, workspace, kWorkspaceBytes, nullptr);
  }
  cublasStatus_t run(Number alpha = 1, Number beta = 0) {
    return run_with(encode(types.scale, {alpha}).data(), encode(types.scale, {beta}).data());
  }

  double term(int at, int p) const {
    const int item = at / (m * n);
    return (element(&a.host[item * m * k], lda, op_a, at % m, p) *
            element(&b.host[item * k * n], ldb, op_b, p, at / m % n))
        .real();
  }
  // For each element of D, `result` is given its place and its sum of products.
  template <class Result>
  void expect(Result result) {
    for (int at = 0; at < m * n * batch; ++at) {
      double sum = 0;
      for (int p = 0; p < k; ++p) sum += term(at, p);
      d.host[at] = result(at, sum);
    }
  }
};
