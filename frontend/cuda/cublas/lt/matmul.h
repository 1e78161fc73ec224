// From cuBLASLt's descriptors to a product.
#pragma once

#include "frontend/cuda/cublas/lt/descriptors.h"

namespace warpsim::cublas {

struct MatmulTypes {
  cublasComputeType_t compute;
  ElementType scale, a, b, c, d;

  bool are_supported(const Config& config) const;
};

// A matrix of a call. Questions about algorithms give no pointer.
struct LaidOut {
  cublasLtMatrixLayout_t layout = nullptr;
  const void* pointer = nullptr;
};

// All but alpha and beta. Fails with the status that cuBLASLt gives for what it cannot do.
Multiplication describe_matmul(const Call& call, const MatmulDescriptor& matmul, LaidOut a, LaidOut b, LaidOut c,
                               LaidOut d);

}  // namespace warpsim::cublas
