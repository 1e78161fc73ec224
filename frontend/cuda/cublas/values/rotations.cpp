#include "frontend/cuda/cublas/values/rotations.h"

#include <cmath>

namespace warpsim::cublas {
namespace {

// The values of the flag.
constexpr double kIdentity = -2;
constexpr double kFull = -1;
constexpr double kUnitDiagonal = 0;
constexpr double kUnitCorners = 1;  // 1 above the diagonal, and -1 below it

// Keeps a weight between 2^-24 and 2^24, and returns what its row must be multiplied by to make up for that.
double rescale(double& weight) {
  constexpr double kStep = 4096;
  double factor = 1;
  while (weight != 0 && std::abs(weight) <= 1 / (kStep * kStep)) weight *= kStep * kStep, factor /= kStep;
  while (std::isfinite(weight) && std::abs(weight) >= kStep * kStep) weight /= kStep * kStep, factor *= kStep;
  return factor;
}

}  // namespace

Rotation find_rotation(Number a, Number b, bool is_complex) {
  const double length = std::hypot(std::abs(a), std::abs(b));
  if (is_complex) {
    if (a == 0.0) return {b, b, 0, 1};
    const Number direction = a / std::abs(a);
    return {direction * length, b, std::abs(a) / length, direction * std::conj(b) / length};
  }
  if (length == 0) return {};
  const bool a_is_larger = std::abs(a) > std::abs(b);
  const double r = std::copysign(length, (a_is_larger ? a : b).real()), cosine = a.real() / r, sine = b.real() / r;
  return {r, a_is_larger ? sine : cosine != 0 ? 1 / cosine : 1, cosine, sine};
}

PlaneMap map_of(const RotationParameters& parameters) {
  const auto& [flag, h11, h21, h12, h22] = parameters;
  if (flag == kIdentity) return {1, 0, 0, 1};
  if (flag == kUnitDiagonal) return {1, h12, h21, 1};
  return flag < 0 ? PlaneMap{h11, h12, h21, h22} : PlaneMap{h11, 1, -1, h22};
}

void find_modified_rotation(double& d1, double& d2, double& x1, double y1, RotationParameters& parameters) {
  auto& [flag, h11, h21, h12, h22] = parameters;
  const double p1 = d1 * x1, p2 = d2 * y1;
  const bool first_is_larger = std::abs(p1 * x1) > std::abs(p2 * y1);
  if (d1 >= 0 && p2 == 0) {
    flag = kIdentity;
    return;
  }
  if (d1 < 0 || (!first_is_larger && d2 < 0)) {
    d1 = d2 = x1 = 0;
    parameters = {kFull};
    return;
  }

  double growth = 0;
  if (first_is_larger) {
    flag = kUnitDiagonal, h21 = -y1 / x1, h12 = p2 / p1;
    growth = 1 - h12 * h21;
  } else {
    flag = kUnitCorners, h11 = p1 / p2, h22 = x1 / y1;
    growth = 1 + h11 * h22;
    std::swap(d1, d2);
    x1 = y1;
  }
  d1 /= growth, d2 /= growth, x1 *= growth;

  const double upper = rescale(d1), lower = rescale(d2);
  if (upper == 1 && lower == 1) return;
  const PlaneMap h = map_of(parameters);
  parameters = {kFull, upper * h[0].real(), lower * h[2].real(), upper * h[1].real(), lower * h[3].real()};
  x1 *= upper;
}

}  // namespace warpsim::cublas
