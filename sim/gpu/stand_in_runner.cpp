#include "sim/gpu/stand_in_runner.h"

#include <algorithm>
#include <cmath>

namespace warpsim {

void StandInRunner::begin() try {
  const StandIn& stand_in = *grid_.launch.stand_in;
  takes_time = false;
  compute_values(stand_in);
  if (grid_.launch.mode == Mode::functional) {
    next = clusters;
    if (stand_in.meet) meet(gpu_.now);
    return;
  }
  find_time(stand_in);
  ask_for_sms();
} catch (const KernelFault& fault) {
  stop(fault);
}

void StandInRunner::compute_values(const StandIn& stand_in) {
  const AddressSpace& memory = gpu_.world.memory;
  if (stand_in.compute && (gpu_.options.mode != Mode::estimate || stand_in.computes_in_estimate))
    stand_in.compute(memory, gpu_.workers);
  const u64 granule = gpu_.config.host.migration_granule.count;
  for (const StandIn::Operand& operand : stand_in.operands) {
    const Region* region = memory.find(operand.address);
    if (region == nullptr || !region->holds(operand.address, operand.bytes)) continue;
    if (operand.is_written) memory.mark_written(operand.address, operand.bytes);
    if (region->kind != RegionKind::managed) continue;
    for (u64 at = operand.address / granule * granule; at < operand.address + operand.bytes; at += granule)
      grid_.managed_granules.insert(at);
  }
}

void StandInRunner::find_time(const StandIn& stand_in) {
  u64 bytes = 0;
  for (const StandIn::Operand& operand : stand_in.operands) bytes += operand.bytes;
  std::vector<StandInBench::Warmth> warmth;
  warmth.reserve(stand_in.operands.size());
  for (const StandIn::Operand& operand : stand_in.operands) {
    // The operands are read side by side, so half of the others come before the middle of this one.
    const u64 others = (bytes - operand.bytes) / 2;
    // What lies in no allocation is a workspace, which one kernel of a call has just written for the next.
    const double share = gpu_.world.memory.find(operand.address) != nullptr
                             ? gpu_.share_in_l2(operand.address, operand.bytes, others)
                             : gpu_.share_kept_in_l2(operand.bytes + others);
    warmth.push_back(static_cast<StandInBench::Warmth>(std::lround(share * StandInBench::kAllWarm)));
  }
  timed_ = gpu_.bench.time(grid_.launch, warmth, gpu_.world.memory);
  cycles_ = timed_->timing.cycles;
  for (const bool is_written : {false, true}) {
    for (const StandIn::Operand& operand : stand_in.operands) {
      if (operand.is_written == is_written) gpu_.renew_in_l2(operand.address, operand.bytes);
    }
  }
}

// The dispatcher is asked for one wave, in which all the blocks of an SM count as one.
void StandInRunner::ask_for_sms() {
  const u64 blocks = grid_.launch.grid.volume(), sms = gpu_.sms.size();
  const auto together = static_cast<u32>(std::min<u64>(ceil_div(blocks, sms), occupancy.blocks));
  occupancy.blocks /= together;
  occupancy.warps *= together;
  occupancy.shared_bytes *= together;
  clusters = std::min(ceil_div(blocks, together), sms);
  if (grid_.launch.stand_in->meet) {
    gpu_.team_sms += clusters;
    gpu_.team_end = kNever;
  } else if (blocks > sms * together && gpu_.team_sms != 0 && gpu_.team_sms < sms) {
    clusters = share_sms_with_teams(sms);
  }
  cluster_blocks = 1;
  untimed_per_sm = ~0U;
  gpu_.dispatcher.add(*this);
}

// A kernel of several waves does not wait for the SMs that a collective holds. Its other SMs do their share meanwhile.
u64 StandInRunner::share_sms_with_teams(u64 sms) {
  const u64 left = sms - gpu_.team_sms;
  const auto beside = std::clamp<u64>(std::max<Cycle>(gpu_.team_end - not_before, 0), 0, cycles_ * sms / left);
  cycles_ += static_cast<Cycle>(beside * gpu_.team_sms / sms);
  return left;
}

void StandInRunner::start_cluster(u64 /*cluster*/, std::span<const u32> sms, Cycle time) {
  held_sms_.push_back(sms.front());
  ++gpu_.resident_blocks;
  gpu_.made_progress = true;
  if (grid_.launch.stand_in->meet) {
    if (next == clusters) meet(time);
    return;
  }
  end_ = time + cycles_;
  gpu_.dispatcher.release(sms.front(), occupancy, end_);
  if (next == clusters) not_before = end_;  // which lets the clock jump there
}

void StandInRunner::meet(Cycle time) {
  not_before = end_ = kNever;
  const Clocks clocks = gpu_.config.clocks();
  grid_.launch.stand_in->meet(clocks.nanoseconds(time).count, [this, clocks, time](double last_ns) {
    not_before = end_ = gpu_.team_end = std::max(time, clocks.nearest_cycle(Nanoseconds(last_ns))) + cycles_;
    for (const u32 sm : held_sms_) gpu_.dispatcher.release(sm, occupancy, end_);
  });
}

std::optional<Cycle> StandInRunner::settled_at() const {
  if (is_stopped() || (!timed_ && !grid_.launch.stand_in->meet)) return gpu_.now;
  return gpu_.now > end_ ? std::optional(end_) : std::nullopt;
}

void StandInRunner::complete(LaunchResult& result, Cycle /*cycles*/) {
  gpu_.resident_blocks -= held_sms_.size();
  if (result.launch.stand_in->meet) gpu_.team_sms -= held_sms_.size();
  if (!timed_) return;
  const Timing& timing = timed_->timing;
  result.occupancy = occupancy_of(gpu_.config, result.launch);
  result.counters = timing.counters;
  result.instructions = timing.instructions;
  result.policy_counters = timing.policy_counters;
  result.warp_instructions = timing.counters[Count::instructions];
  if (result.sampling || timed_->timed_share < 1) result.sampling = {timed_->timed_share, timing.error};
}

}  // namespace warpsim
