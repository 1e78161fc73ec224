// The API of cublas.h, which has one handle for the process and takes scalars by value.
#include <cublas.h>

#include "frontend/cuda/cublas/call.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

// Null until cublasInit, or a call that does without it.
cublasHandle_t only_handle = nullptr;

cublasStatus_t noted(cublasStatus_t status) { return legacy_status() = status; }

cublasHandle_t legacy_handle() {
  cublasInit();
  return only_handle;
}

cublasOperation_t operation_named(char letter) {
  constexpr std::string_view kLetters = "NTC";
  return static_cast<cublasOperation_t>(
      std::min(kLetters.find(static_cast<char>(std::toupper(letter))), kLetters.size()));
}

template <class Result, class Function, class... Arguments>
Result result_of(Function function, Arguments... arguments) {
  Result result{};
  noted(function(legacy_handle(), arguments..., &result));
  return result;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_LEGACY(Letter, letter, Reduced, T, R)                                                                  \
  void cublas##Letter##gemm(char op_a, char op_b, int m, int n, int k, T alpha, const T* a, int lda, const T* b,       \
                            int ldb, T beta, T* c, int ldc) {                                                          \
    noted(cublas##Letter##gemm_v2(legacy_handle(), operation_named(op_a), operation_named(op_b), m, n, k, &alpha, a,   \
                                  lda, b, ldb, &beta, c, ldc));                                                        \
  }                                                                                                                    \
  void cublas##Letter##gemv(char op, int m, int n, T alpha, const T* a, int lda, const T* x, int incx, T beta, T* y,   \
                            int incy) {                                                                                \
    noted(                                                                                                             \
        cublas##Letter##gemv_v2(legacy_handle(), operation_named(op), m, n, &alpha, a, lda, x, incx, &beta, y, incy)); \
  }                                                                                                                    \
  void cublas##Letter##axpy(int n, T alpha, const T* x, int incx, T* y, int incy) {                                    \
    noted(cublas##Letter##axpy_v2(legacy_handle(), n, &alpha, x, incx, y, incy));                                      \
  }                                                                                                                    \
  void cublas##Letter##copy(int n, const T* x, int incx, T* y, int incy) {                                             \
    noted(cublas##Letter##copy_v2(legacy_handle(), n, x, incx, y, incy));                                              \
  }                                                                                                                    \
  void cublas##Letter##swap(int n, T* x, int incx, T* y, int incy) {                                                   \
    noted(cublas##Letter##swap_v2(legacy_handle(), n, x, incx, y, incy));                                              \
  }                                                                                                                    \
  R cublas##Reduced##nrm2(int n, const T* x, int incx) { return result_of<R>(cublas##Reduced##nrm2_v2, n, x, incx); }  \
  R cublas##Reduced##asum(int n, const T* x, int incx) { return result_of<R>(cublas##Reduced##asum_v2, n, x, incx); }  \
  int cublasI##letter##amax(int n, const T* x, int incx) {                                                             \
    return result_of<int>(cublasI##letter##amax_v2, n, x, incx);                                                       \
  }                                                                                                                    \
  int cublasI##letter##amin(int n, const T* x, int incx) {                                                             \
    return result_of<int>(cublasI##letter##amin_v2, n, x, incx);                                                       \
  }

#define WARPSIM_LEGACY_WITH_FACTOR(Letters, T, R, Factor)                           \
  void cublas##Letters##scal(int n, Factor alpha, T* x, int incx) {                 \
    noted(cublas##Letters##scal_v2(legacy_handle(), n, &alpha, x, incx));           \
  }                                                                                 \
  void cublas##Letters##rot(int n, T* x, int incx, T* y, int incy, R c, Factor s) { \
    noted(cublas##Letters##rot_v2(legacy_handle(), n, x, incx, y, incy, &c, &s));   \
  }

#define WARPSIM_LEGACY_PRODUCTS(Dot, Ger, T)                                                           \
  T cublas##Dot(int n, const T* x, int incx, const T* y, int incy) {                                   \
    return result_of<T>(cublas##Dot##_v2, n, x, incx, y, incy);                                        \
  }                                                                                                    \
  void cublas##Ger(int m, int n, T alpha, const T* x, int incx, const T* y, int incy, T* a, int lda) { \
    noted(cublas##Ger##_v2(legacy_handle(), m, n, &alpha, x, incx, y, incy, a, lda));                  \
  }

#define WARPSIM_LEGACY_ROTATIONS(Real, Complex, R, C)                                                                  \
  void cublas##Real##rotg(R* a, R* b, R* c, R* s) { noted(cublas##Real##rotg_v2(legacy_handle(), a, b, c, s)); }       \
  void cublas##Complex##rotg(C* a, C b, R* c, C* s) { noted(cublas##Complex##rotg_v2(legacy_handle(), a, &b, c, s)); } \
  void cublas##Real##rotm(int n, R* x, int incx, R* y, int incy, const R* param) {                                     \
    noted(cublas##Real##rotm_v2(legacy_handle(), n, x, incx, y, incy, param));                                         \
  }                                                                                                                    \
  void cublas##Real##rotmg(R* d1, R* d2, R* x1, const R* y1, R* param) {                                               \
    noted(cublas##Real##rotmg_v2(legacy_handle(), d1, d2, x1, y1, param));                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

cublasStatus_t cublasInit() {
  return without_handle(__func__, [](const Call& call) {
    call.context.current();
    if (only_handle == nullptr) handles().add(&only_handle);
  });
}

cublasStatus_t cublasShutdown() { return cublasDestroy_v2(std::exchange(only_handle, nullptr)); }
cublasStatus_t cublasGetError() { return std::exchange(legacy_status(), CUBLAS_STATUS_SUCCESS); }
cublasStatus_t cublasGetVersion(int* value) { return cublasGetVersion_v2(nullptr, value); }
cublasStatus_t cublasSetKernelStream(cudaStream_t stream) { return cublasSetStream_v2(legacy_handle(), stream); }

cublasStatus_t cublasAlloc(int count, int element_bytes, void** pointer) {
  return without_handle(__func__, [&](const Call& call) {
    call.expect(count > 0 && element_bytes > 0, "sizes must be positive");
    void*& result = at(pointer);
    const cuda::Allocation allocation{.owner = &call.context.current()};
    result = cuda::pointer_to(call.context.state().allocations.allocate(u64{1} * count * element_bytes, allocation));
  });
}

cublasStatus_t cublasFree(void* pointer) {
  return without_handle(__func__, [&](const Call& call) {
    if (pointer == nullptr) return;
    cuda::Allocations& allocations = call.context.state().allocations;
    call.expect(allocations.find(address_of(pointer)) != nullptr, "the pointer must be that of an allocation");
    allocations.free(address_of(pointer));
  });
}

WARPSIM_LEGACY(S, s, S, float, float)
WARPSIM_LEGACY(D, d, D, double, double)
WARPSIM_LEGACY(C, c, Sc, cuComplex, float)
WARPSIM_LEGACY(Z, z, Dz, cuDoubleComplex, double)
WARPSIM_LEGACY_WITH_FACTOR(S, float, float, float)
WARPSIM_LEGACY_WITH_FACTOR(D, double, double, double)
WARPSIM_LEGACY_WITH_FACTOR(C, cuComplex, float, cuComplex)
WARPSIM_LEGACY_WITH_FACTOR(Cs, cuComplex, float, float)
WARPSIM_LEGACY_WITH_FACTOR(Z, cuDoubleComplex, double, cuDoubleComplex)
WARPSIM_LEGACY_WITH_FACTOR(Zd, cuDoubleComplex, double, double)
WARPSIM_LEGACY_PRODUCTS(Sdot, Sger, float)
WARPSIM_LEGACY_PRODUCTS(Ddot, Dger, double)
WARPSIM_LEGACY_PRODUCTS(Cdotu, Cgeru, cuComplex)
WARPSIM_LEGACY_PRODUCTS(Cdotc, Cgerc, cuComplex)
WARPSIM_LEGACY_PRODUCTS(Zdotu, Zgeru, cuDoubleComplex)
WARPSIM_LEGACY_PRODUCTS(Zdotc, Zgerc, cuDoubleComplex)
WARPSIM_LEGACY_ROTATIONS(S, C, float, cuComplex)
WARPSIM_LEGACY_ROTATIONS(D, Z, double, cuDoubleComplex)
}
