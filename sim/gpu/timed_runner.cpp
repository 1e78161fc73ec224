#include "sim/gpu/timed_runner.h"

#include <algorithm>
#include <utility>

#include "sim/gpu/series_tap.h"

namespace warpsim {
namespace {

void add(InstructionCounters& sum, const InstructionCounters& part) {
  sum.executed += part.executed;
  sum.active_lanes += part.active_lanes;
  sum.requests += part.requests;
  sum.sectors += part.sectors;
  sum.ideal_sectors += part.ideal_sectors;
  sum.passes += part.passes;
  sum.ideal_passes += part.ideal_passes;
  sum.atomic_conflicts += part.atomic_conflicts;
  sum.stalls += part.stalls;
  sum.stalls[Stall::selected] += part.executed;
}

}  // namespace

void TimedRunner::begin() {
  gpu_.prepare_memory();
  ++gpu_.timed_launches;
  timed_.emplace(grid_, *kernel_.timed_code(), grid_.account, occupancy.carve_out, gpu_.workers.count());
  gpu_.dispatcher.add(*this);
}

void TimedRunner::on_block_start(Multiprocessor& sm, Block& block, Cycle time) {
  Sm& timing = sm.timing();
  // A trial stands for a library's kernel, whose code the program has run before, unless caches are to be cold.
  const bool has_code = timing.has_met(*timed_) || (grid_.launch.trial && !gpu_.options.cold_caches);
  const Cycle code_ready =
      has_code ? 0 : first_fetch_.reserve(time, FineCycles::of(gpu_.config.dispatch.cycles_per_new_sm));
  timing.start_block(*timed_, block, time, code_ready);
  announce_start(block.index, sm.executor.sm(), time);
}

Cycle TimedRunner::on_block_end(const BlockEnd& block) {
  announce_end(block, *block.time);
  return *block.time + gpu_.config.dispatch.turnaround;
}

void TimedRunner::abort_timed_blocks() {
  if (!timed_) return;
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    if (Sm* timing = sm->timing_if_made()) timing->abort(*timed_, gpu_.now);
  }
}

std::optional<Cycle> TimedRunner::settled_at() const {
  Cycle last = not_before;
  if (!timed_) return last;
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    const Sm* timing = sm->timing_if_made();
    const std::optional<Cycle> settled = timing != nullptr ? timing->settled_at(*timed_) : 0;
    if (!settled) return std::nullopt;
    last = std::max(last, *settled);
  }
  return last;
}

void TimedRunner::add_profiles(LaunchResult& result) const {
  result.instructions.resize(grid_.program.machine.size());
  for (const std::vector<InstructionCounters>& profile : timed_->profiles) {
    for (size_t pc = 0; pc + 1 < profile.size(); ++pc) add(result.instructions[pc], profile[pc]);
  }
}

// Policies serve all launches, so where launches overlap their counts go to the first that ends.
void TimedRunner::add_policy_counters(PolicyCounters& sums, bool only_looks) {
  const auto take = [&](PolicyCounters& part) {
    for (auto& [name, count] : part) sums[name] += only_looks ? count : std::exchange(count, 0);
  };
  take(gpu_.policy_counters);
  gpu_.memory()->take_policy_counters(sums, only_looks);
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    if (Sm* timing = sm->timing_if_made()) take(timing->policy_counters);
  }
}

void TimedRunner::after_epoch() {
  SeriesTap* const series = gpu_.options.series;
  if (series == nullptr || !timed_ || gpu_.now <= start() ||
      (gpu_.now - series->origin) % series->interval >= gpu_.epoch)
    return;
  LaunchResult so_far{.launch = grid_.launch,
                      .occupancy = occupancy,
                      .start = start(),
                      .end = gpu_.now,
                      .timed_code = kernel_.timed_code()};
  for (size_t i = 0; i < so_far.counters.values.size(); ++i)
    so_far.counters.values[i] = gpu_.ledger.sum(grid_.account, static_cast<Count>(i));
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    if (const Sm* timing = sm->timing_if_made()) timing->add_open_time(*timed_, gpu_.now, so_far.counters);
  }
  add_profiles(so_far);
  // The ledger counts instructions as they are computed, which is ahead of their issue.
  for (const InstructionCounters& counted : so_far.instructions) so_far.warp_instructions += counted.executed;
  if (gpu_.timed_launches == 1) add_policy_counters(so_far.policy_counters, true);
  series->on_reading(so_far);
}

void TimedRunner::complete(LaunchResult& result, Cycle /*cycles*/) {
  if (!timed_) return;
  add_profiles(result);
  add_policy_counters(result.policy_counters, false);
  for (const Multiprocessor* sm : gpu_.sms.in_use()) {
    if (Sm* timing = sm->timing_if_made()) timing->forget(*timed_);
  }
  --gpu_.timed_launches;
}

}  // namespace warpsim
