// Tells when the timed blocks of a launch have settled to a rate that the rest can be expected to keep.
#pragma once

#include <optional>
#include <vector>

#include "sim/config/config.h"
#include "sim/gpu/footprint.h"
#include "sim/stats/counters.h"

namespace warpsim {

// The sectors that L2 can hold, and that it can hold unwritten to DRAM.
double l2_sectors(const Config& config);
double l2_dirty_sectors(const Config& config);

// What a launch has done so far.
struct Reading {
  Cycle time = 0;
  Counters counters;
  Footprint::Sectors footprint;
  double dirty_sectors = 0;  // in L2, whoever wrote them
};

// What `clusters` clusters did in the steady state.
struct Pace {
  double cycles_per_cluster = 0;
  double error = 0;  // relative
  u64 clusters = 0;
  Reading from, to;
  bool has_counters = true;  // false if it was judged before a whole wave had ended

  double per_cluster(Count count) const {
    return static_cast<double>(to.counters[count] - from.counters[count]) / static_cast<double>(clusters);
  }
  double per_cluster(double Footprint::Sectors::* kind) const {
    return (to.footprint.*kind - from.footprint.*kind) / static_cast<double>(clusters);
  }
};

// L2 takes in a launch's first writes and gives DRAM none. A sample does not wait for it to fill: it notes the pace,
// has write-backs start at once, and leaves to untimed clusters what L2 would still have taken in.
struct Absorption {
  Pace pace;
  double clusters = 0;
};

// A wave is as many clusters as the GPU holds. The time from one cluster's start to that of the cluster a wave later
// is the wave's period, whether waves move in step or have blurred together.
class SteadyState {
 public:
  // It judges from `least_waves` waves or more.
  SteadyState(const Config& config, u64 wave, u32 blocks_per_sm, u32 least_waves, const Reading& start);

  void note_start(Cycle time);
  void note_block_end(u64 instructions);
  // To be called once a wave, with the clusters that have yet to start.
  std::optional<Pace> end_wave(const Reading& reading, u64 clusters_left);

  // While there is one, write-backs are to be hastened.
  const std::optional<Absorption>& absorption() const { return absorption_; }

 private:
  struct Wave {
    Reading end;
    u64 started = 0;
    u64 periods = 0;
    double period_sum = 0;
    Cycle shortest = kNever;
    Cycle longest = 0;
    u64 ended_blocks = 0;
    u64 instructions = 0;  // of those

    double period() const { return period_sum / static_cast<double>(periods); }
  };

  std::optional<Pace> pace_of_long_blocks() const;
  std::optional<Pace> pace_of_latest_waves() const;
  std::optional<Absorption> absorption_in_latest_wave(u64 clusters_left) const;
  double sectors_owed_to_dram(const Pace& pace, u64 clusters_left) const;
  double dram_capacity(const Pace& pace) const;
  bool keeps_dram_busy(const Pace& pace, double owed) const;
  bool l2_has_settled(const Pace& pace, u64 clusters_left) const;

  const Config& config_;
  u32 blocks_per_sm_;
  u32 least_waves_;
  Reading start_;
  std::vector<Cycle> starts_;  // a ring, a wave long
  Wave open_;
  std::vector<Wave> waves_;
  std::optional<Absorption> absorption_;
};

}  // namespace warpsim
