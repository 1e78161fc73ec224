// The simulator keeps time on the SMs' clock. clocks.h has the other clocks, and converts from them.
#pragma once

#include <cmath>
#include <compare>
#include <limits>

#include "support/types.h"

namespace warpsim {

// A moment, counted in SM cycles since the GPU was switched on, or a span of them. It is a plain integer because users'
// policies and observers compute with it.
using Cycle = s64;
// Later than any moment, and small enough to be made FineCycles or to have latencies added.
constexpr Cycle kNever = std::numeric_limits<Cycle>::max() / 1024;

// A moment or span in 256ths of an SM cycle, for hardware whose steps are not whole SM cycles.
struct FineCycles {
  static constexpr int kFractionBits = 8;
  static constexpr s64 kPerCycle = s64{1} << kFractionBits;
  s64 ticks = 0;

  static constexpr FineCycles at(Cycle cycle) { return {cycle * kPerCycle}; }
  static FineCycles of(double cycles) { return {std::llround(cycles * kPerCycle)}; }
  // The whole cycles in it.
  constexpr Cycle cycle() const { return ticks >> kFractionBits; }

  constexpr FineCycles operator+(FineCycles other) const { return {ticks + other.ticks}; }
  constexpr FineCycles operator-(FineCycles other) const { return {ticks - other.ticks}; }
  constexpr FineCycles operator*(s64 times) const { return {ticks * times}; }
  auto operator<=>(const FineCycles&) const = default;
};

}  // namespace warpsim
