#include "frontend/replay/program_what_if.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontend/code/modules.h"
#include "frontend/diagnosis/diagnose.h"
#include "frontend/diagnosis/what_if.h"

namespace warpsim {
namespace {

// Copying so many bytes takes about as long as timing one instruction.
constexpr u64 kBytesPerInstruction = 512;
constexpr u64 kBytesPerAllocation = 64;  // the same for looking at one of the program's allocations
// Launches whose sizes or times differ by less are much alike.
constexpr double kAlike = 1.1;
// After so many of a kernel's launches, only one that is its longest yet is tried.
constexpr size_t kFreeTrials = 4;

}  // namespace

ProgramWhatIf::ProgramWhatIf(const Config& config, SimOptions options, std::function<void(const std::string&)> say)
    : config_(config), options_(std::move(options)), say_(std::move(say)) {
  options_.observers.clear();
  options_.on_progress = nullptr;
}

// Whether a launch is worth trying is known only when it has ended, and by then it has changed its memory.
void ProgramWhatIf::copy_if_affordable(const Launch& launch, const AddressSpace& memory) {
  // What a kernel asks of the device runtime cannot be asked twice.
  if (launch.runtime != nullptr) return;
  if (launch.mode == Mode::functional || launch.stand_in) return;
  Kernel& kernel = kernels_[launch.program->kernel->name];
  const double threads = static_cast<double>(launch.grid.volume()) * static_cast<double>(launch.block.volume());
  if (threads <= kAlike * kernel.most_threads && kernel.copy_cost > allowance_) return;
  const LaunchSnapshot& snapshot = snapshots_.try_emplace(launch.id, launch, memory).first->second;
  kernel.most_threads = std::max(kernel.most_threads, threads);
  kernel.copy_cost = snapshot.bytes() + kBytesPerAllocation * memory.regions().size();
  allowance_ -= std::min(allowance_, kernel.copy_cost);
}

void ProgramWhatIf::on_launch_end(const LaunchActivity& launch) {
  snapshots_.erase(launch.result.launch.id);
  if (launch.result.was_timed()) allowance_ += kBytesPerInstruction * launch.result.warp_instructions;
}

void ProgramWhatIf::add_gains(const LaunchResult& result, LaunchReport& launch) {
  if (changes_for(launch).empty()) return;
  const double ns = duration_ns(launch);
  std::vector<Trial>& trials = kernels_[launch.kernel].trials;
  auto trial = std::ranges::find_if(trials, [&](const Trial& other) {
    return other.grid == launch.grid && other.block == launch.block && ns < kAlike * other.ns && other.ns < kAlike * ns;
  });
  if (trial == trials.end()) {
    const auto snapshot = snapshots_.find(launch.id);
    const bool is_longest = std::ranges::all_of(trials, [&](const Trial& other) { return ns > other.ns; });
    if (snapshot == snapshots_.end() || (trials.size() >= kFreeTrials && !is_longest)) return;
    trial = trials.insert(trials.end(), try_changes(snapshot->second, result, launch));
  }
  for (const WhatIfChange& change : changes_for(launch)) {
    const auto speedup = trial->speedups.find(std::string(change.name()));
    if (speedup != trial->speedups.end()) change.note_gain(launch, std::round(ns / speedup->second));
  }
}

// The caches start otherwise than they did in the program, so each change is compared with an unchanged repeat.
ProgramWhatIf::Trial ProgramWhatIf::try_changes(const LaunchSnapshot& snapshot, const LaunchResult& result,
                                                const LaunchReport& launch) const {
  SimOptions bounded = options_;
  // A kernel that waits for the host, or for another kernel, would now wait for ever.
  bounded.max_instructions = 10 * result.warp_instructions + 1'000'000;
  Trial trial{launch.grid, launch.block, duration_ns(launch)};
  const std::optional<double> unchanged_ns = snapshot.time_ns(snapshot.launch(), config_, bounded);
  for (WhatIfChange& change : changes_for(launch)) {
    Config config = config_;
    SimOptions options = bounded;
    Launch changed = snapshot.launch();
    change.apply_to_gpu(config, options);
    change.apply_to_launch(config, changed);
    if (const auto ns = unchanged_ns ? snapshot.time_ns(changed, config, options) : std::nullopt) {
      trial.speedups.emplace(change.name(), *unchanged_ns / *ns);
    } else {
      say_(fmt::format("warning: {} does not run alone on a copy of its memory, so {} keeps its estimate",
                       readable_name(launch.kernel), change.name()));
    }
  }
  return trial;
}

}  // namespace warpsim
