// What each event costs in energy, and how the board meets its power cap. docs/energy.md describes the model.
#pragma once

#include <array>
#include <string>

#include "sim/config/schema.h"

namespace warpsim {

// clang-format off
enum class EnergyEvent : u8 {
  launch, sm_cycle, block, instruction, operand, fp32, alu, multiply, fp16, fp64, transcendental, mma, warpgroup_mma,
  request, pass, crossbar, l2, l2_cycle, fabric, atomic, dram, dram_row,
  count,  // of the above
};
// clang-format on
constexpr size_t kEnergyEvents = static_cast<size_t>(EnergyEvent::count);

// A number for each event, and another for the part of it that follows the data.
struct ByEvent {
  struct Pair {
    double base = 0;
    double data = 0;
  };
  std::array<Pair, kEnergyEvents> pairs{};

  Pair& operator[](EnergyEvent event) { return pairs[static_cast<size_t>(event)]; }
  const Pair& operator[](EnergyEvent event) const { return pairs[static_cast<size_t>(event)]; }
};

struct PowerConfig {
  double limit_w = 0;
  double reserve_j = 0;
  double idle_w = 0;
  double memory_idle_w = 0;
  double memory_share = 0;
  double reference_mhz = 0;
  double voltage_slope = 0;
  double least_voltage = 0;
  double tensor_clock_mhz = 0;
  double tensor_clock_onset = 0;
  double tensor_load_onset = 0;
  double tensor_load_slope = 0;
  ByEvent picojoules;

  // As a share of the voltage at reference_mhz.
  double voltage_at(double mhz) const;
  // Of the board, with no kernel running.
  double static_w_at(double mhz) const;
};

bool follows_data(EnergyEvent event);
// "energy.fp32", under which are base_pj and, if it follows the data, data_pj.
std::string section_of(EnergyEvent event);

void describe(Schema& schema, PowerConfig& power);

}  // namespace warpsim
