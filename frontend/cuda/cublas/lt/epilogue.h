#pragma once

#include "frontend/cuda/cublas/lt/descriptors.h"

namespace warpsim::cublas {

// The bias, the activation and the auxiliary matrix that the descriptor's cublasLtEpilogue_t asks for.
Epilogue describe_epilogue(const Call& call, const MatmulDescriptor& matmul, const Multiplication& product);

}  // namespace warpsim::cublas
