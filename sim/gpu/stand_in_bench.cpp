#include "sim/gpu/stand_in_bench.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "sim/gpu/trial.h"

namespace warpsim {
namespace {

using Warmth = StandInBench::Warmth;

constexpr size_t kMostTimingsKept = 1U << 14U;
constexpr u64 kOperandSlack = 256;  // a planner may shift an operand so far, to keep its alignment
constexpr u64 kWarmPieceBytes = 4096;

u64 shape_hash(const Launch& launch, std::span<const Warmth> warmth) {
  u64 hash = 0;
  const auto add = [&hash](const auto& items) {
    hash = XXH3_64bits_withSeed(std::data(items), std::size(items) * sizeof *std::data(items), hash);
  };
  add(std::array<u64, 2>{reinterpret_cast<std::uintptr_t>(launch.program.get()), launch.dynamic_shared_bytes});
  add(std::array{launch.grid, launch.block, launch.cluster});
  add(launch.parameters);
  add(warmth);
  add(std::array{launch.stand_in->team.members});
  for (const StandIn::Operand& operand : launch.stand_in->operands) add(std::array{operand.bytes});
  return hash;
}

u32 count_of(const StandIn::Loop& loop, const Launch& launch) {
  u32 count = launch.grid.x;
  if (loop.parameter_offset) std::memcpy(&count, &launch.parameters.at(*loop.parameter_offset), sizeof count);
  return count;
}

Launch with_count(const StandIn::Loop& loop, Launch launch, u32 count) {
  std::memcpy(
      loop.parameter_offset ? static_cast<void*>(&launch.parameters.at(*loop.parameter_offset)) : &launch.grid.x,
      &count, sizeof count);
  return launch;
}

// The runs from which one launch's timing is found.
class Trials {
 public:
  Trials(const Config& config, const SimOptions& options, std::span<const Warmth> warmth, const AddressSpace& memory)
      : config_(config), options_(options_for_trials(options)), warmth_(warmth), memory_(memory) {}

  Timing time(const Launch& launch, std::span<const StandIn::Loop> loops) {
    if (loops.empty()) return run(launch);
    const StandIn::Loop& loop = loops.front();
    const u32 count = count_of(loop, launch);
    // Both short counts leave the same remainder as the whole, and so have the same tail.
    const u64 shorter = loop.least + (count - std::min(count, loop.least)) % loop.stride,
              longer = shorter + loop.stride;
    if (count <= shorter + longer) return time(launch, loops.subspan(1));

    const Timing before = time(with_count(loop, launch, shorter), loops.subspan(1));
    return carry_on(before, time(with_count(loop, launch, longer), loops.subspan(1)),
                    static_cast<double>(count - longer) / loop.stride, config_);
  }

  double timed_cycles() const { return timed_cycles_; }

 private:
  Timing run(Launch launch) {
    const std::shared_ptr<const StandIn> stand_in = std::exchange(launch.stand_in, nullptr);
    const u32 members = std::max(stand_in->team.members, 1U);
    System system(config_, options_, members);
    copy_variables(launch, memory_, system.memory());
    for (u32 member = 0; member < members; ++member) {
      for (u32 operand = 0; operand < warmth_.size(); ++operand) add_operand(system, *stand_in, member, operand);
    }
    LaunchResult result =
        stand_in->team.members != 0
            ? run_team_trial(system, std::move(launch), members)
            : run_trial(system, std::move(launch), {.finds_l2_dirty = writes_mostly_cold_lines(*stand_in)});
    if (result.fault) {
      throw KernelFault(result.fault->kind(), fmt::format("error: warpsim has a bug: its stand-in for {} faulted\n{}",
                                                          stand_in->name, result.fault->what()));
    }
    const double timed_share = result.sampling->timed_share;
    Timing timing = timing_of(std::move(result), config_);
    timed_cycles_ += static_cast<double>(timing.cycles) * timed_share;
    return timing;
  }

  // Each such line must one day be written back, so it costs DRAM as much as if it pushed another out now.
  bool writes_mostly_cold_lines(const StandIn& stand_in) const {
    double balance = 0;
    for (size_t i = 0; i < warmth_.size(); ++i) {
      const StandIn::Operand& operand = stand_in.operands[i];
      if (operand.is_written) balance += static_cast<double>(operand.bytes) * (StandInBench::kAllWarm - 2 * warmth_[i]);
    }
    return balance > 0 && !options_.cold_caches;
  }

  // Of an operand that is partly warm, the warm pieces are scattered, since a short run may touch any part of it.
  void add_operand(System& system, const StandIn& stand_in, u32 member, u32 operand) const {
    const u64 address = StandIn::address_of(member * warmth_.size() + operand);
    const u64 bytes = stand_in.operands[operand].bytes + kOperandSlack;
    const bool is_mailbox = stand_in.team.members != 0 && operand == stand_in.team.mailbox;
    // The heap's regions take none of the GPU's room, of which operands that overlap could need too much.
    const RegionKind kind = is_mailbox && !config_.links.peer_access ? RegionKind::pinned : RegionKind::heap;
    system.memory().allocate_at(address, bytes, kind, fmt::format("operand {}", operand), member);
    if (is_mailbox) system.memory().open_to(address, kAllDevices);
    if (warmth_[operand] == 0 || !stand_in.operands[operand].is_read) return;
    for (u64 at = 0; at < bytes; at += kWarmPieceBytes) {
      if (XXH3_64bits(&at, sizeof at) % StandInBench::kAllWarm < warmth_[operand])
        system.note_copy_to(member, address + at, std::min(kWarmPieceBytes, bytes - at));
    }
  }

  const Config& config_;
  SimOptions options_;
  std::span<const Warmth> warmth_;
  const AddressSpace& memory_;
  double timed_cycles_ = 0;
};

}  // namespace

std::shared_ptr<const StandInBench::Result> StandInBench::time(const Launch& launch, std::span<const Warmth> warmth,
                                                               const AddressSpace& memory) {
  const u64 hash = shape_hash(launch, warmth);
  if (const auto found = entries_.find(hash); found != entries_.end()) return found->second.result;
  Trials trials(config_, options_, warmth, memory);
  Timing timing = trials.time(launch, launch.stand_in->loops);
  const double share = std::min(trials.timed_cycles() / static_cast<double>(std::max<Cycle>(timing.cycles, 1)), 1.0);
  if (entries_.size() == kMostTimingsKept) entries_.clear();
  return (entries_[hash] = {launch.program, std::make_shared<const Result>(Result{std::move(timing), share})}).result;
}

}  // namespace warpsim
