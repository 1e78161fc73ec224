// Time on the clocks that are not the SMs'. Each has a type of its own, which adds only to itself, so the one way to
// SM cycles is through Clocks.
#pragma once

#include <cmath>
#include <compare>

#include "sim/time.h"

namespace warpsim {

template <class Unit>
struct Duration {
  constexpr Duration() = default;
  constexpr explicit Duration(double count) : count(count) {}

  constexpr Duration operator+(Duration other) const { return Duration(count + other.count); }
  constexpr Duration operator-(Duration other) const { return Duration(count - other.count); }
  constexpr Duration operator*(double times) const { return Duration(count * times); }
  constexpr Duration operator/(double parts) const { return Duration(count / parts); }
  auto operator<=>(const Duration&) const = default;

  double count = 0;
};

using Nanoseconds = Duration<struct Nanosecond>;
using L2Cycles = Duration<struct L2Cycle>;
using DramCycles = Duration<struct DramCycle>;

// Config::clocks() gives a GPU's. Approximation: all keep in step with the SMs', and none changes its rate in a launch.
class Clocks {
 public:
  constexpr Clocks(double sm_mhz, double l2_mhz, double dram_mhz)
      : sm_mhz_(sm_mhz), l2_mhz_(l2_mhz), dram_mhz_(dram_mhz) {}

  FineCycles fine(Nanoseconds time) const { return FineCycles::of(time.count * cycles_per_ns()); }
  FineCycles fine(L2Cycles time) const { return FineCycles::of(time.count * sm_mhz_ / l2_mhz_); }
  FineCycles fine(DramCycles time) const { return FineCycles::of(time.count * sm_mhz_ / dram_mhz_); }
  Cycle whole_cycles(Nanoseconds time) const { return fine(time).cycle(); }
  Cycle nearest_cycle(Nanoseconds time) const { return std::llround(time.count * cycles_per_ns()); }

  Nanoseconds nanoseconds(Cycle cycles) const { return Nanoseconds(static_cast<double>(cycles) / cycles_per_ns()); }
  double seconds(Cycle cycles) const { return static_cast<double>(cycles) / sm_mhz_ / 1e6; }
  double cycles_per_ns() const { return sm_mhz_ / 1000; }

 private:
  double sm_mhz_, l2_mhz_, dram_mhz_;
};

}  // namespace warpsim
