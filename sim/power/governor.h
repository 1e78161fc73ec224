// Keeps a board within its power cap, by choosing a clock for each launch as that ends.
#pragma once

#include <optional>
#include <span>

#include "sim/power/cost.h"

namespace warpsim {

// The board has a reserve of energy, which fills while it draws less than the cap and drains while it draws more. A
// launch runs at the fastest clock that does not overdraw it.
class Governor {
 public:
  // The config must outlive it. A board that `is_spent` has been busy for long, so each launch must meet the cap alone.
  Governor(const Config& config, bool is_spent)
      : config_(config), is_spent_(is_spent), reserve_j_(is_spent ? 0 : config.power.reserve_j) {}

  // Sets the result's energy. Its `end` stays that of the config's clock.
  void charge(LaunchResult& result);
  // All later launches run at this pace, whatever they draw.
  void hold(double pace) { held_ = pace; }

 private:
  const Config& config_;
  bool is_spent_;
  double reserve_j_;
  double counted_until_ns_ = 0;
  std::optional<double> held_;
};

// The one pace at which a board meets its cap while it repeats these launches, which at full pace take `period_ns`.
double sustained_pace(const Config& config, std::span<const LaunchCost> launches, double period_ns);

}  // namespace warpsim
