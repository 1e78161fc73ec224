#include "sim/config/power_config.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr double kMostPicojoules = 1e9, kMostWatts = 1e6;

struct EventKey {
  std::string_view name;
  std::string_view meaning;
  bool follows_data = true;
};

// In the order of EnergyEvent.
constexpr std::array<EventKey, kEnergyEvents> kEventKeys{{
    {"launch", "Starting and ending a grid", false},
    {"sm_cycle", "A cycle in which an SM holds a block", false},
    {"block", "Starting and ending a block", false},
    {"instruction", "Fetching and issuing a warp's instruction", false},
    {"operand", "Reading or writing one lane's register"},
    {"fp32", "One lane's FADD, FMUL or FFMA"},
    {"alu", "One lane's integer add, logic, shift, compare or move"},
    {"multiply", "One lane's IMAD"},
    {"fp16", "One lane's HADD2, HMUL2 or HFMA2"},
    {"fp64", "One lane's DADD, DMUL or DFMA"},
    {"transcendental", "One lane's MUFU, POPC or slow conversion"},
    {"mma", "An f16 multiply-add under mma, with its registers"},
    {"warpgroup_mma", "An f16 multiply-add under wgmma or tcgen05, with its sums"},
    {"request", "Coalescing a warp's global access, and looking it up", false},
    {"pass", "A pass through the banks of L1 and shared memory"},
    {"crossbar", "A sector into or out of an SM"},
    {"l2", "A sector that L2 reads or writes for an SM"},
    {"l2_cycle", "An L2 cycle in which a slice is busy, however little it moves", false},
    {"fabric", "A sector between L2's partitions"},
    {"atomic", "A sector through an atomic unit of L2", false},
    {"dram", "A sector between L2 and DRAM"},
    {"dram_row", "Opening and closing a row", false},
}};

}  // namespace

double PowerConfig::voltage_at(double mhz) const {
  return std::max(least_voltage, 1 + voltage_slope * (mhz / reference_mhz - 1));
}

double PowerConfig::static_w_at(double mhz) const {
  const double voltage = voltage_at(mhz);
  return idle_w * voltage * voltage + memory_idle_w;
}

bool follows_data(EnergyEvent event) { return kEventKeys[static_cast<size_t>(event)].follows_data; }

std::string section_of(EnergyEvent event) {
  return "energy." + std::string(kEventKeys[static_cast<size_t>(event)].name);
}

// A config that was saved without these has no cap, and reports no energy.
void describe(Schema& schema, PowerConfig& power) {
  const auto add = [&schema](std::string_view name, double& field, std::string_view unit,
                             const std::string& meaning) -> Parameter& {
    return schema.param(name, &field, unit, meaning).if_absent("0");
  };
  schema.section("power");
  add("limit_w", power.limit_w, "W", "The board's cap; 0 for none").range(0, kMostWatts);
  add("reserve_j", power.reserve_j, "J", "What it may spend beyond the cap before the clock falls").range(0, 1e9);
  add("idle_w", power.idle_w, "W", "With a context and no kernel, but for the memory").range(0, kMostWatts);
  add("memory_idle_w", power.memory_idle_w, "W", "Of the memory, with no traffic").range(0, kMostWatts);
  add("memory_share", power.memory_share, "", "Of DRAM's base energies, what the memory itself draws").range(0, 1);
  add("reference_mhz", power.reference_mhz, "MHz", "The SM clock at whose voltage idle_w and the energies hold")
      .range(50, 20000)
      .if_absent("1000");
  add("voltage_slope", power.voltage_slope, "", "The share of that voltage that goes with each share of that clock")
      .range(0, 4);
  add("least_voltage", power.least_voltage, "", "The share of it below which the voltage does not fall")
      .range(0.1, 1)
      .if_absent("1");
  add("tensor_clock_mhz", power.tensor_clock_mhz, "MHz", "The most while tensor cores are in use; 0 for no limit")
      .range(0, 100'000);
  add("tensor_clock_onset", power.tensor_clock_onset, "", "The share of their peak from which that holds all the time")
      .range(0, 1);
  add("tensor_load_onset", power.tensor_load_onset, "",
      "Tensor cores that stay busier than this share of their peak lower the clock, whatever the power")
      .range(0, 1);
  add("tensor_load_slope", power.tensor_load_slope, "", "The share of reference_mhz that each further share costs")
      .range(0, 0.8);
  for (size_t i = 0; i < kEnergyEvents; ++i) {
    const auto event = static_cast<EnergyEvent>(i);
    schema.section(section_of(event));
    add("base_pj", power.picojoules[event].base, "pJ", std::string(kEventKeys[i].meaning)).range(0, kMostPicojoules);
    if (!follows_data(event)) continue;
    add("data_pj", power.picojoules[event].data, "pJ", "Added when half of its bits toggle").range(0, kMostPicojoules);
  }
}

}  // namespace warpsim
