// cuBLASXt's GEMM, on one GPU. Its matrices may lie anywhere, so it copies them in and out a block at a time.
// Its handle is one of cuBLAS's here. cublasXt.h is not included, since it cannot be compiled with legacy.cpp's header.
#include "frontend/cuda/cublas/types.h"
#include "frontend/cuda/transfers.h"

using namespace warpsim;
using namespace warpsim::cublas;

namespace {

// Room on the device for one block of a matrix.
class Stage {
 public:
  Stage(cuda::Context& context, const Matrix& whole, u64 side) : context_(context), whole_(whole), side_(side) {
    const u64 bytes = std::max<u64>(std::min(whole.rows, side) * std::min(whole.columns, side), 1) * whole.type.bytes();
    address_ = allocations_.allocate(bytes, {cuda::Allocation::Kind::internal, &context.current()});
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { allocations_.free_later(address_); }

  // The block that starts there, as it lies on the stage.
  Matrix block(u64 row, u64 column) const {
    Matrix part = whole_;
    part.address = address_;
    part.rows = std::min(whole_.rows - row, side_);
    part.columns = std::min(whole_.columns - column, side_);
    part.leading = static_cast<s64>(part.stored_rows());
    return part;
  }

  Matrix copy(u64 row, u64 column, bool to_stage) const {
    const Matrix part = block(row, column);
    if (whole_.is_transposed) std::swap(row, column);
    const u64 element = whole_.type.bytes(), pitch = whole_.leading * element, run = part.stored_rows() * element;
    Copy transfer{
        {address_, run}, {whole_.address + row * element + column * pitch, pitch}, {run, part.stored_columns()}};
    if (!to_stage) std::swap(transfer.to, transfer.from);
    cuda::run_copy(context_, cuda::copy_operation(context_, transfer, cudaMemcpyDefault), {});
    return part;
  }

 private:
  cuda::Context& context_;
  cuda::Allocations& allocations_ = context_.state().allocations;
  const Matrix& whole_;
  u64 side_;
  u64 address_ = 0;
};

// Approximation: copies and products take turns, where cuBLASXt overlaps them.
cublasStatus_t run_xt_gemm(const char* name, cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                           s64 m, s64 n, s64 k, const void* alpha, const Given& given_a, const Given& given_b,
                           const void* beta, const Given& given_c) {
  return with_handle(name, handle, [&](const Call& call) {
    call.expect(std::min({m, n, k}) >= 0, "sizes must not be negative");
    const Matrix a = matrix_of(call, "A", given_a, op_a, m, k), b = matrix_of(call, "B", given_b, op_b, k, n);
    const Matrix c = matrix_of(call, "C", given_c, CUBLAS_OP_N, m, n);
    const Scalar first_beta = call.host_scalar(beta, c.type, "beta");
    Multiplication product{.math = c.type.format == Format::f64 ? ProductMath::f64 : ProductMath::f32,
                           .alpha = call.host_scalar(alpha, c.type, "alpha")};
    const u64 side = call.settings.xt_block_side;
    const Stage a_stage(call.context, a, side), b_stage(call.context, b, side), c_stage(call.context, c, side);
    for (u64 column = 0; column < c.columns; column += side) {
      for (u64 row = 0; row < c.rows; row += side) {
        product.c = product.d =
            first_beta.is_known_zero() ? c_stage.block(row, column) : c_stage.copy(row, column, true);
        for (u64 depth = 0; depth == 0 || depth < a.columns; depth += side) {
          product.a = a_stage.copy(row, depth, true);
          product.b = b_stage.copy(depth, column, true);
          product.beta = depth == 0 ? first_beta : Scalar();
          call.launch(product);
        }
        c_stage.copy(row, column, false);
      }
    }
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIM_XT_GEMM(Letter, T)                                                                             \
  cublasStatus_t cublasXt##Letter##gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, \
                                        size_t m, size_t n, size_t k, const T* alpha, const T* a, size_t lda,  \
                                        const T* b, size_t ldb, const T* beta, T* c, size_t ldc) {             \
    return run_xt_gemm(__func__, handle, op_a, op_b, m, n, k, alpha, {a, static_cast<s64>(lda)},               \
                       {b, static_cast<s64>(ldb)}, beta, {c, static_cast<s64>(ldc)});                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

cublasStatus_t cublasXtCreate(cublasHandle_t* handle) { return cublasCreate_v2(handle); }
cublasStatus_t cublasXtDestroy(cublasHandle_t handle) { return cublasDestroy_v2(handle); }

cublasStatus_t cublasXtDeviceSelect(cublasHandle_t handle, int count, int* devices) {
  return with_handle(__func__, handle,
                     [&](const Call& call) { call.expect(count == 1 && at(devices) == 0, "there is only device 0"); });
}

cublasStatus_t cublasXtSetBlockDim(cublasHandle_t handle, int side) {
  return with_handle(__func__, handle, [&](const Call& call) {
    call.expect_at_least(side, 1, "the side of a block");
    call.settings.xt_block_side = side;
  });
}
cublasStatus_t cublasXtGetBlockDim(cublasHandle_t handle, int* side) {
  return with_handle(__func__, handle, [&](const Call& call) { at(side) = call.settings.xt_block_side; });
}

WARPSIM_XT_GEMM(S, float)
WARPSIM_XT_GEMM(D, double)
WARPSIM_XT_GEMM(C, cuComplex)
WARPSIM_XT_GEMM(Z, cuDoubleComplex)
}
