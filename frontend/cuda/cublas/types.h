// From cuBLAS's names for types and operations to ours.
#pragma once

#include "frontend/cuda/cublas/call.h"

namespace warpsim::cublas {

// Empty for a type that no call computes with.
std::optional<ElementType> find_type(cudaDataType type);
// The same, as a reason for CUBLAS_STATUS_NOT_SUPPORTED.
ElementType type_of(cudaDataType type);

// Of what a typed entry point's argument points at.
constexpr cudaDataType data_type(const float* /*unused*/) { return CUDA_R_32F; }
constexpr cudaDataType data_type(const double* /*unused*/) { return CUDA_R_64F; }
constexpr cudaDataType data_type(const cuComplex* /*unused*/) { return CUDA_C_32F; }
constexpr cudaDataType data_type(const cuDoubleComplex* /*unused*/) { return CUDA_C_64F; }
constexpr cudaDataType data_type(const __half* /*unused*/) { return CUDA_R_16F; }
constexpr cudaDataType data_type(const __nv_bfloat16* /*unused*/) { return CUDA_R_16BF; }

// A pointer argument, with the type of its elements.
struct Typed {
  const void* pointer = nullptr;
  cudaDataType type = CUDA_R_32F;
  bool is_pointer_array = false;

  Typed() = default;
  Typed(const void* pointer, cudaDataType type) : pointer(pointer), type(type) {}
  Typed(const void* const* pointers, cudaDataType type) : pointer(pointers), type(type), is_pointer_array(true) {}
  template <class T>
  Typed(const T* elements) : Typed(static_cast<const void*>(elements), data_type(elements)) {}
  template <class T>
  Typed(T* const* pointers)
      : Typed(reinterpret_cast<const void* const*>(pointers), data_type(static_cast<T*>(nullptr))) {}
};

// A matrix or a vector, as BLAS's arguments give it.
struct Given {
  Typed data;
  s64 step = 1;  // the leading dimension, or the increment
  s64 batch_stride = 0;
};

// op(X), which has that many rows and columns. Checks the operation and the leading dimension.
Matrix matrix_of(const Call& call, const char* name, const Given& given, cublasOperation_t operation, s64 rows,
                 s64 columns);
Matrix vector_of(const char* name, const Given& given, s64 length);
// Whether each of its columns starts at a multiple of that many bytes, as far as the call can tell.
bool is_aligned(const Matrix& matrix, u32 bytes);

// Whether floats may be rounded for the tensor cores.
bool is_fast(cublasComputeType_t compute);
// What a compute type sums in, and so the type of alpha and beta. Empty for one that does not exist.
std::optional<Format> sum_format(cublasComputeType_t compute);

// Whether inputs of that type can be summed so, and stored as `output`.
bool can_multiply(cublasComputeType_t compute, ElementType input, ElementType output);

// `allows_tf32` is for what permits it besides the compute type.
ProductMath math_of(const Call& call, cublasComputeType_t compute, const Multiplication& product,
                    bool allows_tf32 = false);

}  // namespace warpsim::cublas
