#include "sim/gpu/sampler.h"

#include <algorithm>
#include <cmath>

namespace warpsim {
namespace {

constexpr double kDrift = 0.04;       // of a wave's instructions, at which timing starts again
constexpr double kSuddenDrift = 0.3;  // the same for part of a wave
constexpr double kFewestJudged = 32;  // blocks
constexpr u64 kFewestProbes = 16;
constexpr double kMostWavesToDrain = 8;  // at the steady pace
constexpr Cycle kLongestPause = 16384;   // of the nominal cycles that untimed rounds take
constexpr u32 kMostLeastWaves = 256;

// These follow the state of the caches and queues, so they grow at the steady pace. The others grow with the work.
constexpr std::array kPacedCounts{Count::warp_cycles,           Count::l2_fabric_sectors, Count::l2_miss_sectors,
                                  Count::l2_atomic_wait_cycles, Count::dram_read_sectors, Count::dram_write_sectors,
                                  Count::dram_row_hits,         Count::dram_row_misses};

u64 rounded(double value) { return static_cast<u64>(std::llround(std::max(value, 0.0))); }
double ratio(u64 part, u64 whole) { return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 1; }
void scale(u64& count, double factor) { count = rounded(static_cast<double>(count) * factor); }

void scale_work(LaunchResult& result, double work, double waiting) {
  for (u64& count : result.counters.values) scale(count, work);
  for (auto& [name, count] : result.policy_counters) scale(count, work);
  for (InstructionCounters& one : result.instructions) {
    for (u64* count : {&one.executed, &one.active_lanes, &one.requests, &one.sectors, &one.ideal_sectors, &one.passes,
                       &one.ideal_passes, &one.atomic_conflicts}) {
      scale(*count, work);
    }
    for (u64& cycles : one.stalls.values) scale(cycles, waiting);
    one.stalls[Stall::selected] = one.executed;
  }
}

// A cluster lies within one GPC.
u64 clusters_in_wave(const Config& config, const BlockQueue& queue) {
  u64 clusters = 0;
  for (u32 gpc = 0; gpc < config.layout.gpcs; ++gpc)
    clusters += config.layout.tpcs_in(gpc) * config.layout.sms_per_tpc * queue.occupancy.blocks / queue.cluster_blocks;
  return std::max<u64>(clusters, 1);
}

}  // namespace

void Sampler::Moments::add(double value) {
  ++count;
  sum += value;
  squares += value * value;
}

bool Sampler::Moments::departs_from(double expected, double tolerance) const {
  if (count == 0) return false;
  const double mean = sum / count, chance = std::sqrt(std::max(squares / count - mean * mean, 0.0) / count);
  return std::abs(mean - expected) > tolerance * expected + 2 * chance;
}

Sampler::Sampler(const Grid& grid, BlockQueue& queue, bool polls_memory, std::shared_ptr<const Timing> known)
    : grid_(grid),
      queue_(queue),
      known_(std::move(known)),
      wave_(clusters_in_wave(grid.config, queue)),
      polls_(polls_memory) {
  if (known_) {
    phase_ = Phase::draining;
    deadline_ = kNever;
  } else {
    timed_from_.time = queue.not_before;
    restart(timed_from_);
  }
}

void Sampler::restart(const Reading& reading) {
  steady_.emplace(grid_.config, wave_, queue_.occupancy.blocks, least_waves_, reading);
}

void Sampler::time_the_rest() {
  phase_ = Phase::timing;
  steady_.reset();
}

bool Sampler::note_start(Cycle time) {
  if (phase_ == Phase::untimed && only_probes() && !known_) skip_to_next_probe();
  if (phase_ != Phase::timing || !steady_) return false;
  steady_->note_start(time);
  return queue_.next != queue_.clusters && (queue_.clusters - queue_.next) % wave_ == 0;
}

void Sampler::note_timed_end(u64 instructions) {
  if (steady_) steady_->note_block_end(instructions);
}

void Sampler::end_wave(const Reading& reading) {
  const std::optional<Pace> pace = steady_ ? steady_->end_wave(reading, queue_.clusters - queue_.next) : std::nullopt;
  if (!pace) return;
  pace_ = *pace;
  phase_ = Phase::draining;
  deadline_ = reading.time + std::llround(kMostWavesToDrain * pace_.cycles_per_cluster * static_cast<double>(wave_));
}

// One cluster from each of some equal parts of the rest, at places that no grid's rows line up with.
void Sampler::skip_to_next_probe() {
  const u64 rest = queue_.clusters - first_untimed_, parts = std::min(rest, std::max(wave_ / 8, kFewestProbes));
  const u64 probe = probes_++, part = rest / parts;
  queue_.next = probe < parts ? first_untimed_ + rest * probe / parts + (probe * 0x9e3779b97f4a7c15 >> 32U) % part
                              : queue_.clusters;
}

void Sampler::begin_untimed(const Reading& reading) {
  phase_ = Phase::untimed;
  untimed_from_ = reading.time;
  first_untimed_ = queue_.next;
  stretch_ = latest_ = {};
  if (known_) {
    if (!known_->ran_whole) queue_.next = queue_.clusters;
    return;
  }
  const u64 timed = first_untimed_ - first_timed_;
  block_instructions_ = ratio(reading.counters[Count::instructions] - timed_from_.counters[Count::instructions],
                              timed * queue_.cluster_blocks);
  sample_ = {pace_.cycles_per_cluster, pace_.error, timed, timed_from_, reading};
  if (!pace_.has_counters) pace_ = sample_;
  if (!only_probes()) return;
  // A block that polls may be waiting for one that was passed over.
  if (polls_) {
    queue_.next = queue_.clusters;
  } else {
    skip_to_next_probe();
  }
}

void Sampler::note_untimed_end(u64 instructions, Cycle now) {
  instructions_run_ += instructions;
  stretch_.add(static_cast<double>(instructions));
  if (phase_ != Phase::untimed || known_ || only_probes() || queue_.next == queue_.clusters) return;
  latest_.add(static_cast<double>(instructions));
  const bool is_wave = latest_.count >= static_cast<double>(wave_ * queue_.cluster_blocks);
  if ((is_wave || latest_.count >= kFewestJudged) &&
      latest_.departs_from(block_instructions_, is_wave ? kDrift : kSuddenDrift)) {
    phase_ = Phase::pausing;
    deadline_ = now + kLongestPause;
  }
  if (is_wave) latest_ = {};
}

// In clusters like those of the sample.
double Sampler::untimed_work(double clusters) const {
  // How often an untimed block polls says nothing of time.
  const bool is_known = !polls_ && (!only_probes() || stretch_.departs_from(block_instructions_, kDrift));
  return is_known && stretch_.count != 0 && block_instructions_ > 0
             ? clusters * stretch_.sum / stretch_.count / block_instructions_
             : clusters;
}

// Returns the cycles that they take.
double Sampler::count_at(const Pace& pace, double clusters) {
  // A window opens and closes with blocks part done, so DRAM's traffic is taken in proportion to what caused it.
  const auto evened = [&](Count cause) {
    const double seen = pace.per_cluster(cause);
    return seen > 0 ? sample_.per_cluster(cause) / seen : 1;
  };
  for (const Count paced : kPacedCounts) {
    const double factor = paced == Count::dram_read_sectors    ? evened(Count::global_load_sectors)
                          : paced == Count::dram_write_sectors ? evened(Count::global_store_sectors)
                                                               : 1;
    untimed_counters_[paced] += rounded(clusters * factor * pace.per_cluster(paced));
  }
  for (const auto kind : {&Footprint::Sectors::read, &Footprint::Sectors::written, &Footprint::Sectors::touched})
    untimed_footprint_.*kind += clusters * pace.per_cluster(kind);
  const double cycles = clusters * pace.cycles_per_cluster;
  uncertain_cycles_ += cycles * pace.error;
  return cycles;
}

Cycle Sampler::end_untimed(const Reading& reading) {
  const u64 count = queue_.next - first_untimed_;
  untimed_clusters_ += count;
  phase_ = queue_.next == queue_.clusters ? Phase::over : Phase::timing;
  if (known_) {
    const double work = known_->ran_whole ? ratio(instructions_run_, known_->counters[Count::instructions]) : 1;
    untimed_cycles_ = static_cast<double>(known_->cycles) * work;
    uncertain_cycles_ = static_cast<double>(known_->cycles) * (known_->error + std::abs(work - 1));
    untimed_instructions_ = static_cast<double>(known_->counters[Count::instructions]) * work;
    untimed_footprint_.touched = known_->touched_sectors;
    return untimed_from_ + std::llround(untimed_cycles_);
  }

  const auto clusters = static_cast<double>(count);
  const double work = untimed_work(clusters), period = pace_.cycles_per_cluster * static_cast<double>(wave_);
  const Absorption absorption = steady_->absorption().value_or(Absorption{pace_, 0});
  const double absorbed = std::min(absorption.clusters, work);
  has_filled_l2_ |= absorbed > 0;
  // However little blocks do, the dispatcher has its rate.
  double cycles = std::max(count_at(absorption.pace, absorbed) + count_at(pace_, work - absorbed),
                           clusters * queue_.cluster_blocks * grid_.config.dispatch.cycles_per_block);
  untimed_cycles_ += cycles;
  uncertain_cycles_ += std::abs(work - clusters) * pace_.cycles_per_cluster;
  untimed_instructions_ += work * queue_.cluster_blocks * block_instructions_;
  if (phase_ == Phase::over) return untimed_from_ + std::llround(cycles);

  // The next stretch brings a ramp and a tail of its own, and the launch has only one of each.
  const double at_pace = static_cast<double>(first_untimed_ - first_timed_) * pace_.cycles_per_cluster;
  cycles -= std::clamp(static_cast<double>(untimed_from_ - timed_from_.time) - at_pace, 0.0, period);
  uncertain_cycles_ += period / 2;
  timed_from_ = reading;
  timed_from_.time = std::max<Cycle>(untimed_from_ + std::llround(cycles), reading.time);
  first_timed_ = queue_.next;
  least_waves_ = std::min(4 * least_waves_, kMostLeastWaves);
  restart(timed_from_);
  return timed_from_.time;
}

void Sampler::extrapolate_counters(LaunchResult& result) const {
  const Config& config = grid_.config;
  Counters& counters = result.counters;
  counters[Count::instructions] -= std::min(instructions_run_, counters[Count::instructions]);
  const Counters timed = counters;
  const u64 instructions = timed[Count::instructions] + rounded(untimed_instructions_);
  const u64 warp_cycles = timed[Count::warp_cycles] + untimed_counters_[Count::warp_cycles];
  const double waiting = ratio(warp_cycles, timed[Count::warp_cycles]);
  scale_work(result, ratio(instructions, timed[Count::instructions]), waiting);
  for (const Count paced : kPacedCounts) counters[paced] = timed[paced] + untimed_counters_[paced];
  // In the steady state the SMs are at least as busy as in the sample, which has a ramp and a tail.
  const auto active = static_cast<double>(timed[Count::sm_active_cycles]);
  const auto cycles = static_cast<double>(result.end - result.start);
  const double longer = cycles / std::max(cycles - untimed_cycles_, 1.0);
  counters[Count::sm_active_cycles] =
      rounded(std::min(active * std::max(waiting, longer), active + untimed_cycles_ * config.layout.sm_count()));

  // What L2 cannot hold must pass through DRAM, even if the sample ended before it began to.
  // The footprint is extrapolated from a short window, but cannot be more than the accesses.
  const auto at_least = [&](Count count, double Footprint::Sectors::* kind, Count accesses, double held) {
    const double sectors = std::min(footprint.sectors().*kind + untimed_footprint_.*kind,
                                    static_cast<double>(counters[accesses] + counters[Count::l2_atomic_sectors]));
    counters[count] = std::max(counters[count], rounded(sectors - held));
  };
  at_least(Count::dram_read_sectors, &Footprint::Sectors::read, Count::l2_read_sectors, l2_sectors(config));
  at_least(Count::dram_write_sectors, &Footprint::Sectors::written, Count::l2_write_sectors, l2_dirty_sectors(config));
}

void Sampler::complete(LaunchResult& result) const {
  if (!has_extrapolated()) return;
  if (known_) {
    result.counters = known_->counters;
    result.instructions = known_->instructions;
    result.policy_counters = known_->policy_counters;
    const double work = ratio(rounded(untimed_instructions_), known_->counters[Count::instructions]);
    scale_work(result, work, work);
  } else {
    extrapolate_counters(result);
  }
  result.warp_instructions = result.counters[Count::instructions];
  result.sampling = {1 - ratio(untimed_clusters_, queue_.clusters),
                     uncertain_cycles_ / static_cast<double>(result.end - result.start)};
}

}  // namespace warpsim
