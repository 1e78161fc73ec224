// Level 1, apart from the many signatures that lead to it.
#pragma once

#include "frontend/cuda/cublas/types.h"

namespace warpsim::cublas {

// What every call has. Only the Ex forms name a type to compute in.
struct Level1 {
  const char* name;
  cublasHandle_t handle;
  s64 length = 1;
  std::optional<cudaDataType> execution;

  cublasStatus_t scal(Typed alpha, const Given& x) const;
  cublasStatus_t axpy(Typed alpha, const Given& x, const Given& y) const;
  cublasStatus_t copy(const Given& x, const Given& y) const;
  cublasStatus_t swap(const Given& x, const Given& y) const;
  cublasStatus_t rot(const Given& x, const Given& y, const void* cosine, Typed sine) const;
  cublasStatus_t rotm(const Given& x, const Given& y, Typed parameters) const;

  // In the host's pointer mode, these wait for the stream.
  cublasStatus_t dot(const Given& x, const Given& y, Typed result, bool conjugates) const;
  cublasStatus_t nrm2(const Given& x, Typed result) const;
  cublasStatus_t asum(const Given& x, Typed result) const;
  cublasStatus_t extreme(const Given& x, void* result, u32 result_bytes, bool largest) const;

  // In the host's pointer mode, these do not use the GPU.
  cublasStatus_t rotg(Typed a, void* b, void* cosine, Typed sine) const;
  cublasStatus_t rotmg(Typed d1, Typed d2, Typed x1, Typed y1, Typed parameters) const;
};

}  // namespace warpsim::cublas
