#pragma once

#include "frontend/cuda/cublas/values/operands.h"

namespace warpsim::cublas {

// Replaces a square matrix with L and U, where P A = L U. Rows are exchanged only if there are `pivots`, which then
// get the row, from 1, that each one was exchanged with. Returns the place of U's first zero pivot, from 1, or 0.
s32 factorise(const View& a, const View& pivots);

}  // namespace warpsim::cublas
