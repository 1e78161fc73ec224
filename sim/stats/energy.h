// What a launch cost the board.
#pragma once

#include <array>
#include <numeric>
#include <string_view>

#include "support/types.h"

namespace warpsim {

enum class EnergyPart : u8 { idle, issue, registers, arithmetic, tensor, l1, crossbar, l2, dram };
constexpr auto kEnergyPartNames = std::to_array<std::string_view>(
    {"static", "issue", "registers", "arithmetic", "tensor", "l1", "crossbar", "l2", "dram"});

struct Joules {
  std::array<double, kEnergyPartNames.size()> parts{};

  double& operator[](EnergyPart part) { return parts[static_cast<size_t>(part)]; }
  double operator[](EnergyPart part) const { return parts[static_cast<size_t>(part)]; }
  double total() const { return std::accumulate(parts.begin(), parts.end(), 0.0); }
  double dynamic() const { return total() - (*this)[EnergyPart::idle]; }
  Joules& operator+=(const Joules& other) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] += other.parts[i];
    return *this;
  }
};

struct LaunchEnergy {
  Joules joules;
  double memory_j = 0;  // of the `dram` part, what the memory itself drew
  double clock_mhz = 0;
  double delay_ns = 0;  // that a lower clock added to the launch's simulated time
};

}  // namespace warpsim
