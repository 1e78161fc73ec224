// How to simulate, as opposed to what.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/time.h"

namespace warpsim {

class Observer;
class SeriesTap;
class Stepper;

enum class Mode : u8 { timing, functional, sampled, estimate };
constexpr bool is_sampled(Mode mode) { return mode == Mode::sampled || mode == Mode::estimate; }

// Costs that a what-if run takes away. Values are computed as always.
struct Idealisation {
  bool no_bank_conflicts = false;
  bool perfect_coalescing = false;
  bool no_tail = false;  // the launch's time is its SMs' mean, not the slowest's
  bool operator==(const Idealisation&) const = default;
};

struct Progress {
  std::string kernel;
  u64 blocks_done = 0;
  u64 blocks = 0;
  u64 instructions = 0;
};

struct SimOptions {
  Mode mode = Mode::timing;
  u32 jobs = 0;  // host threads; 0 means all cores
  u64 seed = 0;
  bool cold_caches = false;
  bool sanitize = false;
  bool allow_stray_reads = false;
  std::optional<u64> max_instructions;
  std::optional<Cycle> max_cycles;
  Idealisation ideal;
  std::vector<Observer*> observers;                  // they outlive the GPU
  Stepper* stepper = nullptr;                        // likewise; only in functional mode
  std::function<void(const Progress&)> on_progress;  // called often, on the caller's thread; it may throw to cancel
  bool sustained = false;       // the board has long been busy, so each launch must meet the power cap by itself
  SeriesTap* series = nullptr;  // it outlives the GPU

  // Whether something follows each access, so that they must happen one by one.
  bool is_followed() const { return sanitize || stepper != nullptr; }
};

}  // namespace warpsim
