// The energy of a whole run, and the figures of its steady state.
#pragma once

#include "sim/config/config.h"
#include "sim/stats/energy.h"

namespace warpsim {

// Sums over timed launches.
struct EnergyTotals {
  Joules joules;
  double memory_j = 0;
  double ns = 0;
  double mhz_ns = 0;  // each one's clock times its time

  void add(const LaunchEnergy& launch, double launch_ns);
};

// Of a workload that repeats for seconds.
struct Sustained {
  double power_w = 0;
  double memory_power_w = 0;
  double sm_clock_mhz = 0;
  double repetition_ns = 0;
};

// With their names in the JSON.
constexpr std::pair<const char*, double Sustained::*> kSustainedFigures[] = {
    {"power_w", &Sustained::power_w},
    {"memory_power_w", &Sustained::memory_power_w},
    {"sm_clock_mhz", &Sustained::sm_clock_mhz},
    {"repetition_ns", &Sustained::repetition_ns},
};

// If these launches come round once in each `period_ns`.
Sustained sustained_figures(const Config& config, const EnergyTotals& launches, double period_ns);

// Static power counts once for all of `total_ns`, however launches overlap or leave gaps.
Joules energy_of_run(const Config& config, const EnergyTotals& launches, double transferred_dram_bytes,
                     double total_ns);

}  // namespace warpsim
