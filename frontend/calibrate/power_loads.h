// Loops that each keep one part of the GPU busy, on zeros or on random values, while its power is read.
#pragma once

#include "frontend/calibrate/rig.h"
#include "sim/config/config.h"

namespace warpsim {

struct PowerLoad {
  std::string name;                 // "power.ffma.random"
  TimedLoop loop;                   // with no body, a round is a batch of blocks that do nothing
  std::optional<ptx::Type> values;  // of its random input; without one, that is zeros
  u32 blocks = 0;
  u32 threads = 0;
  u64 input_bytes = 0;
  u32 simulated_rounds = 2;  // after which it is steady
};

// Those that such a card can run.
std::vector<PowerLoad> power_loads(const DeviceProperties& card);

// Fills the input, and gives a function that launches so many rounds.
std::function<void(u32 rounds)> set_up(Rig& rig, const PowerLoad& load);

struct SimulatedRound {
  ByEvent events;
  double ns = 0;
};

SimulatedRound simulate_round(const Config& config, const PowerLoad& load, u32 jobs);

}  // namespace warpsim
