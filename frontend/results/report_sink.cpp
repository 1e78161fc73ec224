#include "frontend/results/report_sink.h"

#include <xxhash.h>

#include <bit>
#include <cmath>

#include "frontend/report/report_parts.h"

namespace warpsim {
namespace {

constexpr size_t kMostDescriptionsRemembered = 4096;

// Of all that a launch's description is made from.
u64 hash_of(const LaunchResult& result) {
  u64 hash = 0;
  const auto mix = [&hash](const auto& items) {
    hash = XXH3_64bits_withSeed(std::data(items), std::size(items) * sizeof *std::data(items), hash);
  };
  const Launch& launch = result.launch;
  const Sampling sampling = result.sampling.value_or(Sampling{-1});
  mix(std::array{launch.grid, launch.block, launch.cluster});
  mix(std::array<u64, 7>{reinterpret_cast<std::uintptr_t>(launch.program.get()), launch.dynamic_shared_bytes,
                         result.occupancy.carve_out, result.partial ? 1U : 0U, result.warp_instructions,
                         std::bit_cast<u64>(sampling.timed_share), std::bit_cast<u64>(sampling.error_estimate)});
  if (launch.stand_in) mix(launch.stand_in->name);
  if (result.fault) mix(std::string_view(result.fault->what()));
  if (!result.was_timed()) return hash;
  mix(std::array{result.end - result.start});
  mix(std::array{result.energy.clock_mhz});
  mix(result.counters.values);
  mix(result.instructions);
  for (const auto& [name, count] : result.policy_counters) mix(std::array{count});
  return hash;
}

}  // namespace

void ReportSink::write_text(JournalRecord kind, std::string_view bytes) {
  journal_.append_record(JournalHeader{kind, static_cast<u32>(bytes.size())});
  journal_.append(bytes);
}

ReportSink::Kernel& ReportSink::kernel_named(const std::string& name) {
  const auto [kernel, is_new] = kernels_.try_emplace(name, Kernel{static_cast<u32>(kernels_.size())});
  if (is_new) write_text(JournalRecord::kernel, name);
  return kernel->second;
}

u64 ReportSink::description_of(const LaunchActivity& launch) {
  const u64 hash = hash_of(launch.result);
  if (const auto found = descriptions_.find(hash); found != descriptions_.end()) return found->second.number;
  LaunchReport description = describer_.describe(launch);
  if (amend_) amend_(launch.result, description);
  write_text(JournalRecord::description, compact_json(launch_object(description)));
  if (descriptions_.size() == kMostDescriptionsRemembered) descriptions_.clear();
  descriptions_[hash] = {launch.result.launch.program, description_count_};
  return description_count_++;
}

void ReportSink::on_launch_end(const LaunchActivity& launch) {
  const LaunchResult& result = launch.result;
  Kernel& kernel = kernel_named(result.launch.program->kernel->name);
  const double seconds = config_.clocks().seconds(result.end - result.start) + result.energy.delay_ns * 1e-9;
  LaunchEntry entry{.id = result.launch.id,
                    .device = result.launch.device,
                    .stream = launch.stream,
                    .parent = result.launch.parent.value_or(LaunchEntry::kNoParent),
                    .kernel = kernel.number,
                    .origin = result.launch.origin,
                    .timed = result.was_timed(),
                    .faulted = result.fault.has_value(),
                    .in_graph = result.launch.in_graph,
                    .timed_by = timed_by(result.launch.program->kernel->name, result.launch.stand_in != nullptr),
                    .start_ns = launch.start_ns,
                    .end_ns = launch.end_ns,
                    .duration_ns = result.was_timed() ? std::round(seconds * 1e9) : 0,
                    .instructions = static_cast<double>(result.warp_instructions),
                    .energy_j = tidy(result.energy.joules.total())};
  const bool is_early =
      ++launches_ <= kLaunchesShownInFull || (entry.timed && ++timed_launches_ <= kLaunchesShownInFull);
  double& origin_ns = longest_ns_by_origin_.try_emplace(entry.origin, -1).first->second;
  const bool is_longest = entry.duration_ns > std::min(kernel.longest_ns, origin_ns);
  if (described_ == Described::all || is_early || entry.faulted || is_longest)
    entry.description = description_of(launch);
  origin_ns = std::max(origin_ns, entry.duration_ns);
  kernel.longest_ns = std::max(kernel.longest_ns, entry.duration_ns);
  write(JournalRecord::launch,
        JournalLaunch{entry, result.energy, result.launch.stand_in && result.launch.stand_in->meet ? 1U : 0U});
}

void ReportSink::on_host_event(const HostEvent& event) {
  const auto write_call = [&](TimeSplitter::Kind kind) {
    write(JournalRecord::call, JournalCall{event.start_ns, event.end_ns, static_cast<u64>(kind)});
  };
  if (event.kind == HostEvent::Kind::context) write_call(TimeSplitter::Kind::context);
  if (event.kind == HostEvent::Kind::jit) write_call(TimeSplitter::Kind::jit);
  if (event.kind == HostEvent::Kind::allocation) write_call(TimeSplitter::Kind::allocation);
}

void ReportSink::on_bug(const Bug& bug) {
  write_text(JournalRecord::bug,
             std::string{static_cast<char>(bug.kind), static_cast<char>(bug.is_error)} + bug.message);
}

void ReportSink::note_refusal(const std::string& kernel, const std::string& cause) {
  write_text(JournalRecord::refusal, kernel + '\0' + cause);
}

Report ReportSink::report(const SimOptions& options, double now_ns) {
  write(JournalRecord::checkpoint, JournalCheckpoint{now_ns, 0});
  Report report = begin_report(config_, options);
  add_journal(report, journal_);
  return report;
}

bool ReportSink::needs_checkpoint(u64 unfinished_launches) const {
  return unfinished_launches != 0 ? !checkpoint_is_busy_
                                  : checkpoint_is_busy_ || journal_.size() != checkpointed_bytes_;
}

void ReportSink::checkpoint(double now_ns, u64 unfinished_launches) {
  write(JournalRecord::checkpoint, JournalCheckpoint{now_ns, unfinished_launches});
  journal_.flush();
  checkpoint_is_busy_ = unfinished_launches != 0;
  checkpointed_bytes_ = journal_.size();
}

}  // namespace warpsim
