#include "sim/gpu/steady_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpsim {
namespace {

constexpr double kTolerance = 0.03;      // between the halves of the window, in time
constexpr double kWorkTolerance = 0.04;  // and in instructions
constexpr double kLeastError = 0.005;    // a window that happens to be flat proves no more than this
constexpr Cycle kRamp = 4000;            // for queues and instruction caches to fill
constexpr Cycle kShortestWindow = 8000;  // longer than DRAM's rhythms of refresh and write batches
constexpr double kLongBlock = 50000;     // cycles, beside which the ramp is nothing
constexpr double kBusyDram = 0.4;        // of its peak; below this its traffic hardly sets the pace
constexpr double kBusyL2 = 0.6;          // of its busiest ports' time; likewise
constexpr double kMostOwed = 0.05;       // of its peak: traffic yet to come can slow the pace by no more
constexpr double kRoughError = 0.15;     // of a pace that is judged from one wave
constexpr size_t kMostWaves = 1024;      // remembered

double relative_gap(double a, double b) { return a + b > 0 ? 2 * std::abs(a - b) / (a + b) : 0; }

double dram_sectors(const Pace& pace) {
  return pace.per_cluster(Count::dram_read_sectors) + pace.per_cluster(Count::dram_write_sectors);
}

double share_of_l2_busy(const Config& config, const Reading& from, const Reading& to) {
  const double ticks = busiest_l2_ticks(to.counters) - busiest_l2_ticks(from.counters);
  return ticks / FineCycles::kPerCycle / (config.l2.partitions * config.l2.slices_per_partition) /
         static_cast<double>(to.time - from.time);
}

}  // namespace

double l2_sectors(const Config& config) { return static_cast<double>(config.l2.size.count) / kSectorBytes; }

double l2_dirty_sectors(const Config& config) {
  return l2_sectors(config) * std::min(config.l2.max_dirty_ways, config.l2.ways) / config.l2.ways;
}

SteadyState::SteadyState(const Config& config, u64 wave, u32 blocks_per_sm, u32 least_waves, const Reading& start)
    : config_(config), blocks_per_sm_(blocks_per_sm), least_waves_(least_waves), start_(start), starts_(wave) {}

void SteadyState::note_start(Cycle time) {
  if (open_.started == 0) start_.time = time;
  const Cycle period = time - std::exchange(starts_[open_.started % starts_.size()], time);
  if (open_.started++ < starts_.size()) return;
  ++open_.periods;
  open_.period_sum += static_cast<double>(period);
  open_.shortest = std::min(open_.shortest, period);
  open_.longest = std::max(open_.longest, period);
}

void SteadyState::note_block_end(u64 instructions) {
  ++open_.ended_blocks;
  open_.instructions += instructions;
}

std::optional<Pace> SteadyState::end_wave(const Reading& reading, u64 clusters_left) {
  if (open_.periods == 0) return std::nullopt;
  if (waves_.size() == kMostWaves) waves_.erase(waves_.begin(), waves_.begin() + kMostWaves / 2);
  open_.end = reading;
  waves_.push_back(std::exchange(open_, {.started = open_.started}));
  if (absorption_ && static_cast<double>(clusters_left) <= absorption_->clusters) {
    // No pace has been found, so the last clusters fill L2 in place of the first.
    absorption_.reset();
    least_waves_ = ~0U;
  }
  if (waves_.size() < least_waves_) return std::nullopt;
  if (!absorption_ && waves_.size() <= 2) {
    if (const auto pace = pace_of_long_blocks(); pace && l2_has_settled(*pace, clusters_left)) return pace;
  }
  if (!absorption_ && (absorption_ = absorption_in_latest_wave(clusters_left))) {
    start_.time = reading.time;
    waves_.clear();
    return std::nullopt;
  }
  const std::optional<Pace> pace = pace_of_latest_waves();
  return pace && l2_has_settled(*pace, clusters_left) ? pace : std::nullopt;
}

// Blocks that run long, and all equally long, need not be seen twice.
std::optional<Pace> SteadyState::pace_of_long_blocks() const {
  const Wave& last = waves_.back();
  const auto wave = static_cast<double>(starts_.size());
  // An SM may favour its oldest block, so some SMs must have ended their youngest.
  const bool seen_enough = static_cast<double>(last.periods) >= wave * (1 - 0.75 / blocks_per_sm_);
  const double spread = static_cast<double>(last.longest - last.shortest) / last.period();
  if (!seen_enough || last.period() < kLongBlock || spread > 2 * kTolerance) return std::nullopt;
  // The first wave's blocks move in step, and share their misses. Later ones drift apart, which a busy L2 feels.
  if (share_of_l2_busy(config_, start_, last.end) > kBusyL2) return std::nullopt;
  const u64 ended = last.started - starts_.size();
  return Pace{.cycles_per_cluster = last.period() / wave,
              .error = spread + kRamp / last.period(),
              .clusters = round_up(ended, starts_.size()),
              .from = start_,
              .to = last.end,
              .has_counters = false};
}

std::optional<Pace> SteadyState::pace_of_latest_waves() const {
  // The window grows with the wait, so that noise cannot pass for calm by being asked often enough.
  size_t half = std::max<size_t>(waves_.size() / 8, 1);
  const auto before = [&](size_t count) -> const Reading& { return waves_[waves_.size() - 1 - count].end; };
  while (2 * half < waves_.size() && before(0).time - before(2 * half).time < kShortestWindow) ++half;
  if (2 * half >= waves_.size() || before(2 * half).time - start_.time < kRamp) return std::nullopt;

  std::array<double, 2> periods{}, blocks{}, instructions{};
  double squares = 0;
  for (size_t i = 0; i < 2 * half; ++i) {
    const Wave& wave = waves_[waves_.size() - 1 - i];
    periods[i / half] += wave.period();
    squares += wave.period() * wave.period();
    blocks[i / half] += static_cast<double>(wave.ended_blocks);
    instructions[i / half] += static_cast<double>(wave.instructions);
  }
  const auto count = static_cast<double>(2 * half);
  const double mean = (periods[0] + periods[1]) / count, gap = relative_gap(periods[0], periods[1]);
  const double noise = std::sqrt(std::max(squares / count - mean * mean, 0.0) / (count - 1)) / mean;
  const double work_gap = relative_gap(instructions[0] * blocks[1], instructions[1] * blocks[0]);
  if (gap > kTolerance || noise > kTolerance || work_gap > kWorkTolerance) return std::nullopt;
  return Pace{.cycles_per_cluster = mean / static_cast<double>(starts_.size()),
              .error = gap + noise + kLeastError,
              .clusters = 2 * half * starts_.size(),
              .from = before(2 * half),
              .to = before(0)};
}

std::optional<Absorption> SteadyState::absorption_in_latest_wave(u64 clusters_left) const {
  const Wave& last = waves_.back();
  if (last.end.time - start_.time < kRamp) return std::nullopt;
  // In the first wave, only the clusters that have made way for others have done their work.
  const bool is_first = waves_.size() == 1;
  if (is_first && last.periods < starts_.size() / 2) return std::nullopt;
  const Pace pace{.cycles_per_cluster = last.period() / static_cast<double>(starts_.size()),
                  .error = kRoughError,
                  .clusters = is_first ? last.periods + starts_.size() / 2 : starts_.size(),
                  .from = is_first ? start_ : waves_[waves_.size() - 2].end,
                  .to = last.end};
  const double written = pace.per_cluster(&Footprint::Sectors::written);
  const double kept = written - pace.per_cluster(Count::dram_write_sectors);
  if (kept <= written / 4 || !keeps_dram_busy(pace, sectors_owed_to_dram(pace, clusters_left))) return std::nullopt;
  // What is read pushes dirty lines out too.
  const double share = written / (written + pace.per_cluster(Count::l2_miss_sectors));
  const double room = std::min(l2_dirty_sectors(config_), share * l2_sectors(config_)) - last.end.dirty_sectors;
  const double clusters = std::max(room, 0.0) / kept;
  const double measuring = static_cast<double>(kRamp + kShortestWindow) / pace.cycles_per_cluster;
  if (static_cast<double>(clusters_left) < 2 * (clusters + measuring)) return std::nullopt;
  return Absorption{pace, clusters};
}

// For each cluster, what will have to pass through DRAM and does not yet.
double SteadyState::sectors_owed_to_dram(const Pace& pace, u64 clusters_left) const {
  using Sectors = Footprint::Sectors;
  const auto outgrows = [&](double Sectors::* kind, double capacity) {
    return pace.to.footprint.*kind + pace.per_cluster(kind) * static_cast<double>(clusters_left) > capacity;
  };
  const auto owed = [&](double Sectors::* kind, Count passed) {
    return std::max(pace.per_cluster(kind) - pace.per_cluster(passed), 0.0);
  };
  return (outgrows(&Sectors::touched, l2_sectors(config_)) ? owed(&Sectors::read, Count::dram_read_sectors) : 0) +
         (outgrows(&Sectors::written, l2_dirty_sectors(config_)) ? owed(&Sectors::written, Count::dram_write_sectors)
                                                                 : 0);
}

// The sectors that DRAM could move in a cluster's time.
double SteadyState::dram_capacity(const Pace& pace) const {
  return config_.dram.peak_bytes_per_second() / kSectorBytes / (config_.sm.clock_mhz * 1e6) * pace.cycles_per_cluster;
}

bool SteadyState::keeps_dram_busy(const Pace& pace, double owed) const {
  return dram_sectors(pace) + owed >= kBusyDram * dram_capacity(pace);
}

// An L2 that is still filling gives a steady pace that will not last: it absorbs writes, serves what was left in it,
// and has yet to show whether anything is read twice.
bool SteadyState::l2_has_settled(const Pace& pace, u64 clusters_left) const {
  const double owed = sectors_owed_to_dram(pace, clusters_left);
  if (!keeps_dram_busy(pace, owed)) return true;
  const double moved = static_cast<double>(pace.to.counters[Count::dram_read_sectors]) + pace.to.footprint.written;
  return owed <= kMostOwed * dram_capacity(pace) && moved >= l2_sectors(config_) / config_.l2.partitions;
}

}  // namespace warpsim
