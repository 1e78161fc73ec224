#include "frontend/recording/recorder.h"

#include <algorithm>

#include "frontend/recording/code_listing.h"
#include "frontend/recording/series_recorder.h"

namespace warpsim {
namespace {

// Beyond these, a file would be too large for a browser.
constexpr u64 kMostBlocks = 500'000;
constexpr size_t kMostHostEvents = 200'000;
constexpr size_t kMostIssues = 2000;
constexpr size_t kFirstLaunches = 12;
constexpr size_t kMostKernels = 24;
// Which kernels are slowest is known only at the end, so more are kept until then.
constexpr size_t kMostKernelsKept = 16 * kMostKernels;

constexpr auto kEventKinds =
    std::to_array<std::string_view>({"context", "jit", "allocation", "submit", "wait", "doorbell", "fetch", "packet"});

// Four numbers a block: its index, its SM, and its first and last cycle from the launch's start.
json::array blocks_json(const std::vector<Recorder::BlockSpan>& blocks) {
  json::array numbers;
  for (const auto& [block, sm, start, end] : blocks) numbers.insert(numbers.end(), {block, sm, start, end});
  return numbers;
}

json::array issues_json(const Recorder::Featured& launch) {
  const Program& program = *launch.result.launch.program;
  json::array issues;
  for (const auto& [cycle, pc, active, stall] : launch.issues) {
    const MachineInstruction& instruction = program.machine[pc];
    issues.push_back({cycle - launch.result.start, active, program.origins[instruction.origin].where.line,
                      instruction.name, kStallNames[static_cast<size_t>(stall)]});
  }
  return issues;
}

}  // namespace

Recorder::Recorder(Detail detail) : detail_(detail) {}
Recorder::~Recorder() = default;

void Recorder::keep_series(const Config& config, std::optional<u64> interval) {
  series_ = std::make_unique<SeriesRecorder>(config, interval);
}

void Recorder::attach(SimOptions& options, LaunchSinks& sinks) {
  if (detail_ == Detail::none) return;
  if (detail_ != Detail::series) options.observers.push_back(this);
  options.series = series_.get();
  sinks.push_back(this);
}

void Recorder::on_issue(const IssueEvent& event) {
  std::vector<Issue>& issues = running_[event.warp.launch].issues;
  if (issues.size() < kMostIssues) issues.push_back({event.cycle, event.pc, event.active, event.stall});
}

void Recorder::on_block_start(const BlockEvent& event) {
  if (block_count_ == kMostBlocks) return;
  ++block_count_;
  Running& launch = running_[event.launch];
  launch.unfinished[event.block] = launch.blocks.size();
  launch.blocks.push_back({event.block, event.sm, event.cycle});
}

void Recorder::on_block_end(const BlockEvent& event) {
  Running& launch = running_[event.launch];
  if (const auto place = launch.unfinished.extract(event.block)) launch.blocks[place.mapped()].end = event.cycle;
}

void Recorder::on_launch_end(const LaunchActivity& launch) {
  if (series_) series_->on_launch_end(launch);
  const LaunchResult& result = launch.result;
  Running seen = std::move(running_[result.launch.id]);
  running_.erase(result.launch.id);
  if (!result.was_timed()) {
    block_count_ -= seen.blocks.size();
    return;
  }
  for (BlockSpan& block : seen.blocks) {
    block.end = std::max(block.start, block.end) - result.start;
    block.start -= result.start;
  }
  if (!seen.blocks.empty()) blocks_[result.launch.id] = std::move(seen.blocks);
  if (detail_ == Detail::page) feature(result, std::move(seen.issues));
}

// The first few launches are featured, and the longest of each of the slowest kernels.
void Recorder::feature(const LaunchResult& result, std::vector<Issue> issues) {
  if (first_launches_.size() < kFirstLaunches) first_launches_.push_back({result, issues});
  Kernel& kernel = kernels_[result.launch.program->kernel->name];
  const Cycle cycles = result.end - result.start;
  kernel.total += cycles;
  if (cycles <= kernel.longest_cycles) return;
  kernel.longest_cycles = cycles;
  kernels_featured_ += kernel.longest ? 0 : 1;
  kernel.longest = {result, std::move(issues)};
  if (kernels_featured_ <= kMostKernelsKept) return;
  const Cycle least_total = slowest_kernels_first()[kMostKernelsKept / 2]->total;
  for (auto& [name, other] : kernels_) {
    if (!other.longest || other.total > least_total || kernels_featured_ == kMostKernelsKept / 2) continue;
    other.longest.reset();
    --kernels_featured_;
  }
}

std::vector<const Recorder::Kernel*> Recorder::slowest_kernels_first() const {
  std::vector<const Kernel*> kernels;
  for (const auto& [name, kernel] : kernels_) {
    if (kernel.longest) kernels.push_back(&kernel);
  }
  std::ranges::stable_sort(kernels, std::greater{}, &Kernel::total);
  return kernels;
}

void Recorder::on_host_event(const HostEvent& event) {
  const auto is_same_wait = [&](const HostEvent& last) {
    return event.kind == HostEvent::Kind::wait && last.kind == event.kind && last.name == event.name;
  };
  if (host_events_cut_ || detail_ == Detail::series) return;
  if (!host_events_.empty() && is_same_wait(host_events_.back())) {
    host_events_.back().end_ns = event.end_ns;  // a loop of polls is one event
  } else if (host_events_.size() < kMostHostEvents) {
    host_events_.push_back(event);
  } else {
    host_events_cut_ = true;
  }
}

std::string Recorder::finish(const Config& config) const {
  std::map<u32, json::object> launches;
  for (const auto& [id, blocks] : blocks_) launches[id] = {{"id", id}, {"blocks", blocks_json(blocks)}};
  const auto add_code = [&](const Featured& launch) {
    const u32 id = launch.result.launch.id;
    json::object& object = launches.try_emplace(id, json::object{{"id", id}, {"blocks", json::array()}}).first->second;
    if (object.contains("code")) return;
    object["issues"] = issues_json(launch);
    object["code"] = code_listing(config, launch.result);
  };
  std::ranges::for_each(first_launches_, add_code);
  const std::vector<const Kernel*> slowest = slowest_kernels_first();
  for (size_t i = 0; i < std::min(slowest.size(), kMostKernels); ++i) add_code(*slowest[i]->longest);

  json::object root;
  json::array& events = root["host_events"].emplace_array();
  for (const HostEvent& event : host_events_) {
    events.push_back({kEventKinds[static_cast<size_t>(event.kind)], event.name, event.stream, event.start_ns,
                      event.end_ns, event.device});
  }
  if (host_events_cut_) root["host_events_cut_ns"] = host_events_.back().end_ns;
  json::array& recorded = root["launches"].emplace_array();
  for (auto& [id, object] : launches) recorded.push_back(std::move(object));
  if (series_) root["series"] = series_->to_json();
  return compact_json(root);
}

}  // namespace warpsim
