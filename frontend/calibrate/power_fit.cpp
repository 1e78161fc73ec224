#include "frontend/calibrate/power_fit.h"

#include <fmt/core.h>

#include "frontend/calibrate/power_loads.h"
#include "sim/power/events.h"
#include "support/text.h"

namespace warpsim {
namespace {

constexpr double kPowerCloseEnough = 0.02, kReportedPowerMiss = 0.1;
// Doubling an energy from the base's weighs as much as missing one load's power by this share.
constexpr double kPullOfBase = 0.01;
constexpr u32 kSweeps = 3000;
constexpr double kMostSlope = 2, kSlopeStep = 0.02;

struct MeasuredLoad {
  std::string name;
  double watts = 0;
  double mhz = 0;
  ByEvent per_second;  // in units of 10^12, so that times picojoules they are watts
};

// The same numbers as a ByEvent, one after another.
using Unknowns = std::array<double, 2 * kEnergyEvents>;

// What each picojoule of each energy adds to the load's power.
Unknowns watts_per_picojoule(const PowerConfig& power, const MeasuredLoad& load) {
  ByEvent watts = load.per_second;
  const double voltage = power.voltage_at(load.mhz);
  for (size_t i = 0; i < kEnergyEvents; ++i) {
    const double factor = part_of(static_cast<EnergyEvent>(i)) == EnergyPart::dram ? 1 : voltage * voltage;
    watts.pairs[i] = {watts.pairs[i].base * factor, watts.pairs[i].data * factor};
  }
  return std::bit_cast<Unknowns>(watts);
}

double power_error(const PowerConfig& power, const MeasuredLoad& load) {
  const Unknowns watts = watts_per_picojoule(power, load), energies = std::bit_cast<Unknowns>(power.picojoules);
  return std::inner_product(watts.begin(), watts.end(), energies.begin(), power.static_w_at(load.mhz)) / load.watts - 1;
}

// Least squares on the relative errors with no energy below zero, by one unknown at a time. Returns what is left.
double fit_energies(PowerConfig& power, std::span<const MeasuredLoad> loads) {
  const auto base = std::bit_cast<Unknowns>(power.picojoules);
  Unknowns energies = base;
  std::vector<Unknowns> slopes;
  std::vector<double> errors;
  for (const MeasuredLoad& load : loads) {
    for (double& slope : slopes.emplace_back(watts_per_picojoule(power, load))) slope /= load.watts;
    errors.push_back(power_error(power, load));
  }
  for (u32 step = 0; step < kSweeps * energies.size(); ++step) {
    const size_t k = step % energies.size();
    double curvature = base[k] > 0 ? kPullOfBase * kPullOfBase / (base[k] * base[k]) : 0;
    double gradient = curvature * (energies[k] - base[k]);
    for (size_t i = 0; i < loads.size(); ++i) {
      gradient += slopes[i][k] * errors[i];
      curvature += slopes[i][k] * slopes[i][k];
    }
    if (curvature == 0) continue;
    const double change = std::max(-gradient / curvature, -energies[k]);
    energies[k] += change;
    for (size_t i = 0; i < loads.size(); ++i) errors[i] += slopes[i][k] * change;
  }
  power.picojoules = std::bit_cast<ByEvent>(energies);
  return std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
}

// Only loads that the cap slowed say anything of the voltage curve.
PowerConfig fit_with_curve(const PowerConfig& start, std::span<const MeasuredLoad> loads) {
  PowerConfig best = start;
  double least = fit_energies(best, loads);
  const auto is_capped = [&](const MeasuredLoad& load) { return load.mhz < 0.95 * start.reference_mhz; };
  for (u32 step = 0; step * kSlopeStep <= kMostSlope && std::ranges::any_of(loads, is_capped); ++step) {
    PowerConfig tried = start;
    tried.voltage_slope = step * kSlopeStep;
    const double left = fit_energies(tried, loads);
    if (left >= least) continue;
    best = tried;
    least = left;
  }
  return best;
}

std::vector<MeasuredLoad> measured_loads(const Measurements& measurements, const Config& config, u32 jobs) {
  std::vector<MeasuredLoad> loads;
  for (const PowerLoad& load : power_loads(measurements.device)) {
    const Figure *board = measurements.find(load.name + ".board"), *clock = measurements.find(load.name + ".clock"),
                 *round = measurements.find(load.name + ".round");
    if (board == nullptr || clock == nullptr || round == nullptr ||
        !(board->value > 0 && clock->value > 0 && round->value > 0))
      continue;
    SimulatedRound simulated = simulate_round(config, load, jobs);
    simulated.events[EnergyEvent::sm_cycle].base *= round->value * clock->value / (simulated.ns * config.sm.clock_mhz);
    for (ByEvent::Pair& count : simulated.events.pairs)
      count = {count.base / round->value / 1000, count.data / round->value / 1000};
    loads.push_back({load.name, board->value, clock->value, simulated.events});
  }
  return loads;
}

std::optional<double> memory_share_in(const Measurements& measurements, const PowerConfig& power,
                                      std::span<const MeasuredLoad> loads) {
  double in_memory = 0, in_all = 0;
  for (const MeasuredLoad& load : loads) {
    const Figure* memory = measurements.find(load.name + ".memory");
    if (memory == nullptr) continue;
    in_memory += memory->value - power.memory_idle_w;
    for (const EnergyEvent event : {EnergyEvent::dram, EnergyEvent::dram_row})
      in_all += load.per_second[event].base * power.picojoules[event].base;
  }
  return in_all > 0 ? std::optional(std::clamp(in_memory / in_all, 0.0, 1.0)) : std::nullopt;
}

}  // namespace

void fit_power(const Measurements& measurements, const Config& config, u32 jobs, FittedConfig& fitted) {
  const auto set = [&](const std::string& key, double value, const std::string& source) {
    fitted.settings.push_back({key, number_text(with_digits(value, 4)), source});
  };
  if (const Figure* limit = measurements.find("power.limit"))
    set("power.limit_w", limit->value, "measured: from the driver");
  const Figure* idle = measurements.find("power.idle.board");
  if (idle == nullptr || !(idle->value > 0)) return;
  const std::vector<MeasuredLoad> loads = measured_loads(measurements, config, jobs);
  PowerConfig power = config.power;
  const auto is_close = [&](const MeasuredLoad& load) {
    return std::abs(power_error(power, load)) < kPowerCloseEnough;
  };
  if (is_close({"idle", idle->value, config.sm.clock_mhz}) && std::ranges::all_of(loads, is_close)) return;

  const Figure* memory = measurements.find("power.idle.memory");
  power.reference_mhz = config.sm.clock_mhz;
  power.memory_idle_w = std::clamp(memory != nullptr ? memory->value : power.memory_idle_w, 0.0, idle->value);
  power.idle_w = idle->value - power.memory_idle_w;
  power = fit_with_curve(power, loads);

  set("power.reference_mhz", power.reference_mhz, "measured");
  set("power.idle_w", power.idle_w, fmt::format("measured: the board idles at {} W", number_text(idle->value)));
  set("power.memory_idle_w", power.memory_idle_w, memory != nullptr ? "measured" : "assumed");
  set("power.voltage_slope", power.voltage_slope, "fitted: the clocks of the loads that meet the cap");
  if (const std::optional<double> share = memory_share_in(measurements, power, loads))
    set("power.memory_share", *share, "fitted: the memory's own power under the loads on DRAM");
  const std::string source = fmt::format("fitted: the power of {}", plural(loads.size(), "load"));
  for (size_t i = 0; i < kEnergyEvents; ++i) {
    const auto event = static_cast<EnergyEvent>(i);
    set(section_of(event) + ".base_pj", power.picojoules[event].base, source);
    if (follows_data(event)) set(section_of(event) + ".data_pj", power.picojoules[event].data, source);
  }
  for (const MeasuredLoad& load : loads) {
    const double error = power_error(power, load);
    if (std::abs(error) <= kReportedPowerMiss) continue;
    fitted.misses.push_back(fmt::format("{}.board is {} W, and the config is {:+.0f}% off", load.name,
                                        number_text(load.watts), 100 * error));
  }
}

}  // namespace warpsim
