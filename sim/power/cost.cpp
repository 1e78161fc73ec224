#include "sim/power/cost.h"

#include "sim/lines.h"
#include "sim/metrics/launch_totals.h"
#include "sim/power/events.h"

namespace warpsim {
namespace {

constexpr double kJoulesInPicojoule = 1e-12;
constexpr double kLeastPace = 0.175;  // an H100 goes down to 345 MHz
constexpr u32 kHalvings = 24;

double busiest_unit_cycles(const LaunchTotals& t) {
  const Config& config = t.config;
  const double pipes =
      std::max({t.issued, t.tensor_cycles, static_cast<double>(std::ranges::max(t.pipe_cycles.values))});
  const double passes = (t[Count::l1_passes] + t[Count::warpgroup_passes]) * config.l1.cycles_per_pass;
  const double slices = config.l2.partitions * config.l2.slices_per_partition;
  return std::max({pipes / (t.sms * config.sm.schedulers), passes / t.sms,
                   busiest_l2_ticks(t.result.counters) / FineCycles::kPerCycle / slices,
                   t[Count::blocks] * config.dispatch.cycles_per_block});
}

}  // namespace

LaunchCost::LaunchCost(const Config& config, const ByEvent& events, double ns) : config_(&config), running_ns_(ns) {
  for (size_t i = 0; i < kEnergyEvents; ++i) {
    const auto event = static_cast<EnergyEvent>(i);
    const ByEvent::Pair &count = events[event], &picojoules = config.power.picojoules[event];
    const double base_j = count.base * picojoules.base * kJoulesInPicojoule;
    joules_[part_of(event)] += base_j + count.data * picojoules.data * kJoulesInPicojoule;
    if (part_of(event) == EnergyPart::dram) memory_j_ += base_j * config.power.memory_share;
  }
  const double dram_bytes = events[EnergyEvent::dram].base * kSectorBytes;
  dram_busy_ns_ = std::min(ns, dram_bytes * 1e9 / config.dram.peak_bytes_per_second());
  chip_busy_ns_ = ns;
  const double multiply_adds = events[EnergyEvent::mma].base + events[EnergyEvent::warpgroup_mma].base;
  const double cores = static_cast<double>(config.layout.sm_count()) * config.sm.schedulers;
  tensor_busy_ns_ = multiply_adds / (cores * config.sm.warpgroup_fmas_per_cycle * config.cycles_per_ns());
}

LaunchCost::LaunchCost(const Config& config, const LaunchResult& result)
    : LaunchCost(config, count_energy_events(config, result),
                 config.clocks().nanoseconds(result.end - result.start).count) {
  fixed_ns_ = std::min(running_ns_, (config.dispatch.start_ns + config.dispatch.end_ns).count);
  running_ns_ -= fixed_ns_;
  dram_busy_ns_ = std::min(dram_busy_ns_, running_ns_);
  const PowerConfig& power = config.power;
  // A stand-in's plan was fitted to a card's times, which have this in them.
  if (power.tensor_clock_mhz != 0 && tensor_busy_ns_ > 0 && !result.launch.stand_in)
    tensor_clock_share_ = tensor_busy_ns_ / std::max(tensor_busy_ns_, running_ns_ * power.tensor_clock_onset);
  chip_busy_ns_ = std::min(busiest_unit_cycles({config, result}) / config.cycles_per_ns(), running_ns_);
}

// Approximation: DRAM keeps its pace until the chip's busiest unit is slower, and has a share in the rest of the
// time as it has in the whole.
double LaunchCost::stretched_ns(double stretch) const {
  const double waiting_ns = running_ns_ - std::max(chip_busy_ns_, dram_busy_ns_);
  const double for_dram_ns = running_ns_ > 0 ? waiting_ns * dram_busy_ns_ / running_ns_ : 0;
  return fixed_ns_ + std::max(chip_busy_ns_ * stretch, dram_busy_ns_) + for_dram_ns +
         (waiting_ns - for_dram_ns) * stretch;
}

double LaunchCost::ns_at(double pace) const {
  double stretch = 1 / pace;
  if (tensor_clock_share_ > 0)
    stretch += tensor_clock_share_ * std::max(config_->sm.clock_mhz / config_->power.tensor_clock_mhz - stretch, 0.0);
  return stretched_ns(stretch);
}

double LaunchCost::most_sustained_pace() const {
  const PowerConfig& power = config_->power;
  const double load = running_ns_ > 0 ? std::min(tensor_busy_ns_ / running_ns_, 1.0) : 0;
  const double lost = power.tensor_load_slope * std::max(load - power.tensor_load_onset, 0.0);
  return lost > 0 ? std::clamp((1 - lost) * power.reference_mhz / config_->sm.clock_mhz, kLeastPace, 1.0) : 1;
}

LaunchEnergy LaunchCost::at(double pace) const {
  const PowerConfig& power = config_->power;
  LaunchEnergy energy{joules_, memory_j_, config_->sm.clock_mhz * pace, ns_at(pace) - stretched_ns(1)};
  const double voltage = power.voltage_at(energy.clock_mhz);
  for (double& joules : energy.joules.parts) joules *= voltage * voltage;
  energy.joules[EnergyPart::dram] = joules_[EnergyPart::dram];
  energy.joules[EnergyPart::idle] = power.static_w_at(energy.clock_mhz) * ns_at(pace) * 1e-9;
  return energy;
}

double fastest_pace(double most, const std::function<bool(double)>& fits) {
  if (fits(most)) return most;
  double slow = kLeastPace, fast = most;
  for (u32 i = 0; i < kHalvings; ++i) {
    const double middle = (slow + fast) / 2;
    (fits(middle) ? slow : fast) = middle;
  }
  return slow;
}

double transfer_joules(const Config& config, double dram_bytes) {
  ByEvent events;
  events[EnergyEvent::l2] = events[EnergyEvent::dram] = {dram_bytes / kSectorBytes, dram_bytes / kSectorBytes};
  events[EnergyEvent::dram_row].base = dram_bytes / static_cast<double>(config.dram.row_size.count);
  return LaunchCost(config, events, 0).at(1).joules.total();
}

}  // namespace warpsim
