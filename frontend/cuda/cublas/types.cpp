#include "frontend/cuda/cublas/types.h"

#include <fmt/core.h>

namespace warpsim::cublas {
namespace {

// Not in the headers of CUDA 12.8. Both are at least as exact as the arithmetic that they emulate.
constexpr int kCompute32fEmulated = 78;
constexpr int kCompute64fEmulated = 79;

bool is_tf32_switched_off() {
  const char* setting = std::getenv("NVIDIA_TF32_OVERRIDE");
  return setting != nullptr && std::string_view(setting) == "0";
}

}  // namespace

std::optional<ElementType> find_type(cudaDataType type) {
  switch (type) {
    case CUDA_R_64F:
    case CUDA_C_64F: return ElementType{Format::f64, type == CUDA_C_64F};
    case CUDA_R_32F:
    case CUDA_C_32F: return ElementType{Format::f32, type == CUDA_C_32F};
    case CUDA_R_16F:
    case CUDA_C_16F: return ElementType{Format::f16, type == CUDA_C_16F};
    case CUDA_R_16BF:
    case CUDA_C_16BF: return ElementType{Format::bf16, type == CUDA_C_16BF};
    case CUDA_R_8I:
    case CUDA_C_8I: return ElementType{Format::s8, type == CUDA_C_8I};
    case CUDA_R_32I: return ElementType{Format::s32};
    case CUDA_R_8F_E4M3: return ElementType{Format::e4m3};
    case CUDA_R_8F_E5M2: return ElementType{Format::e5m2};
    default: return std::nullopt;
  }
}

ElementType type_of(cudaDataType type) {
  const std::optional<ElementType> found = find_type(type);
  Call::needs(found.has_value());
  return *found;
}

Matrix matrix_of(const Call& call, const char* name, const Given& given, cublasOperation_t operation, s64 rows,
                 s64 columns) {
  call.expect(is_within(operation, CUBLAS_OP_C), "an operation must be CUBLAS_OP_N, _T or _C");
  const bool is_transposed = operation != CUBLAS_OP_N;
  if (const s64 least = std::max<s64>(is_transposed ? columns : rows, 1); given.step < least) {
    call.expect_at_least(given.step, least, fmt::format("the leading dimension of {}", name).c_str());
  }
  return {.name = name,
          .address = address_of(given.data.pointer),
          .type = type_of(given.data.type),
          .rows = static_cast<u64>(rows),
          .columns = static_cast<u64>(columns),
          .leading = given.step,
          .batch_stride = given.batch_stride,
          .is_transposed = is_transposed,
          .is_conjugated = operation == CUBLAS_OP_C,
          .is_pointer_array = given.data.is_pointer_array};
}

Matrix vector_of(const char* name, const Given& given, s64 length) {
  Matrix vector = Matrix::vector(name, address_of(given.data.pointer), type_of(given.data.type), length, given.step);
  vector.batch_stride = given.batch_stride;
  vector.is_pointer_array = given.data.is_pointer_array;
  return vector;
}

bool is_aligned(const Matrix& matrix, u32 bytes) {
  return matrix.address % (matrix.is_pointer_array ? 1 : bytes) == 0 &&
         matrix.leading * matrix.element_bytes() % bytes == 0;
}

bool is_fast(cublasComputeType_t compute) {
  return compute == CUBLAS_COMPUTE_32F_FAST_16F || compute == CUBLAS_COMPUTE_32F_FAST_16BF ||
         compute == CUBLAS_COMPUTE_32F_FAST_TF32;
}

std::optional<Format> sum_format(cublasComputeType_t compute) {
  if (is_fast(compute)) return Format::f32;
  switch (static_cast<int>(compute)) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return Format::f16;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case kCompute32fEmulated: return Format::f32;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case kCompute64fEmulated: return Format::f64;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return Format::s32;
    default: return std::nullopt;
  }
}

bool can_multiply(cublasComputeType_t compute, ElementType input, ElementType output) {
  const std::optional<Format> sums = sum_format(compute);
  if (!sums || input.is_complex != output.is_complex) return false;
  switch (input.format) {
    case Format::f64:
    case Format::f32: return sums == input.format && output == input;
    case Format::f16:
    case Format::bf16:
      if (input.is_complex) return false;
      return sums == Format::f32 ? output == input || output.format == sums : sums == input.format && output == input;
    case Format::s8: return (sums == Format::f32 || sums == Format::s32) && output.format == sums;
    default: return false;
  }
}

ProductMath math_of(const Call& call, cublasComputeType_t compute, const Multiplication& product, bool allows_tf32) {
  switch (product.a.type.format) {
    case Format::f64: return ProductMath::f64;
    case Format::f16: return ProductMath::f16;
    case Format::bf16: return ProductMath::bf16;
    case Format::e4m3:
    case Format::e5m2: return ProductMath::f8;
    case Format::s8: return ProductMath::i8;
    default: break;
  }
  const bool is_allowed = is_fast(compute) || (allows_tf32 && compute == CUBLAS_COMPUTE_32F);
  // A product with a vector gains nothing from the tensor cores, and keeps its inputs whole.
  const bool has_vector = product.d.rows == 1 || product.d.columns == 1;
  const bool uses_tf32 =
      is_allowed && !has_vector && call.context.config().compute_capability >= 80 && !is_tf32_switched_off();
  return uses_tf32 ? ProductMath::tf32 : ProductMath::f32;
}

}  // namespace warpsim::cublas
