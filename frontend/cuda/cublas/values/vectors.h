// The values of level 1, and of sums of matrices. All are computed in doubles, in order, on one thread.
#pragma once

#include <array>

#include "frontend/cuda/cublas/values/operands.h"

namespace warpsim::cublas {

// x = alpha x
void scale(Number alpha, const View& x);
// y += alpha x
void add_multiple(Number alpha, const View& x, const View& y);
// These two move bits.
void copy(const View& x, const View& y);
void exchange(const View& x, const View& y);

// (x, y) = (h[0] x + h[1] y, h[2] x + h[3] y)
using PlaneMap = std::array<Number, 4>;
void map_pairs(const PlaneMap& h, const View& x, const View& y);

Number dot(const View& x, const View& y);
double norm(const View& x);
// As BLAS measures a complex number.
inline double magnitude_of(Number x) { return std::abs(x.real()) + std::abs(x.imag()); }
double sum_of_magnitudes(const View& x);
// Counted from 1; the first, if there are several. NaNs are passed over.
u64 place_of_extreme(const View& x, bool largest);

// C = alpha A + beta B. A matrix whose factor is 0 is not read.
struct Combination {
  u64 batch = 1;
  Scalar alpha;
  Matrix a;
  Scalar beta;
  Matrix b;
  Matrix c;
};
void combine(const Combination& sum, const Memory& memory);

}  // namespace warpsim::cublas
