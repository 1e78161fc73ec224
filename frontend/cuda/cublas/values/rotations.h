// Givens rotations, plain and modified, as BLAS defines them.
#pragma once

#include "frontend/cuda/cublas/values/vectors.h"

namespace warpsim::cublas {

// The rotation that takes (a, b) to (r, 0). For real numbers, `z` is the one number that BLAS stores it as.
struct Rotation {
  Number r;
  Number z;
  double cosine = 1;
  Number sine;
};
Rotation find_rotation(Number a, Number b, bool is_complex);

// A flag, which tells what entries are implied, and then the matrix by columns.
using RotationParameters = std::array<double, 5>;
PlaneMap map_of(const RotationParameters& parameters);

// The matrix that zeroes y1, where the vector is (sqrt(d1) x1, sqrt(d2) y1). Implied entries are left as they were.
void find_modified_rotation(double& d1, double& d2, double& x1, double y1, RotationParameters& parameters);

}  // namespace warpsim::cublas
