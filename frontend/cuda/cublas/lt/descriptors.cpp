#include "frontend/cuda/cublas/lt/descriptors.h"

#include <cstring>

namespace warpsim::cublas {

void set_field(Field field, const void* from, size_t bytes) {
  cuda::require(!field.empty() && from != nullptr && bytes == field.size());
  std::memcpy(field.data(), from, bytes);
}

void get_field(Field field, void* to, size_t bytes, size_t* written) {
  cuda::require(!field.empty() && (bytes == 0 ? written != nullptr : to != nullptr && bytes == field.size()));
  if (bytes != 0) std::memcpy(to, field.data(), bytes);
  cuda::offer(written, field.size());
}

Matrix matrix_of(const Call& call, const char* name, const void* pointer, const Layout& layout, s32 operation) {
  call.expect(is_within(layout.order, CUBLASLT_ORDER_COL32_2R_4R4), "a layout has no such order");
  call.expect(is_within(operation, CUBLAS_OP_C), "an operation must be CUBLAS_OP_N, _T or _C");
  call.expect_at_least(layout.batch, 0, "a layout's batch count");
  Call::needs(std::max(layout.rows, layout.columns) <= std::numeric_limits<s32>::max());
  const bool is_by_rows = layout.order == CUBLASLT_ORDER_ROW;
  const Matrix matrix{.name = name,
                      .address = address_of(pointer),
                      .type = type_of(static_cast<cudaDataType>(layout.type)),
                      .rows = layout.rows,
                      .columns = layout.columns,
                      .leading = layout.leading,
                      .batch_stride = layout.batch_stride,
                      .is_transposed = is_by_rows,
                      .is_conjugated = operation == CUBLAS_OP_C,
                      .is_pointer_array = layout.is_pointer_array != 0,
                      .tiling = static_cast<Tiling>(std::max(layout.order - CUBLASLT_ORDER_ROW, 0)),
                      .plane_offset = layout.plane_offset};
  call.expect(matrix.type.is_complex || matrix.plane_offset == 0, "only a complex matrix has planes");
  call.expect_at_least(layout.leading, static_cast<s64>(matrix.runs().length), "a layout's leading dimension");
  return operation == CUBLAS_OP_N ? matrix : matrix.transposed();
}

cublasStatus_t with_lt_handle(const char* name, cublasLtHandle_t handle, const Body& body) {
  return handle == nullptr ? CUBLAS_STATUS_NOT_INITIALIZED : without_handle(name, body);
}

}  // namespace warpsim::cublas
