#include "sim/power/governor.h"

namespace warpsim {
namespace {

// What the cap leaves for dynamic energy in so much time.
double allowance_j(const Config& config, double pace, double ns) {
  return (config.power.limit_w - config.power.static_w_at(config.sm.clock_mhz * pace)) * std::max(ns, 0.0) * 1e-9;
}

}  // namespace

void Governor::charge(LaunchResult& result) {
  if (!result.was_timed()) return;
  const LaunchCost cost(config_, result);
  if (held_ || config_.power.limit_w == 0) {
    result.energy = cost.at(held_.value_or(1));
    return;
  }
  const double start_ns = config_.clocks().nanoseconds(result.start).count;
  const double most_j = is_spent_ ? 0 : config_.power.reserve_j;
  reserve_j_ = std::clamp(reserve_j_ + allowance_j(config_, 1, start_ns - counted_until_ns_), 0.0, most_j);
  // Time that launches share earns its allowance once, unless there is no reserve to pass it on in.
  const double shared_ns = most_j > 0 ? std::max(counted_until_ns_ - start_ns, 0.0) : 0;
  const auto left_j = [&](double pace) {
    return reserve_j_ + allowance_j(config_, pace, cost.ns_at(pace) - shared_ns) - cost.at(pace).joules.dynamic();
  };
  const double pace =
      fastest_pace(is_spent_ ? cost.most_sustained_pace() : 1, [&](double tried) { return left_j(tried) >= 0; });
  result.energy = cost.at(pace);
  reserve_j_ = std::clamp(left_j(pace), 0.0, most_j);
  counted_until_ns_ = std::max(counted_until_ns_, start_ns + cost.ns_at(pace));
}

double sustained_pace(const Config& config, std::span<const LaunchCost> launches, double period_ns) {
  if (config.power.limit_w == 0) return 1;
  double running_ns = 0, lost_ns = 0;
  for (const LaunchCost& launch : launches) {
    running_ns += launch.running_ns();
    lost_ns += launch.running_ns() * (1 - launch.most_sustained_pace());
  }
  // Launches that run side by side are also delayed side by side.
  const double in_turn = running_ns > period_ns ? period_ns / running_ns : 1;
  return fastest_pace(lost_ns > 0 ? 1 - lost_ns / running_ns : 1, [&](double pace) {
    double ns = period_ns, joules = 0;
    for (const LaunchCost& launch : launches) {
      ns += (launch.ns_at(pace) - launch.ns_at(1)) * in_turn;
      joules += launch.at(pace).joules.dynamic();
    }
    return joules <= allowance_j(config, pace, ns);
  });
}

}  // namespace warpsim
