#include "sim/sanitizer/checked_launch.h"

#include "sim/exec/stepper.h"

namespace warpsim {

void CheckedWarp::set_written(u64 local_address, u64 bytes, u32 lane, bool is_written) {
  const u64 end = ceil_div(local_address + bytes, 4);
  if (local_written.size() < end) local_written.resize(end);
  for (u64 word = local_address / 4; word < end && (is_written || bytes >= 4); ++word)
    local_written[word] = is_written ? local_written[word] | 1U << lane : local_written[word] & ~(1U << lane);
}

bool Findings::wants(const Key& key, u32 extent) const {
  const auto found = places_.find(key);
  return found == places_.end() || found->second.extent < extent;
}

void Findings::add(const Key& key, const FaultSite& site, std::string_view cause, std::string_view hint, u32 extent) {
  if (!wants(key, extent)) return;
  const bool is_error = key.kind != BugKind::same_value_race;
  const auto [place, is_new] = places_.try_emplace(key, Place{bugs_.size()});
  if (is_new) bugs_.emplace_back();
  place->second.extent = extent;
  Bug& bug = bugs_[place->second.index];
  bug = {key.kind, thread_message(site, is_error ? "error" : "warning", cause, hint), is_error, true};
  Stepper* stepper = site.warp.block->executor->world().options.stepper;
  if (stepper != nullptr && is_new && is_error) stepper->on_fault(bug.message, &site.warp, site.lane);
}

std::vector<Bug> Findings::take() {
  const auto has = [this](BugKind kind) { return std::ranges::count(bugs_, kind, &Bug::kind) != 0; };
  const auto drop = [this](BugKind kind) { std::erase_if(bugs_, [kind](const Bug& bug) { return bug.kind == kind; }); };
  // The write that a read has missed may be the other half of a race, and an overrun races with the next array's users.
  if (has(BugKind::race) || has(BugKind::stream_race) || has(BugKind::array_overrun))
    drop(BugKind::uninitialised_value);
  if (has(BugKind::race) || has(BugKind::stream_race)) drop(BugKind::same_value_race);
  std::ranges::stable_partition(bugs_, [](const Bug& bug) { return bug.kind == BugKind::array_overrun; });
  places_.clear();
  return std::exchange(bugs_, {});
}

}  // namespace warpsim
