// Level 2: GEMV, which is a product with one column, and GER, which is one of depth 1.
#include "frontend/cuda/cublas/types.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

cublasStatus_t run_gemv(const char* name, cublasHandle_t handle, cublasOperation_t operation, s64 m, s64 n, Typed alpha,
                        const Given& a, const Given& x, const void* beta, const Given& y, s64 batch = 1) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(std::min({m, n, batch}) >= 0, "sizes and counts must not be negative");
    if (m == 0 || n == 0 || batch == 0) return;
    call.expect(y.step != 0, "incy must not be 0");
    if (operation != CUBLAS_OP_N) std::swap(m, n);
    Multiplication product{.batch = static_cast<u64>(batch),
                           .a = matrix_of(call, "A", a, operation, m, n),
                           .b = vector_of("x", x, n),
                           .c = vector_of("y", y, m)};
    product.d = product.c;
    product.alpha = call.scalar(alpha.pointer, type_of(alpha.type), "alpha");
    product.beta = call.scalar(beta, type_of(alpha.type), "beta");
    product.math = math_of(call, CUBLAS_COMPUTE_32F, product);
    call.launch(product);
  });
}

cublasStatus_t run_ger(const char* name, cublasHandle_t handle, s64 m, s64 n, const void* alpha, const Given& x,
                       const Given& y, const Given& a, bool conjugates) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(m >= 0 && n >= 0, "sizes must not be negative");
    Multiplication product{.a = vector_of("x", x, m),
                           .b = vector_of("y", y, n).transposed(),
                           .c = matrix_of(call, "A", a, CUBLAS_OP_N, m, n)};
    if (m == 0 || n == 0) return;
    product.b.is_conjugated = conjugates;
    product.d = product.c;
    product.alpha = call.scalar(alpha, product.c.type, "alpha");
    product.math = math_of(call, CUBLAS_COMPUTE_32F, product);
    call.launch(product);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_GEMV(W, Int, Name, T)                                                                              \
  cublasStatus_t cublas##Name##W(cublasHandle_t handle, cublasOperation_t operation, Int m, Int n, const T* alpha, \
                                 const T* a, Int lda, const T* x, Int incx, const T* beta, T* y, Int incy) {       \
    return run_gemv(__func__, handle, operation, m, n, alpha, {a, lda}, {x, incx}, beta, {y, incy});               \
  }

#define WARPSIM_GEMV_BATCHED(W, Int, Name, In, Scale, Out)                                                             \
  cublasStatus_t cublas##Name##Batched##W(cublasHandle_t handle, cublasOperation_t operation, Int m, Int n,            \
                                          const Scale* alpha, const In* const* a, Int lda, const In* const* x,         \
                                          Int incx, const Scale* beta, Out* const* y, Int incy, Int batch) {           \
    return run_gemv(__func__, handle, operation, m, n, alpha, {a, lda}, {x, incx}, beta, {y, incy}, batch);            \
  }                                                                                                                    \
  cublasStatus_t cublas##Name##StridedBatched##W(cublasHandle_t handle, cublasOperation_t operation, Int m, Int n,     \
                                                 const Scale* alpha, const In* a, Int lda, long long stride_a,         \
                                                 const In* x, Int incx, long long stride_x, const Scale* beta, Out* y, \
                                                 Int incy, long long stride_y, Int batch) {                            \
    return run_gemv(__func__, handle, operation, m, n, alpha, {a, lda, stride_a}, {x, incx, stride_x}, beta,           \
                    {y, incy, stride_y}, batch);                                                                       \
  }

#define WARPSIM_GER(W, Int, Name, T, conjugates)                                                            \
  cublasStatus_t cublas##Name##W(cublasHandle_t handle, Int m, Int n, const T* alpha, const T* x, Int incx, \
                                 const T* y, Int incy, T* a, Int lda) {                                     \
    return run_ger(__func__, handle, m, n, alpha, {x, incx}, {y, incy}, {a, lda}, conjugates);              \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV, Sgemv_v2, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV, Dgemv_v2, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV, Cgemv_v2, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV, Zgemv_v2, cuDoubleComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, Sgemv, float, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, Dgemv, double, double, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, Cgemv, cuComplex, cuComplex, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, Zgemv, cuDoubleComplex, cuDoubleComplex, cuDoubleComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, HSHgemv, __half, float, __half)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, HSSgemv, __half, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, TSTgemv, __nv_bfloat16, float, __nv_bfloat16)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GEMV_BATCHED, TSSgemv, __nv_bfloat16, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Sger_v2, float, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Dger_v2, double, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Cgeru_v2, cuComplex, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Cgerc_v2, cuComplex, true)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Zgeru_v2, cuDoubleComplex, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_GER, Zgerc_v2, cuDoubleComplex, true)
}
