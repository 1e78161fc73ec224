#include "sim/gpu/sampled_runner.h"

#include "sim/gpu/loop_shortcut.h"

namespace warpsim {

using Phase = Sampler::Phase;

bool SampledRunner::can_sample(const Launch& launch, const BoundCode& code, const SimOptions& options) {
  return !launch.cooperative && !launch.runtime && launch.sm_count == 0 && !options.max_instructions &&
         !code.reads_clock && !code.cancels_clusters && !(launch.trial && launch.trial->is_timed_whole);
}

void SampledRunner::begin() {
  const bool polls = kernel_.code().polls_memory;
  if (gpu_.launches == 1 && !polls)
    memo_key_ = gpu_.memo.key_of(grid_, kernel_, gpu_.world.memory, gpu_.options.cold_caches);
  if (memo_key_) reused_ = gpu_.memo.find(*memo_key_);
  known_ = reused_;
  if (!known_ && gpu_.launches == 1 && !polls && !grid_.needs_products && !grid_.launch.trial &&
      gpu_.options.observers.empty())
    known_ = time_with_short_loop(gpu_, grid_, *kernel_.timed_code());
  sampler_.emplace(grid_, *this, polls, known_);
  if (!known_) return TimedRunner::begin();
  takes_time = false;
  gpu_.dispatcher.reserve_for(this);
}

Reading SampledRunner::reading_at(Cycle time) const {
  Reading reading{.time = time, .footprint = sampler_->footprint.sectors()};
  if (const MemorySystem* memory = gpu_.memory())
    reading.dirty_sectors = static_cast<double>(memory->dirty_lines() * count_sectors(kAllSectors));
  for (size_t i = 0; i < reading.counters.values.size(); ++i)
    reading.counters.values[i] = gpu_.ledger.sum(grid_.account, static_cast<Count>(i));
  return reading;
}

// Observers hear only of the timed blocks, as the times of the others would mean nothing beside theirs.
void SampledRunner::on_block_start(Multiprocessor& sm, Block& block, Cycle time) {
  if (block.timed) return TimedRunner::on_block_start(sm, block, time);
  add_successors(block);
}

void SampledRunner::on_cluster_start(Cycle time) {
  if (sampler_->note_start(time)) {
    if (gpu_.resident_blocks != resident_blocks()) return sampler_->restart(reading_at(time));
    sampler_->end_wave(reading_at(time));
    if (sampler_->phase() == Phase::draining) gpu_.dispatcher.reserve_for(this);
  }
  if (sampler_->phase() == Phase::draining || next == clusters) gpu_.dispatcher.remove(*this);
}

Cycle SampledRunner::on_block_end(const BlockEnd& block) {
  if (!block.time) {
    sampler_->note_untimed_end(block.instructions, gpu_.now);
    return gpu_.now;
  }
  sampler_->note_timed_end(block.instructions);
  return TimedRunner::on_block_end(block);
}

void SampledRunner::on_requests(std::span<const Request> requests) {
  if (resident_blocks() != 0) sampler_->footprint.note(requests);
}

void SampledRunner::resume(bool timed) {
  takes_time = timed;
  gpu_.dispatcher.remove(*this);
  if (next != clusters) gpu_.dispatcher.add(*this);
}

// The blocks that follow may start only when the untimed ones would have ended.
void SampledRunner::end_untimed_stretch() { not_before = sampler_->end_untimed(reading_at(gpu_.now)); }

void SampledRunner::release_gpu() {
  if (gpu_.dispatcher.reserved_for() == this) gpu_.dispatcher.reserve_for(nullptr);
}

// Timed and untimed blocks never run together, so each change between them waits for the SMs to empty. Blocks that stay
// too long may be waiting for others that have not started; then the rest of the launch is timed.
void SampledRunner::after_epoch() {
  if (is_stopped()) return;
  Sampler& sampler = *sampler_;
  const bool is_empty = resident_blocks() == 0;
  if (sampler.phase() == Phase::draining) {
    if (const std::optional<Cycle> drained = is_empty ? TimedRunner::settled_at() : std::nullopt) {
      sampler.begin_untimed(reading_at(*drained));
      resume(false);
    } else if (sampler.is_overdue(gpu_.now)) {
      sampler.time_the_rest();
      gpu_.dispatcher.reserve_for(nullptr);
      resume(true);
    }
  }
  if (sampler.phase() == Phase::pausing) gpu_.dispatcher.remove(*this);
  if (sampler.phase() == Phase::pausing && sampler.is_overdue(gpu_.now)) {
    end_untimed_stretch();
    sampler.time_the_rest();
    resume(true);
  }
  const bool is_last = sampler.phase() == Phase::untimed && next == clusters;
  if (is_empty && (is_last || sampler.phase() == Phase::pausing)) {
    end_untimed_stretch();
    resume(true);
  }
  if (sampler.phase() == Phase::timing && gpu_.now >= not_before) release_gpu();
}

std::optional<Cycle> SampledRunner::settled_at() const {
  if (is_stopped() && known_) return gpu_.now;
  if (is_stopped() || sampler_->phase() == Phase::timing) return TimedRunner::settled_at();
  // The clock must first reach the end of the blocks that were not timed.
  return sampler_->phase() == Phase::over && gpu_.now > not_before ? std::optional(not_before) : std::nullopt;
}

void SampledRunner::complete(LaunchResult& result, Cycle cycles) {
  TimedRunner::complete(result, cycles);
  release_gpu();
  if (is_stopped()) return;
  sampler_->complete(result);
  if (sampler_->has_extrapolated()) leave_in_l2(result.launch);
  if (memo_key_) update_memo(result, cycles);
}

// Untimed blocks pass L2 by. Approximation: a launch that touches more than it holds leaves nothing of use there, and
// any other leaves the buffers that its arguments point into, if it touches most of them.
void SampledRunner::leave_in_l2(const Launch& launch) {
  const double touched = sampler_->touched_sectors();
  if (touched > l2_sectors(gpu_.config)) return gpu_.flush_l2();
  const std::vector<const Region*> buffers = gpu_.world.memory.pointed_into_by(launch.parameters);
  u64 bytes = 0;
  for (const Region* buffer : buffers) bytes += buffer->bytes;
  if (static_cast<double>(bytes) > 2 * touched * kSectorBytes) return;
  for (const Region* buffer : buffers) gpu_.leave_in_l2(buffer->address, buffer->bytes);
}

void SampledRunner::update_memo(const LaunchResult& result, Cycle cycles) {
  if (reused_) {
    if (reused_->counters[Count::instructions] != result.warp_instructions) gpu_.memo.forget(*memo_key_);
  } else if (!had_company()) {
    const bool ran_whole = !sampler_->has_extrapolated() || result.launch.mode == Mode::sampled;
    gpu_.memo.record(*memo_key_, result.launch,
                     {cycles, result.sampling->error_estimate, sampler_->touched_sectors(), ran_whole, result.counters,
                      result.instructions, result.policy_counters});
  }
}

}  // namespace warpsim
