// A launch's energy and time at any clock, from its simulation at the config's.
#pragma once

#include <functional>

#include "sim/config/config.h"
#include "sim/gpu/launch_result.h"

namespace warpsim {

// A `pace` is a share of the config's clocks. The SMs, the crossbar and L2 share a voltage, and slow down together.
class LaunchCost {
 public:
  // The config must outlive it, and the launch must have been timed.
  LaunchCost(const Config& config, const LaunchResult& result);
  // Of work that keeps the chip busy for so long.
  LaunchCost(const Config& config, const ByEvent& events, double ns);

  double ns_at(double pace) const;
  // Without the fixed costs of starting and ending a grid.
  double running_ns() const { return running_ns_; }
  // The most that a card allows it for long, whatever it draws: a guard against the tensor cores' peaks of current.
  double most_sustained_pace() const;
  LaunchEnergy at(double pace) const;

 private:
  double stretched_ns(double stretch) const;

  const Config* config_;
  Joules joules_;  // at the reference voltage, and without static power
  double memory_j_ = 0;
  double fixed_ns_ = 0;
  double running_ns_ = 0;
  double chip_busy_ns_ = 0;  // of its busiest unit
  double dram_busy_ns_ = 0;
  double tensor_busy_ns_ = 0;
  double tensor_clock_share_ = 0;  // of its running time, for which tensor cores hold the clock down
};

// The highest pace, up to `most`, that `fits`; or the lowest that a card has, if none does.
double fastest_pace(double most, const std::function<bool(double pace)>& fits);

// Of a copy or a fill that moves so many bytes into or out of DRAM. Its values are taken to be random.
double transfer_joules(const Config& config, double dram_bytes);

}  // namespace warpsim
