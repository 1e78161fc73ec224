#include "sim/gpu/timing_memo.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

namespace warpsim {
namespace {

constexpr double kAgreement = 0.02;
constexpr size_t kMostEntries = 4096;

// If the data steered the kernel differently, one of these shows it.
constexpr std::array kWorkCounts{Count::instructions,          Count::global_load_sectors, Count::global_store_sectors,
                                 Count::global_atomic_sectors, Count::shared_load_passes,  Count::shared_store_passes,
                                 Count::shared_atomic_passes};

u64 hash_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

}  // namespace

TimingMemo::Key TimingMemo::key_of_next(const Launch& launch) {
  std::string identity(launch.parameters.begin(), launch.parameters.end());
  const auto add = [&](u64 value) { identity += ',' + std::to_string(value); };
  identity += launch.program->kernel->name;
  add(launch.program->machine.size());
  for (const Dim3& shape : {launch.grid, launch.block, launch.cluster}) {
    for (const u32 extent : {shape.x, shape.y, shape.z}) add(extent);
  }
  add(launch.dynamic_shared_bytes);
  add(launch.shared_carve_out_percent.value_or(~0U));
  add(std::exchange(previous_, hash_of(identity)));
  add(reinterpret_cast<std::uintptr_t>(launch.program.get()));
  return hash_of(identity);
}

std::shared_ptr<const Timing> TimingMemo::find(Key key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? found->second.confirmed : nullptr;
}

void TimingMemo::record(Key key, const Launch& launch, Timing timing) {
  if (entries_.size() == kMostEntries) entries_.clear();
  const Entry last = std::exchange(entries_[key], {launch.program, timing.cycles, timing.counters});
  const auto same = [&](Count count) { return last.counters[count] == timing.counters[count]; };
  if (!last.program || !std::ranges::all_of(kWorkCounts, same)) return;
  const auto gap = static_cast<double>(std::abs(last.cycles - timing.cycles)) /
                   static_cast<double>(std::max<Cycle>(timing.cycles, 1));
  if (gap > kAgreement) return;
  // One agreement may be a pause in the caches' warming.
  entries_[key].agreed = true;
  if (!last.agreed) return;
  timing.error += gap;
  entries_[key].confirmed = std::make_shared<const Timing>(std::move(timing));
}

}  // namespace warpsim
