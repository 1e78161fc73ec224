#include "frontend/report/launch_log.h"

#include <algorithm>
#include <ranges>

#include "frontend/report/launch_metrics.h"
#include "frontend/report/report_parts.h"

namespace warpsim {

LaunchLog::LaunchLog(const std::vector<LaunchReport>& launches) {
  for (const LaunchReport& launch : launches) add(launch);
}

void LaunchLog::add(const LaunchReport& launch) {
  const std::optional<double> ns = find_metric(launch.metrics, metric::kDuration);
  add({.id = launch.id,
       .device = launch.device,
       .stream = launch.stream,
       .parent = launch.parent.value_or(LaunchEntry::kNoParent),
       .kernel = kernel_named(launch.kernel),
       .origin = launch.call ? add_origin({*launch.call}) : 0,
       .timed = ns.has_value(),
       .faulted = !launch.fault.empty(),
       .timed_by = timed_by(launch.kernel, !launch.stand_in.empty()),
       .start_ns = launch.start_ns,
       .end_ns = launch.end_ns,
       .duration_ns = ns.value_or(0),
       .instructions = metric_or_zero(launch.metrics, metric::kInstructions),
       .description = add_description(compact_json(launch_object(launch))),
       .energy_j = metric_or_zero(launch.metrics, metric::kEnergy)});
}

u32 LaunchLog::kernel_named(const std::string& name) {
  const auto [place, is_new] = kernel_places_.try_emplace(name, kernels_.size());
  if (is_new) {
    kernels_.push_back({name});
    longest_ns_.emplace_back();
  }
  return place->second;
}

u32 LaunchLog::add_origin(const LaunchOrigin& origin) {
  const auto [number, is_new] = origin_numbers_.try_emplace(origin, origins_.size());
  if (is_new) origins_.push_back(origin);
  return number->second;
}

void LaunchLog::add_to_call(const LaunchEntry& entry) {
  const auto [place, is_new] =
      call_places_.try_emplace({entry.origin, entry.origin == 0 ? entry.kernel : 0}, calls_.size());
  if (is_new) {
    calls_.push_back({.call = entry.origin != 0 ? origin(entry.origin).call : OperatorCall{kernels_[entry.kernel].name},
                      .longest = size()});
  }
  OperatorTotal& total = calls_[place->second];
  ++total.launches;
  total.ns_by_way[static_cast<size_t>(entry.timed_by)] += entry.duration_ns;
  if (entry.description == LaunchEntry::kNoDescription || entry.duration_ns <= total.longest_ns) return;
  total.longest_ns = entry.duration_ns;
  total.longest = size();
}

u64 LaunchLog::add_description(std::string_view json) {
  const u64 offset = descriptions_.size();
  descriptions_.append_record(u64{json.size()});
  descriptions_.append(json);
  return offset;
}

void LaunchLog::add(const LaunchEntry& entry) {
  KernelTotal& total = kernels_.at(entry.kernel);
  ++total.launches;
  total.timed_launches += entry.timed ? 1 : 0;
  total.faulted_launches += entry.faulted ? 1 : 0;
  total.ns += entry.duration_ns;
  total.instructions += entry.instructions;
  total.energy_j += entry.energy_j;
  if (entry.description != LaunchEntry::kNoDescription && entry.duration_ns > longest_ns_[entry.kernel]) {
    longest_ns_[entry.kernel] = entry.duration_ns;
    total.longest = size();
  }
  add_to_call(entry);
  entries_.append_record(entry);
}

void LaunchLog::describe_again(size_t place, const LaunchReport& launch) {
  redescribed_[place] = add_description(compact_json(launch_object(launch)));
}

LaunchEntry LaunchLog::entry(size_t place) const {
  auto entry = entries_.read_record<LaunchEntry>(place * sizeof(LaunchEntry));
  if (const auto found = redescribed_.find(place); found != redescribed_.end()) entry.description = found->second;
  return entry;
}

const LaunchReport& LaunchLog::operator[](size_t place) const {
  const LaunchEntry known = entry(place);
  if (known.description == LaunchEntry::kNoDescription) {
    last_read_ = {.kernel = kernels_[known.kernel].name};
  } else if (known.description != last_description_) {
    const auto bytes = descriptions_.read_record<u64>(known.description);
    const std::string_view text = descriptions_.read(known.description + sizeof bytes, bytes);
    last_read_ = read_launch(parse_json({"a launch's description", std::string(text)}));
  }
  last_description_ = known.description;
  last_read_.id = known.id;
  last_read_.call = known.origin != 0 ? std::optional(origin(known.origin).call) : std::nullopt;
  last_read_.device = known.device;
  last_read_.stream = known.stream;
  last_read_.parent = known.parent != LaunchEntry::kNoParent ? std::optional(known.parent) : std::nullopt;
  last_read_.start_ns = tidy(known.start_ns);
  last_read_.end_ns = tidy(known.end_ns);
  return last_read_;
}

std::optional<size_t> LaunchLog::place_of(u32 id) const {
  const auto places = std::views::iota(size_t{0}, size());
  const auto found = std::ranges::lower_bound(places, id, {}, [this](size_t place) { return entry(place).id; });
  return found != places.end() && entry(*found).id == id ? std::optional(*found) : std::nullopt;
}

std::vector<LaunchReport> LaunchLog::to_vector() const {
  std::vector<LaunchReport> launches;
  launches.reserve(size());
  for (const LaunchReport& launch : *this) launches.push_back(launch);
  return launches;
}

std::vector<const KernelTotal*> LaunchLog::slowest_kernels_first() const {
  std::vector<const KernelTotal*> totals;
  for (const KernelTotal& total : kernels_) {
    if (total.launches != 0) totals.push_back(&total);
  }
  std::ranges::stable_sort(totals, std::greater{},
                           [](const KernelTotal* total) { return std::pair(total->ns, total->instructions); });
  return totals;
}

}  // namespace warpsim
