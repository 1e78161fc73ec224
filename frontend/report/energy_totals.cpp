#include "frontend/report/energy_totals.h"

#include "sim/power/cost.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr int kEnergyDigits = 9;

}  // namespace

void EnergyTotals::add(const LaunchEnergy& launch, double launch_ns) {
  joules += launch.joules;
  memory_j += launch.memory_j;
  ns += launch_ns;
  mhz_ns += launch.clock_mhz * launch_ns;
}

Sustained sustained_figures(const Config& config, const EnergyTotals& launches, double period_ns) {
  const double mhz = launches.ns > 0 ? launches.mhz_ns / launches.ns : config.sm.clock_mhz;
  const double per_second = period_ns > 0 ? 1e9 / period_ns : 0;
  Sustained figures{config.power.static_w_at(mhz) + launches.joules.dynamic() * per_second,
                    config.power.memory_idle_w + launches.memory_j * per_second, mhz, period_ns};
  for (const auto& [name, field] : kSustainedFigures) figures.*field = with_digits(figures.*field, 6);
  return figures;
}

Joules energy_of_run(const Config& config, const EnergyTotals& launches, double transferred_dram_bytes,
                     double total_ns) {
  Joules joules = launches.joules;
  const double in_launches_j = joules[EnergyPart::idle];
  joules[EnergyPart::idle] = launches.ns > total_ns ? in_launches_j * total_ns / launches.ns
                                                    : in_launches_j + config.power.static_w_at(config.sm.clock_mhz) *
                                                                          (total_ns - launches.ns) * 1e-9;
  joules[EnergyPart::dram] += transfer_joules(config, transferred_dram_bytes);
  for (double& part : joules.parts) part = with_digits(part, kEnergyDigits);
  return joules;
}

}  // namespace warpsim
