// How the machine follows a Sampler. A launch that leaves blocks untimed keeps the GPU until they would have ended.
#include <algorithm>

#include "sim/gpu/machine.h"

namespace warpsim {

using Phase = Sampler::Phase;

Reading Gpu::Machine::reading_of(const RunningLaunch& launch, Cycle time) const {
  Reading reading{.time = time, .footprint = launch.sampler->footprint.sectors()};
  if (memory_) reading.dirty_sectors = static_cast<double>(memory_->dirty_lines() * count_sectors(kAllSectors));
  for (size_t i = 0; i < reading.counters.values.size(); ++i)
    reading.counters.values[i] = ledger_.sum(launch.grid.account, static_cast<Count>(i));
  return reading;
}

void Gpu::Machine::begin_sampling(RunningLaunch& launch) {
  const Launch& described = launch.grid.launch;
  const TimingMemo::Key key = memo_.key_of_next(described);
  if (described.cooperative || described.sm_count != 0 || options_.max_instructions || reads_clock(launch.grid)) {
    return;
  }
  if (launches_.size() == 1 && !polls_memory(launch.grid)) launch.memo_key = key;
  auto known = launch.memo_key ? memo_.find(key) : nullptr;
  launch.repeats = known != nullptr;
  launch.takes_time = !launch.repeats;
  launch.sampler = std::make_unique<Sampler>(launch.grid, launch, std::move(known));
  if (launch.repeats) dispatcher_.keep_for(&launch);
}

void Gpu::Machine::sample_start(RunningLaunch& launch, Cycle time) {
  Sampler& sampler = *launch.sampler;
  if (sampler.note_start(time)) {
    const auto shares = [&](const RunningLaunch& other) { return &other != &launch && other.resident_blocks != 0; };
    if (std::ranges::any_of(launches_, shares)) return sampler.restart(reading_of(launch, time));
    sampler.end_wave(reading_of(launch, time));
    if (sampler.phase() == Phase::draining) dispatcher_.keep_for(&launch);
  }
  if (sampler.phase() == Phase::draining || launch.next == launch.clusters) dispatcher_.remove(launch);
}

void Gpu::Machine::steer_sampling() {
  bool hastens = false;
  for (RunningLaunch& launch : launches_) {
    if (!launch.sampler || launch.stopped) continue;
    steer_sampling(launch);
    hastens |= launch.sampler->hastens_write_backs();
  }
  if (memory_) memory_->hasten_write_backs(hastens);
}

void Gpu::Machine::steer_sampling(RunningLaunch& launch) {
  Sampler& sampler = *launch.sampler;
  const auto resume = [&](bool timed) {
    launch.takes_time = timed;
    dispatcher_.remove(launch);
    if (launch.next != launch.clusters) dispatcher_.add(launch);
  };
  if (sampler.phase() == Phase::draining) {
    if (const std::optional<Cycle> drained = launch.resident_blocks == 0 ? last_write_of(launch) : std::nullopt) {
      sampler.begin_untimed(reading_of(launch, *drained));
      resume(false);
    } else if (sampler.is_overdue(now_)) {
      sampler.time_the_rest();
      dispatcher_.keep_for(nullptr);
      resume(true);
    }
  }
  if (sampler.phase() == Phase::pausing) dispatcher_.remove(launch);
  if (sampler.phase() == Phase::pausing && sampler.is_overdue(now_)) {
    launch.not_before = sampler.end_untimed(reading_of(launch, now_));
    sampler.time_the_rest();
    resume(true);
  }
  const bool is_last = sampler.phase() == Phase::untimed && launch.next == launch.clusters;
  if (launch.resident_blocks == 0 && (is_last || sampler.phase() == Phase::pausing)) {
    launch.not_before = sampler.end_untimed(reading_of(launch, now_));
    resume(true);
  }
  if (sampler.phase() == Phase::timing && dispatcher_.keeper() == &launch && now_ >= launch.not_before)
    dispatcher_.keep_for(nullptr);
}

// Untimed blocks pass L2 by. Approximation: a launch that touches more than it holds leaves nothing of use there, and
// any other leaves the buffers that its arguments point into, if it touches most of them.
void Gpu::Machine::leave_in_l2(const RunningLaunch& launch) {
  const double touched = launch.sampler->touched_sectors();
  if (touched > l2_sectors(config_)) {
    copied_.clear();
    return flush_l2_if_idle();
  }
  const std::vector<const Region*> buffers = world_.memory.pointed_into_by(launch.grid.launch.parameters);
  u64 bytes = 0;
  for (const Region* buffer : buffers) bytes += buffer->bytes;
  if (static_cast<double>(bytes) > 2 * touched * kSectorBytes) return;
  for (const Region* buffer : buffers) note_copy_to(buffer->address, buffer->bytes);
}

void Gpu::Machine::end_sampling(RunningLaunch& launch, LaunchResult& result, Cycle cycles) {
  if (dispatcher_.keeper() == &launch) dispatcher_.keep_for(nullptr);
  result.sampling.emplace();
  if (!launch.sampler || launch.stopped) return;
  const Sampler& sampler = *launch.sampler;
  sampler.complete(result);
  if (sampler.has_extrapolated()) leave_in_l2(launch);
  if (!launch.memo_key) return;
  if (launch.repeats) {
    const auto known = memo_.find(*launch.memo_key);
    if (known && known->counters[Count::instructions] != result.warp_instructions) memo_.forget(*launch.memo_key);
  } else if (!launch.had_company) {
    const bool ran_whole = !sampler.has_extrapolated() || result.launch.mode == Mode::sampled;
    memo_.record(*launch.memo_key, result.launch,
                 {cycles, result.sampling->error_estimate, sampler.touched_sectors(), ran_whole, result.counters,
                  result.instructions, result.policy_counters});
  }
}

}  // namespace warpsim
