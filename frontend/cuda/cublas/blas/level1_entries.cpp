// The signatures of level 1. In each macro, T is the vectors' type and R is its real part's.
#include "frontend/cuda/cublas/blas/level1.h"

using namespace warpsim::cublas;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_LEVEL_1(W, Int, Letter, letter, Reduced, T, R)                                                   \
  cublasStatus_t cublas##Letter##axpy_v2##W(cublasHandle_t h, Int n, const T* alpha, const T* x, Int incx, T* y, \
                                            Int incy) {                                                          \
    return Level1{__func__, h, n}.axpy(alpha, {x, incx}, {y, incy});                                             \
  }                                                                                                              \
  cublasStatus_t cublas##Letter##copy_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, T* y, Int incy) {     \
    return Level1{__func__, h, n}.copy({x, incx}, {y, incy});                                                    \
  }                                                                                                              \
  cublasStatus_t cublas##Letter##swap_v2##W(cublasHandle_t h, Int n, T* x, Int incx, T* y, Int incy) {           \
    return Level1{__func__, h, n}.swap({x, incx}, {y, incy});                                                    \
  }                                                                                                              \
  cublasStatus_t cublas##Reduced##nrm2_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, R* result) {         \
    return Level1{__func__, h, n}.nrm2({x, incx}, result);                                                       \
  }                                                                                                              \
  cublasStatus_t cublas##Reduced##asum_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, R* result) {         \
    return Level1{__func__, h, n}.asum({x, incx}, result);                                                       \
  }                                                                                                              \
  cublasStatus_t cublasI##letter##amax_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, Int* result) {       \
    return Level1{__func__, h, n}.extreme({x, incx}, result, sizeof *result, true);                              \
  }                                                                                                              \
  cublasStatus_t cublasI##letter##amin_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, Int* result) {       \
    return Level1{__func__, h, n}.extreme({x, incx}, result, sizeof *result, false);                             \
  }

// Complex vectors may have real factors.
#define WARPSIM_WITH_FACTOR(W, Int, Letters, T, R, Factor)                                                       \
  cublasStatus_t cublas##Letters##scal_v2##W(cublasHandle_t h, Int n, const Factor* alpha, T* x, Int incx) {     \
    return Level1{__func__, h, n}.scal(alpha, {x, incx});                                                        \
  }                                                                                                              \
  cublasStatus_t cublas##Letters##rot_v2##W(cublasHandle_t h, Int n, T* x, Int incx, T* y, Int incy, const R* c, \
                                            const Factor* s) {                                                   \
    return Level1{__func__, h, n}.rot({x, incx}, {y, incy}, c, s);                                               \
  }

#define WARPSIM_DOT(W, Int, Name, T, conjugates)                                                           \
  cublasStatus_t cublas##Name##_v2##W(cublasHandle_t h, Int n, const T* x, Int incx, const T* y, Int incy, \
                                      T* result) {                                                         \
    return Level1{__func__, h, n}.dot({x, incx}, {y, incy}, result, conjugates);                           \
  }

#define WARPSIM_ROTM(W, Int, Letter, T)                                                                                \
  cublasStatus_t cublas##Letter##rotm_v2##W(cublasHandle_t h, Int n, T* x, Int incx, T* y, Int incy, const T* param) { \
    return Level1{__func__, h, n}.rotm({x, incx}, {y, incy}, param);                                                   \
  }

#define WARPSIM_ROTG(Letter, T, R)                                                   \
  cublasStatus_t cublas##Letter##rotg_v2(cublasHandle_t h, T* a, T* b, R* c, T* s) { \
    return Level1{__func__, h}.rotg(a, b, c, s);                                     \
  }

#define WARPSIM_ROTMG(Letter, T)                                                                          \
  cublasStatus_t cublas##Letter##rotmg_v2(cublasHandle_t h, T* d1, T* d2, T* x1, const T* y1, T* param) { \
    return Level1{__func__, h}.rotmg(d1, d2, x1, y1, param);                                              \
  }

// A vector of an Ex form, as parameters and then as an argument.
#define WARPSIM_TAKE(Void, x, Int) Void *x, cudaDataType x##_type, Int x##_step
#define WARPSIM_PASS(x) \
  Given { {x, x##_type}, x##_step }

#define WARPSIM_DOT_EX(W, Int, Name, conjugates)                                                                \
  cublasStatus_t cublas##Name##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int),                     \
                                 WARPSIM_TAKE(const void, y, Int), void* result, cudaDataType type,             \
                                 cudaDataType execution) {                                                      \
    return Level1{__func__, h, n, execution}.dot(WARPSIM_PASS(x), WARPSIM_PASS(y), {result, type}, conjugates); \
  }

#define WARPSIM_LEVEL_1_EX(W, Int)                                                                                  \
  cublasStatus_t cublasScalEx##W(cublasHandle_t h, Int n, const void* alpha, cudaDataType type,                     \
                                 WARPSIM_TAKE(void, x, Int), cudaDataType execution) {                              \
    return Level1{__func__, h, n, execution}.scal({alpha, type}, WARPSIM_PASS(x));                                  \
  }                                                                                                                 \
  cublasStatus_t cublasAxpyEx##W(cublasHandle_t h, Int n, const void* alpha, cudaDataType type,                     \
                                 WARPSIM_TAKE(const void, x, Int), WARPSIM_TAKE(void, y, Int),                      \
                                 cudaDataType execution) {                                                          \
    return Level1{__func__, h, n, execution}.axpy({alpha, type}, WARPSIM_PASS(x), WARPSIM_PASS(y));                 \
  }                                                                                                                 \
  cublasStatus_t cublasCopyEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int),                         \
                                 WARPSIM_TAKE(void, y, Int)) {                                                      \
    return Level1{__func__, h, n}.copy(WARPSIM_PASS(x), WARPSIM_PASS(y));                                           \
  }                                                                                                                 \
  cublasStatus_t cublasSwapEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(void, x, Int), WARPSIM_TAKE(void, y, Int)) { \
    return Level1{__func__, h, n}.swap(WARPSIM_PASS(x), WARPSIM_PASS(y));                                           \
  }                                                                                                                 \
  cublasStatus_t cublasRotEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(void, x, Int), WARPSIM_TAKE(void, y, Int),    \
                                const void* c, const void* s, cudaDataType type, cudaDataType execution) {          \
    return Level1{__func__, h, n, execution}.rot(WARPSIM_PASS(x), WARPSIM_PASS(y), c, {s, type});                   \
  }                                                                                                                 \
  cublasStatus_t cublasRotmEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(void, x, Int), WARPSIM_TAKE(void, y, Int),   \
                                 const void* param, cudaDataType type, cudaDataType execution) {                    \
    return Level1{__func__, h, n, execution}.rotm(WARPSIM_PASS(x), WARPSIM_PASS(y), {param, type});                 \
  }                                                                                                                 \
  cublasStatus_t cublasNrm2Ex##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int), void* result,           \
                                 cudaDataType type, cudaDataType execution) {                                       \
    return Level1{__func__, h, n, execution}.nrm2(WARPSIM_PASS(x), {result, type});                                 \
  }                                                                                                                 \
  cublasStatus_t cublasAsumEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int), void* result,           \
                                 cudaDataType type, cudaDataType execution) {                                       \
    return Level1{__func__, h, n, execution}.asum(WARPSIM_PASS(x), {result, type});                                 \
  }                                                                                                                 \
  cublasStatus_t cublasIamaxEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int), Int* result) {         \
    return Level1{__func__, h, n}.extreme(WARPSIM_PASS(x), result, sizeof *result, true);                           \
  }                                                                                                                 \
  cublasStatus_t cublasIaminEx##W(cublasHandle_t h, Int n, WARPSIM_TAKE(const void, x, Int), Int* result) {         \
    return Level1{__func__, h, n}.extreme(WARPSIM_PASS(x), result, sizeof *result, false);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_LEVEL_1, S, s, S, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_LEVEL_1, D, d, D, double, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_LEVEL_1, C, c, Sc, cuComplex, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_LEVEL_1, Z, z, Dz, cuDoubleComplex, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, S, float, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, D, double, double, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, C, cuComplex, float, cuComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, Cs, cuComplex, float, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, Z, cuDoubleComplex, double, cuDoubleComplex)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_WITH_FACTOR, Zd, cuDoubleComplex, double, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Sdot, float, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Ddot, double, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Cdotu, cuComplex, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Cdotc, cuComplex, true)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Zdotu, cuDoubleComplex, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT, Zdotc, cuDoubleComplex, true)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT_EX, DotEx, false)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_DOT_EX, DotcEx, true)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_ROTM, S, float)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_ROTM, D, double)
WARPSIM_IN_BOTH_WIDTHS(WARPSIM_LEVEL_1_EX)
WARPSIM_ROTG(S, float, float)
WARPSIM_ROTG(D, double, double)
WARPSIM_ROTG(C, cuComplex, float)
WARPSIM_ROTG(Z, cuDoubleComplex, double)
WARPSIM_ROTMG(S, float)
WARPSIM_ROTMG(D, double)

cublasStatus_t cublasRotgEx(cublasHandle_t h, void* a, void* b, cudaDataType ab_type, void* c, void* s,
                            cudaDataType cs_type, cudaDataType execution) {
  return Level1{__func__, h, 1, execution}.rotg({a, ab_type}, b, c, {s, cs_type});
}

cublasStatus_t cublasRotmgEx(cublasHandle_t h, void* d1, cudaDataType d1_type, void* d2, cudaDataType d2_type, void* x1,
                             cudaDataType x1_type, const void* y1, cudaDataType y1_type, void* param,
                             cudaDataType param_type, cudaDataType execution) {
  return Level1{__func__, h, 1, execution}.rotmg({d1, d1_type}, {d2, d2_type}, {x1, x1_type}, {y1, y1_type},
                                                 {param, param_type});
}
}
