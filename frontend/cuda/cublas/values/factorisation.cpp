#include "frontend/cuda/cublas/values/factorisation.h"

#include <vector>

#include "frontend/cuda/cublas/values/vectors.h"

namespace warpsim::cublas {

s32 factorise(const View& a, const View& pivots) {
  const u64 n = a.matrix().rows;
  const ElementType type = a.matrix().type;
  std::vector<Number> values(n * n);
  for (u64 i = 0; i < values.size(); ++i) values[i] = decode(type, a.at(i % n, i / n));
  const auto at = [&](u64 row, u64 column) -> Number& { return values[row + column * n]; };

  s32 first_zero = 0;
  for (u64 step = 0; step < n; ++step) {
    if (pivots) {
      u64 pivot = step;
      for (u64 i = step + 1; i < n; ++i) pivot = magnitude_of(at(i, step)) > magnitude_of(at(pivot, step)) ? i : pivot;
      for (u64 j = 0; j < n; ++j) std::swap(at(step, j), at(pivot, j));
      encode({Format::s32}, static_cast<double>(pivot + 1), pivots.at(step, 0));
    }
    if (at(step, step) == 0.0) {
      first_zero = first_zero != 0 ? first_zero : static_cast<s32>(step + 1);
      continue;
    }
    for (u64 i = step + 1; i < n; ++i) at(i, step) /= at(step, step);
    for (u64 j = step + 1; j < n; ++j) {
      for (u64 i = step + 1; i < n; ++i) at(i, j) -= at(i, step) * at(step, j);
    }
  }
  for (u64 i = 0; i < values.size(); ++i) encode(type, values[i], a.at(i % n, i / n));
  return first_zero;
}

}  // namespace warpsim::cublas
