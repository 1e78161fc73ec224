// GEMM in all its forms, and GEAM.
#include "frontend/cuda/cublas/types.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

struct Gemm {
  cublasOperation_t op_a, op_b;
  s64 m, n, k;
  const void* alpha;
  Given a, b;
  const void* beta;
  Given c;
  cublasComputeType_t compute;
  s64 batch = 1;
  cublasGemmAlgo_t algorithm = CUBLAS_GEMM_DEFAULT;
};

bool allows_tf32(const Call& call) {
  const u32 mode = call.settings.math_mode & CUBLAS_TF32_TENSOR_OP_MATH;  // the bits above are flags
  return mode == CUBLAS_TF32_TENSOR_OP_MATH || mode == CUBLAS_TENSOR_OP_MATH;
}

// None of them changes what is run.
bool is_algorithm(int algorithm) {
  constexpr int kAutotune = 999;  // not in the headers of CUDA 12.8
  return (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) || algorithm == kAutotune ||
         (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP);
}

// Older programs give a type of data in its place.
cublasComputeType_t compute_type_of(cublasComputeType_t given) {
  switch (static_cast<int>(given)) {
    case CUDA_R_16F: return CUBLAS_COMPUTE_16F;
    case CUDA_R_32F:
    case CUDA_C_32F: return CUBLAS_COMPUTE_32F;
    case CUDA_R_64F:
    case CUDA_C_64F: return CUBLAS_COMPUTE_64F;
    case CUDA_R_32I: return CUBLAS_COMPUTE_32I;
    default: return given;
  }
}

Multiplication product_of(const Call& call, const Gemm& gemm) {
  call.expect(std::min({gemm.m, gemm.n, gemm.k, gemm.batch}) >= 0, "sizes and counts must not be negative");
  call.expect(is_algorithm(gemm.algorithm), "there is no such algorithm");
  const cublasComputeType_t compute = compute_type_of(gemm.compute);
  Multiplication product{.batch = static_cast<u64>(gemm.batch),
                         .a = matrix_of(call, "A", gemm.a, gemm.op_a, gemm.m, gemm.k),
                         .b = matrix_of(call, "B", gemm.b, gemm.op_b, gemm.k, gemm.n),
                         .c = matrix_of(call, "C", gemm.c, CUBLAS_OP_N, gemm.m, gemm.n)};
  product.d = product.c;
  Call::needs(product.a.type == product.b.type && can_multiply(compute, product.a.type, product.c.type));
  if (gemm.m == 0 || gemm.n == 0 || gemm.batch == 0) return product;
  if (sum_format(compute) == Format::s32) Call::needs(is_aligned(product.a, 4) && is_aligned(product.b, 4));
  const ElementType scalars{*sum_format(compute), product.c.type.is_complex};
  product.alpha = call.scalar(gemm.alpha, scalars, "alpha");
  product.beta = call.scalar(gemm.beta, scalars, "beta");
  product.math = math_of(call, compute, product, allows_tf32(call));
  return product;
}

cublasStatus_t run_gemm(const char* name, cublasHandle_t handle, const Gemm& gemm) {
  return with_handle(name, handle, [&](const Call& call) { call.launch(product_of(call, gemm)); });
}

// Approximation: each group is a launch of its own. `group` is given its index, and that of its first matrix.
cublasStatus_t run_groups(const char* name, cublasHandle_t handle, s64 count, std::initializer_list<const void*> arrays,
                          const std::function<Gemm(s64, s64)>& group) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect_at_least(count, 0, "the number of groups");
    if (count == 0) return;
    Call::needs(!call.scalars_are_on_device());
    for (const void* array : arrays) call.on_host(array, "an array of the groups' arguments");
    std::vector<Multiplication> products;
    for (s64 index = 0, first = 0; index < count; ++index) {
      products.push_back(product_of(call, group(index, first)));
      first += static_cast<s64>(products.back().batch);
    }
    for (const Multiplication& product : products) call.launch(product);
  });
}

const void* scalar_at(const void* scalars, cublasComputeType_t compute, s64 index) {
  return static_cast<const u8*>(scalars) +
         index * ElementType{sum_format(compute_type_of(compute)).value_or(Format::f32)}.bytes();
}

cublasStatus_t run_geam(const char* name, cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, s64 m,
                        s64 n, const void* alpha, const Given& a, const void* beta, const Given& b, const Given& c) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(m >= 0 && n >= 0, "sizes must not be negative");
    Combination sum{.a = matrix_of(call, "A", a, op_a, m, n),
                    .b = matrix_of(call, "B", b, op_b, m, n),
                    .c = matrix_of(call, "C", c, CUBLAS_OP_N, m, n)};
    if (m == 0 || n == 0) return;
    for (const Matrix* term : {&sum.a, &sum.b}) {
      call.expect(term->address != sum.c.address || (!term->is_transposed && term->leading == sum.c.leading),
                  "a matrix that C replaces must be laid out as C is");
    }
    sum.alpha = call.scalar(alpha, sum.c.type, "alpha");
    sum.beta = call.scalar(beta, sum.c.type, "beta");
    call.launch(sum);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_GEMM_SHAPE(Int) \
  cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, Int m, Int n, Int k

#define WARPSIM_GEMM(W, Int, Name, T, compute)                                                                      \
  cublasStatus_t cublas##Name##W(WARPSIM_GEMM_SHAPE(Int), const T* alpha, const T* a, Int lda, const T* b, Int ldb, \
                                 const T* beta, T* c, Int ldc) {                                                    \
    return run_gemm(__func__, handle, {op_a, op_b, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, compute});   \
  }

#define WARPSIM_GEMM_BATCHED(W, Int, Name, T, compute)                                                          \
  cublasStatus_t cublas##Name##Batched##W(WARPSIM_GEMM_SHAPE(Int), const T* alpha, const T* const* a, Int lda,  \
                                          const T* const* b, Int ldb, const T* beta, T* const* c, Int ldc,      \
                                          Int batch) {                                                          \
    return run_gemm(__func__, handle,                                                                           \
                    {op_a, op_b, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, compute, batch});          \
  }                                                                                                             \
  cublasStatus_t cublas##Name##StridedBatched##W(WARPSIM_GEMM_SHAPE(Int), const T* alpha, const T* a, Int lda,  \
                                                 long long stride_a, const T* b, Int ldb, long long stride_b,   \
                                                 const T* beta, T* c, Int ldc, long long stride_c, Int batch) { \
    return run_gemm(__func__, handle,                                                                           \
                    {op_a,                                                                                      \
                     op_b,                                                                                      \
                     m,                                                                                         \
                     n,                                                                                         \
                     k,                                                                                         \
                     alpha,                                                                                     \
                     {a, lda, stride_a},                                                                        \
                     {b, ldb, stride_b},                                                                        \
                     beta,                                                                                      \
                     {c, ldc, stride_c},                                                                        \
                     compute,                                                                                   \
                     batch});                                                                                   \
  }

// Single precision, with matrices of any type.
#define WARPSIM_GEMM_MIXED(W, Int, Name, T)                                                                            \
  cublasStatus_t cublas##Name##W(WARPSIM_GEMM_SHAPE(Int), const T* alpha, const void* a, cudaDataType a_type, Int lda, \
                                 const void* b, cudaDataType b_type, Int ldb, const T* beta, void* c,                  \
                                 cudaDataType c_type, Int ldc) {                                                       \
    return run_gemm(__func__, handle,                                                                                  \
                    {op_a,                                                                                             \
                     op_b,                                                                                             \
                     m,                                                                                                \
                     n,                                                                                                \
                     k,                                                                                                \
                     alpha,                                                                                            \
                     {{a, a_type}, lda},                                                                               \
                     {{b, b_type}, ldb},                                                                               \
                     beta,                                                                                             \
                     {{c, c_type}, ldc},                                                                               \
                     CUBLAS_COMPUTE_32F});                                                                             \
  }

#define WARPSIM_GEMM_EX(W, Int)                                                                                        \
  cublasStatus_t cublasGemmEx##W(WARPSIM_GEMM_SHAPE(Int), const void* alpha, const void* a, cudaDataType a_type,       \
                                 Int lda, const void* b, cudaDataType b_type, Int ldb, const void* beta, void* c,      \
                                 cudaDataType c_type, Int ldc, cublasComputeType_t compute,                            \
                                 cublasGemmAlgo_t algorithm) {                                                         \
    return run_gemm(__func__, handle,                                                                                  \
                    {op_a,                                                                                             \
                     op_b,                                                                                             \
                     m,                                                                                                \
                     n,                                                                                                \
                     k,                                                                                                \
                     alpha,                                                                                            \
                     {{a, a_type}, lda},                                                                               \
                     {{b, b_type}, ldb},                                                                               \
                     beta,                                                                                             \
                     {{c, c_type}, ldc},                                                                               \
                     compute,                                                                                          \
                     1,                                                                                                \
                     algorithm});                                                                                      \
  }                                                                                                                    \
  cublasStatus_t cublasGemmBatchedEx##W(WARPSIM_GEMM_SHAPE(Int), const void* alpha, const void* const* a,              \
                                        cudaDataType a_type, Int lda, const void* const* b, cudaDataType b_type,       \
                                        Int ldb, const void* beta, void* const* c, cudaDataType c_type, Int ldc,       \
                                        Int batch, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {          \
    return run_gemm(__func__, handle,                                                                                  \
                    {op_a,                                                                                             \
                     op_b,                                                                                             \
                     m,                                                                                                \
                     n,                                                                                                \
                     k,                                                                                                \
                     alpha,                                                                                            \
                     {{a, a_type}, lda},                                                                               \
                     {{b, b_type}, ldb},                                                                               \
                     beta,                                                                                             \
                     {{c, c_type}, ldc},                                                                               \
                     compute,                                                                                          \
                     batch,                                                                                            \
                     algorithm});                                                                                      \
  }                                                                                                                    \
  cublasStatus_t cublasGemmStridedBatchedEx##W(                                                                        \
      WARPSIM_GEMM_SHAPE(Int), const void* alpha, const void* a, cudaDataType a_type, Int lda, long long stride_a,     \
      const void* b, cudaDataType b_type, Int ldb, long long stride_b, const void* beta, void* c, cudaDataType c_type, \
      Int ldc, long long stride_c, Int batch, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {               \
    return run_gemm(__func__, handle,                                                                                  \
                    {op_a,                                                                                             \
                     op_b,                                                                                             \
                     m,                                                                                                \
                     n,                                                                                                \
                     k,                                                                                                \
                     alpha,                                                                                            \
                     {{a, a_type}, lda, stride_a},                                                                     \
                     {{b, b_type}, ldb, stride_b},                                                                     \
                     beta,                                                                                             \
                     {{c, c_type}, ldc, stride_c},                                                                     \
                     compute,                                                                                          \
                     batch,                                                                                            \
                     algorithm});                                                                                      \
  }

#define WARPSIM_GROUP_SHAPES(Int)                                                                                  \
  cublasHandle_t handle, const cublasOperation_t *op_a, const cublasOperation_t *op_b, const Int *m, const Int *n, \
      const Int *k

#define WARPSIM_GEMM_GROUPED(W, Int, Name, T, compute)                                                             \
  cublasStatus_t cublas##Name##GroupedBatched##W(WARPSIM_GROUP_SHAPES(Int), const T* alpha, const T* const* a,     \
                                                 const Int* lda, const T* const* b, const Int* ldb, const T* beta, \
                                                 T* const* c, const Int* ldc, Int groups, const Int* sizes) {      \
    return run_groups(__func__, handle, groups, {op_a, op_b, m, n, k, alpha, lda, ldb, beta, ldc, sizes},          \
                      [&](s64 i, s64 first) -> Gemm {                                                              \
                        return {op_a[i],                                                                           \
                                op_b[i],                                                                           \
                                m[i],                                                                              \
                                n[i],                                                                              \
                                k[i],                                                                              \
                                alpha + i,                                                                         \
                                {a + first, lda[i]},                                                               \
                                {b + first, ldb[i]},                                                               \
                                beta + i,                                                                          \
                                {c + first, ldc[i]},                                                               \
                                compute,                                                                           \
                                sizes[i]};                                                                         \
                      });                                                                                          \
  }

#define WARPSIM_GEMM_GROUPED_EX(W, Int)                                                                        \
  cublasStatus_t cublasGemmGroupedBatchedEx##W(                                                                \
      WARPSIM_GROUP_SHAPES(Int), const void* alpha, const void* const* a, cudaDataType a_type, const Int* lda, \
      const void* const* b, cudaDataType b_type, const Int* ldb, const void* beta, void* const* c,             \
      cudaDataType c_type, const Int* ldc, Int groups, const Int* sizes, cublasComputeType_t compute) {        \
    return run_groups(__func__, handle, groups, {op_a, op_b, m, n, k, alpha, lda, ldb, beta, ldc, sizes},      \
                      [&](s64 i, s64 first) -> Gemm {                                                          \
                        return {op_a[i],                                                                       \
                                op_b[i],                                                                       \
                                m[i],                                                                          \
                                n[i],                                                                          \
                                k[i],                                                                          \
                                scalar_at(alpha, compute, i),                                                  \
                                {{a + first, a_type}, lda[i]},                                                 \
                                {{b + first, b_type}, ldb[i]},                                                 \
                                scalar_at(beta, compute, i),                                                   \
                                {{c + first, c_type}, ldc[i]},                                                 \
                                compute,                                                                       \
                                sizes[i]};                                                                     \
                      });                                                                                      \
  }

#define WARPSIM_GEAM(W, Int, Name, T)                                                                                 \
  cublasStatus_t cublas##Name##W(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, Int m, Int n, \
                                 const T* alpha, const T* a, Int lda, const T* beta, const T* b, Int ldb, T* c,       \
                                 Int ldc) {                                                                           \
    return run_geam(__func__, handle, op_a, op_b, m, n, alpha, {a, lda}, beta, {b, ldb}, {c, ldc});                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The "3m" forms may use three real products for four, and need not.
extern "C" {
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Hgemm, __half, CUBLAS_COMPUTE_16F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Sgemm_v2, float, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Dgemm_v2, double, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Cgemm_v2, cuComplex, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Cgemm3m, cuComplex, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Zgemm_v2, cuDoubleComplex, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM, Zgemm3m, cuDoubleComplex, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Hgemm, __half, CUBLAS_COMPUTE_16F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Sgemm, float, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Dgemm, double, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Cgemm, cuComplex, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Cgemm3m, cuComplex, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_BATCHED, Zgemm, cuDoubleComplex, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_MIXED, SgemmEx, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_MIXED, CgemmEx, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_MIXED, Cgemm3mEx, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_EX)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_GROUPED, Sgemm, float, CUBLAS_COMPUTE_32F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_GROUPED, Dgemm, double, CUBLAS_COMPUTE_64F)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMM_GROUPED_EX)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEAM, Sgeam, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEAM, Dgeam, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEAM, Cgeam, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEAM, Zgeam, cuDoubleComplex)
}
