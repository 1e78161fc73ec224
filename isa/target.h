#pragma once

#include "support/types.h"

namespace warpsim {

// How freely ptxas spends registers. "Words" are the values that are live at once.
struct RegisterHabits {
  u32 words_per_gap = 10;
  u32 spare_registers = 3;
  u32 words_per_recomputed = 30;
  u32 words_held_back = 1;
  u32 least_spare_words = 2;
  u32 words_per_model_error = 4;
  u32 words_before_recomputing = 6;
  double speedup_worth_occupancy = 2.1;
  double speedup_of_two_steps = 2.5;
  bool operator==(const RegisterHabits&) const = default;
};

// All that lowering knows about the GPU. It holds no latency, so sweeping one never recompiles.
struct Target {
  u32 compute_capability = 90;
  u32 max_registers = 255;  // a thread
  u32 registers_per_sm = 65536;
  u32 threads_per_sm = 2048;
  u32 shared_per_sm = 228 * 1024;  // bytes
  u32 shared_reserved = 1024;      // for each block
  RegisterHabits habits;
  bool operator==(const Target&) const = default;
};

}  // namespace warpsim
