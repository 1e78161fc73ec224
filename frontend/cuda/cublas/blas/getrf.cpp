// LU factorisation of a batch of small matrices.
#include "frontend/cuda/cublas/types.h"
#include "frontend/cuda/cublas/values/factorisation.h"
#include "frontend/stand_ins/lu.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

cublasStatus_t run_getrf(const char* name, cublasHandle_t handle, int n, const Given& given, int* pivots, int* info,
                         int batch) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(n >= 0 && batch >= 0, "sizes and counts must not be negative");
    const Matrix a = matrix_of(call, "A", given, CUBLAS_OP_N, n, n);
    if (n == 0 || batch == 0) return;
    const Matrix rows = vector_of("the pivots", {{pivots, CUDA_R_32I}, 1, n}, n);
    const KernelPlan plan = plan_lu({a.address, a.type.bytes(), static_cast<u32>(n), static_cast<u32>(batch)});
    call.launch({&plan, 1}, [=](const Memory& memory, Workers&) {
      for (int item = 0; item < batch; ++item) {
        const s32 first_zero =
            factorise(memory.output(a, item), pivots != nullptr ? memory.output(rows, item) : View());
        if (info != nullptr) memory.write(address_of(info + item), rows.type, first_zero, "info");
      }
    });
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_GETRF(Letter, T)                                                                               \
  cublasStatus_t cublas##Letter##getrfBatched(cublasHandle_t handle, int n, T* const* a, int lda, int* pivots, \
                                              int* info, int batch) {                                          \
    return run_getrf(__func__, handle, n, {a, lda}, pivots, info, batch);                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WARPSIM_GETRF(S, float)
WARPSIM_GETRF(D, double)
WARPSIM_GETRF(C, cuComplex)
WARPSIM_GETRF(Z, cuDoubleComplex)
}
