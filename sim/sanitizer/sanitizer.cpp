#include "sim/sanitizer/sanitizer.h"

#include <fmt/core.h>

#include "sim/exec/bad_address.h"
#include "sim/sanitizer/race_message.h"

namespace warpsim {
namespace {

constexpr size_t kMostErrorsInFault = 8;
constexpr size_t kMostProgramsRemembered = 1024;

bool is_host_visible(const Region* region) {
  return region != nullptr && (region->kind == RegionKind::pinned || region->kind == RegionKind::managed);
}

}  // namespace

const CheckedLaunch* Sanitizer::launch_of(u32 block) const {
  const auto after =
      std::ranges::upper_bound(launches_, block, {}, [](const auto& launch) { return launch->first_block; });
  return after != launches_.begin() && after[-1]->has_block(block) ? after[-1].get() : nullptr;
}

bool Sanitizer::is_unordered(const CheckedLaunch& launch, const Task& task) const {
  return launch.task != nullptr && !launch.talks_to_host && !launch.task->is_ordered_with(task);
}

void Sanitizer::forget_settled() {
  std::erase_if(launches_, [this](const auto& launch) {
    return !launch->is_running && (launch->task == nullptr || streams.is_settled(*launch->task));
  });
  std::erase_if(transfers_, [this](const TransferSide& side) { return streams.is_settled(*side.task); });
  if (launches_.empty() && !flags_.empty()) flags_ = {};
}

void Sanitizer::begin_launch(const Grid& grid) {
  forget_settled();
  if (grid.launch.stand_in) return;
  if (grid.launch.grid.volume() > ~0U - next_block_) {
    if (!running_.empty() || grid.launch.grid.volume() >= ~0U)
      throw InputError("--sanitize cannot follow more than 2^32 blocks at once");
    for (const Region* region : memory_.regions()) region->shadow.reset();
    launches_.clear();
    next_block_ = 1;
  }
  if (traits_.size() == kMostProgramsRemembered) traits_.clear();
  auto& traits = traits_[&grid.program];
  if (!traits) traits = std::make_shared<const ProgramTraits>(grid.launch.program);

  auto launch = std::make_unique<CheckedLaunch>(
      CheckedLaunch{traits, grid.launch.task, grid.launch.grid, grid.launch.block, next_block_, next_block_});
  next_block_ += static_cast<u32>(grid.launch.grid.volume());
  if (const Task* task = launch->task.get()) {
    const auto first = std::ranges::find_if(launches_, [&](const auto& other) { return is_unordered(*other, *task); });
    if (first != launches_.end()) launch->first_unordered_block = (*first)->first_block;
    std::ranges::copy_if(transfers_, std::back_inserter(launch->unordered_transfers),
                         [&](const TransferSide& side) { return !side.task->is_ordered_with(*task); });
  }
  running_[&grid] = launches_.emplace_back(std::move(launch)).get();
}

void Sanitizer::end_launch(Grid& grid) {
  if (grid.launch.task) streams.note_finished(*grid.launch.task);
  const auto running = running_.extract(&grid);
  if (!running) return;
  CheckedLaunch& launch = *running.mapped();
  launch.is_running = false;
  launch.unordered_transfers.clear();
  std::string errors;
  size_t count = 0;
  for (const Bug& bug : launch.findings.take()) {
    // A loop of launches would repeat a warning, each time with other addresses.
    if (!bug.is_error && !said_.insert(bug.message.substr(0, bug.message.find(" warning: "))).second) continue;
    report(bug);
    if (!bug.is_error) grid.warnings.push_back(bug.message);
    if (bug.is_error && count++ < kMostErrorsInFault) errors += (errors.empty() ? "" : "\n") + bug.message;
  }
  if (count > kMostErrorsInFault)
    errors += fmt::format("\nand {} more, which --json lists", count - kMostErrorsInFault);
  if (count == 0) return;
  grid.fault = grid.fault ? KernelFault(grid.fault->kind(), errors + '\n' + grid.fault->what())
                          : KernelFault(FaultKind::sanitizer, errors);
}

void Sanitizer::reset() {
  launches_.clear();
  running_.clear();
  transfers_.clear();
  arrived_in_cluster_.clear();
  streams = {};
}

void Sanitizer::begin_block(Block& block) {
  if (!block.checks) block.checks = std::make_unique<CheckedBlock>();
  CheckedBlock& own = CheckedBlock::of(block);
  own.launch = running_.at(block.grid);
  own.order.start(own.launch->first_block + static_cast<u32>(block.index), block.grid->warps);
  const u64 sectors = ceil_div(block.shared.size(), kSectorBytes);
  if (own.shadow && own.shared_written.size() == sectors) {
    own.shadow->clear();
  } else {
    own.shadow.emplace(0, block.shared.size());
  }
  own.held_reads.clear();
  own.shared_written.assign(sectors, 0);
  // The scratch of cooperative groups is theirs to get right, and they do read it before writing it.
  if (block.grid->program.uses_shared_scratch)
    std::fill_n(own.shared_written.begin(), address_map::kSharedBegin / kSectorBytes, ~0U);
  own.warps.assign(block.grid->warps, {});
  own.flags.clear();
  own.mbarriers.clear();
  own.columns.clear();
  own.latest_flags_read = {};
  own.arrived_at_barrier = {};
  own.last_passed_pc.reset();
}

void Sanitizer::end_block(Block& block) {
  const auto is_other = [&](const Block* member) { return member != nullptr && member != &block; };
  if (block.cluster && std::ranges::none_of(block.cluster->blocks, is_other))
    arrived_in_cluster_.erase(block.cluster.get());
}

std::optional<std::string> Sanitizer::launch_that_touched(u64 address, u64 bytes, bool writes, const Task* task) const {
  const auto is_rival = [&](const CheckedLaunch& launch) {
    return task != nullptr ? is_unordered(launch, *task)
                           : launch.task != nullptr && !launch.talks_to_host && !streams.host_has_seen(*launch.task);
  };
  const Region* region = memory_.find(address);
  if (region == nullptr || !region->shadow ||
      std::ranges::none_of(launches_, [&](const auto& one) { return is_rival(*one); }))
    return std::nullopt;
  std::optional<std::string> found;
  for_each_sector(address, std::min(bytes, region->address + region->bytes - address), [&](u64 sector, u32 mask, u64) {
    for (const Visit& visit : region->shadow->at(sector)) {
      if (found || (visit.bytes & mask) == 0 || !(writes || visit.is(Visit::kWrites))) continue;
      const CheckedLaunch* launch = launch_of(visit.block);
      if (launch != nullptr && is_rival(*launch))
        found = describe_visit(*launch, visit, std::countr_zero(visit.bytes & mask), Apart::launches);
    }
  });
  return found;
}

void Sanitizer::add_transfer(const TransferSide& side) {
  forget_settled();
  const Region* region = memory_.find(side.address);
  if (region == nullptr) return;
  std::optional<std::string> rival;
  const bool has_gaps = side.row_pitch > side.row_bytes;
  for (u64 row = 0; row < side.span && !rival; row += has_gaps ? side.row_pitch : side.span)
    rival =
        launch_that_touched(side.address + row, has_gaps ? side.row_bytes : side.span, side.writes, side.task.get());
  for (const TransferSide& other : transfers_) {
    if (!rival && (side.writes || other.writes) && other.overlaps(side) && !other.task->is_ordered_with(*side.task))
      rival = other.describe();
  }
  if (rival && said_.insert(side.describe()).second) {
    report({BugKind::stream_race, fmt::format("error: race on {}: nothing orders {} with {}\nhint: {}",
                                              describe(*region), side.describe(), *rival, kStreamRaceHint)});
  }
  transfers_.push_back(side);
  for (const auto& [grid, launch] : running_) {
    if (is_unordered(*launch, *side.task)) launch->unordered_transfers.push_back(side);
  }
}

bool Sanitizer::has_launch_that_polls() const {
  return std::ranges::any_of(running_,
                             [](const auto& entry) { return std::ranges::any_of(entry.first->plans, &OpPlan::polls); });
}

std::vector<Sanitizer::Hazard> Sanitizer::host_hazards() const {
  std::vector<Hazard> hazards;
  // The host may know from a flag of how far the device has come.
  if (std::ranges::any_of(launches_, [this](const auto& launch) {
        return launch->talks_to_host && launch->task != nullptr && !streams.host_has_seen(*launch->task);
      }))
    return hazards;
  for (const auto& launch : launches_) {
    if (launch->task == nullptr || streams.host_has_seen(*launch->task)) continue;
    for (const auto& [page, is_written] : launch->host_pages) hazards.push_back({page, kHostPageBytes, is_written});
  }
  for (const TransferSide& side : transfers_) {
    if (!streams.host_has_seen(*side.task) && side.row_pitch <= side.row_bytes &&
        is_host_visible(memory_.find(side.address)))
      hazards.push_back({side.address, side.span, side.writes});
  }
  return hazards;
}

std::optional<std::string> Sanitizer::rival_of_host(u64 address, bool host_writes) const {
  for (const TransferSide& side : transfers_) {
    if ((host_writes || side.writes) && !streams.host_has_seen(*side.task) && side.overlaps(address, 1))
      return side.describe();
  }
  return launch_that_touched(address, 1, host_writes, nullptr);
}

}  // namespace warpsim
