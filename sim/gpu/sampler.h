// Chooses which blocks of a launch are timed, and accounts for the others.
//
// Blocks are timed until they settle. The sample stops a whole number of waves short of the grid's end and drains, so
// it has the launch's own ramp and tail, and the waves left out cost the steady pace. If those turn out to run more or
// fewer instructions than the sample did, timing starts again.
#pragma once

#include <memory>

#include "sim/exec/grid.h"
#include "sim/gpu/dispatcher.h"
#include "sim/gpu/steady_state.h"
#include "sim/gpu/timing.h"

namespace warpsim {

class Sampler {
 public:
  enum class Phase : u8 {
    timing,
    draining,  // no block starts until the timed ones have ended
    untimed,
    pausing,  // nor until the untimed ones have
    over,
  };

  // With `known`, no block is timed. `polls_memory` is as in BoundCode.
  Sampler(const Grid& grid, BlockQueue& queue, bool polls_memory, std::shared_ptr<const Timing> known);

  Phase phase() const { return phase_; }
  bool has_extrapolated() const { return untimed_clusters_ != 0; }

  // Whether L2 is to write back now as it would once full of dirty lines, so that a sample need not wait for that.
  bool hastens_write_backs() const { return has_filled_l2_ || (steady_ && steady_->absorption()); }

  // A cluster has started. True if end_wave() is due.
  bool note_start(Cycle time);
  void note_timed_end(u64 instructions);
  void end_wave(const Reading& reading);
  // What was seen while another launch shared the GPU says nothing of this one's pace.
  void restart(const Reading& reading);
  // Whether the launch stands still by the sampler's choice, and so is not deadlocked.
  bool withholds_blocks() const { return phase_ != Phase::timing && phase_ != Phase::untimed; }
  // Blocks that outstay a drain or a pause may be waiting for blocks that have not started.
  bool is_overdue(Cycle now) const { return now > deadline_; }
  void time_the_rest();

  // The timed blocks have ended, at `reading.time`.
  void begin_untimed(const Reading& reading);
  void note_untimed_end(u64 instructions, Cycle now);
  // The untimed blocks have ended. Returns when they would have.
  Cycle end_untimed(const Reading& reading);

  // Adds the untimed blocks to what the timed ones counted.
  void complete(LaunchResult& result) const;
  double touched_sectors() const { return footprint.sectors().touched + untimed_footprint_.touched; }

  Footprint footprint;

 private:
  // Of the instructions that blocks ran.
  struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(double value);
    // Whether their mean is further from `expected` than `tolerance` of it, beyond what chance would give.
    bool departs_from(double expected, double tolerance) const;
  };

  bool only_probes() const { return grid_.launch.mode == Mode::estimate; }
  void skip_to_next_probe();
  double untimed_work(double clusters) const;
  double count_at(const Pace& pace, double clusters);
  void extrapolate_counters(LaunchResult& result) const;

  const Grid& grid_;
  BlockQueue& queue_;
  std::shared_ptr<const Timing> known_;
  u64 wave_;
  bool polls_;
  Phase phase_ = Phase::timing;
  std::optional<SteadyState> steady_;
  u32 least_waves_ = 1;
  Cycle deadline_ = 0;

  // The latest timed stretch, and the untimed one after it.
  Reading timed_from_;
  Cycle untimed_from_ = 0;
  u64 first_timed_ = 0;
  u64 first_untimed_ = 0;
  double block_instructions_ = 0;
  Pace pace_;
  Pace sample_;  // with the counters of the whole stretch
  u64 probes_ = 0;
  Moments stretch_, latest_;

  // Of all untimed stretches.
  u64 untimed_clusters_ = 0;
  bool has_filled_l2_ = false;
  u64 instructions_run_ = 0;
  double untimed_instructions_ = 0;
  double untimed_cycles_ = 0;
  double uncertain_cycles_ = 0;
  Counters untimed_counters_;
  Footprint::Sectors untimed_footprint_;
};

}  // namespace warpsim
