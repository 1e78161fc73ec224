#include "sim/memory/memory_system.h"

#include "sim/exec/address_space.h"
#include "sim/memory/sort_by_time.h"

namespace warpsim {
namespace {

constexpr size_t kRequestsWorthThreads = 400;
constexpr size_t kPrefetchDistance = 16;

}  // namespace

Cycle epoch_length(const Config& config) {
  return std::min<Cycle>({kLongestEpoch, 2 * config.crossbar.latency + config.l2.latency, config.dispatch.turnaround});
}

MemorySystem::MemorySystem(const Config& config, Workers& workers, Ledger& ledger)
    : config_(config),
      workers_(workers),
      ledger_(ledger),
      epoch_(epoch_length(config)),
      crossbar_(config, epoch_),
      write_backlogs_(config.dram.channels) {
  for (u32 i = 0; i < config.l2.slices_per_partition; ++i) {
    slices_.emplace_back(config, i, write_backlogs_, policy_counters_.emplace_back());
  }
  for (u32 i = 0; i < config.dram.channels; ++i) channels_.emplace_back(config, i, policy_counters_.emplace_back());
}

// Pinned memory is not cached in L2.
void MemorySystem::serve_host_memory(const Request& request) {
  const bool is_write = request.kind == AccessKind::store;
  const u32 sectors = count_sectors(request.sectors);
  ledger_.page(0)[request.account][is_write ? Count::host_write_sectors : Count::host_read_sectors] += sectors;
  const double ns = sectors * kSectorBytes /
                    (config_.pcie.peak_bytes_per_ns() *
                     (is_write ? config_.pcie.to_host_efficiency : config_.pcie.to_device_efficiency));
  const Cycle start = (is_write ? to_host_ : from_host_).reserve(request.time, Fine::of(ns * config_.cycles_per_ns()));
  const Cycle latency =
      is_write ? config_.l2.latency : Fine::of(2 * config_.pcie.latency_ns * config_.cycles_per_ns()).cycle();
  crossbar_.post({start + latency, request.token, ServedBy::host, request.kind});
}

void MemorySystem::route(Request& request) {
  if (!crossbar_.send(request, ledger_.page(0))) return;
  if (request.line >= kHostPhysical / kLineBytes) return serve_host_memory(request);
  const L2Address address = l2_address_of(config_.l2, request.line);
  request.home = address.home;
  request.index = address.index;
  L2Slice& slice = slices_[address.slice];
  if (slice.requests.empty()) busy_slices_.push_back(&slice);
  slice.requests.push_back(request);
}

void MemorySystem::run_channels(Cycle horizon, bool in_parallel) {
  workers_.for_each(busy_channels_.size(), in_parallel,
                    [&](size_t i, u32 worker) { channels_[busy_channels_[i]].advance(horizon, ledger_.page(worker)); });
  for (const u32 index : busy_channels_) {
    DramChannel& channel = channels_[index];
    for (const DramFill& fill : channel.fills) {
      L2Slice& slice = slices_[fill.slice];
      if (slice.fills.empty()) busy_slices_.push_back(&slice);
      slice.fills.push_back(fill);
    }
    channel.fills.clear();
    write_backlogs_[index] = channel.write_backlog();
  }
  std::erase_if(busy_channels_, [this](u32 index) { return !channels_[index].has_work(); });
}

void MemorySystem::end_epoch(Cycle now, std::span<std::vector<Request>* const> outboxes) {
  const auto stays = [end = now + epoch_](const Request& request) { return request.time >= end; };
  sorted_.clear();
  for (const std::vector<Request>* outbox : outboxes)
    prefetch_bytes(outbox->data(), std::min<size_t>(outbox->size(), 16) * sizeof(Request));
  if (!outboxes.empty()) {
    sort_by_time(now, sorted_, [&](auto visit) {
      for (const std::vector<Request>* outbox : outboxes)
        std::for_each(outbox->begin(), std::ranges::find_if(*outbox, stays), visit);
    });
  }
  for (std::vector<Request>* outbox : outboxes) outbox->erase(outbox->begin(), std::ranges::find_if(*outbox, stays));
  for (size_t i = 0; i < sorted_.size(); ++i) {
    if (i + kPrefetchDistance < sorted_.size()) crossbar_.prefetch_for(sorted_[i + kPrefetchDistance]);
    route(sorted_[i]);
  }

  const bool in_parallel = sorted_.size() >= kRequestsWorthThreads;
  const auto run_slices = [&] {
    workers_.for_each(busy_slices_.size(), in_parallel,
                      [this](size_t i, u32 worker) { busy_slices_[i]->serve(ledger_.page(worker)); });
    for (L2Slice* slice : busy_slices_) {
      for (const L2Slice::Fetch& fetch : slice->fetches) {
        DramChannel& channel = channels_[fetch.channel];
        if (!channel.has_work()) busy_channels_.push_back(fetch.channel);
        channel.add(fetch.request);
      }
      for (const Reply& reply : slice->replies) crossbar_.post(reply);
      slice->fetches.clear();
      slice->replies.clear();
    }
    busy_slices_.clear();
  };
  run_slices();
  run_channels(now + epoch_ + config_.crossbar.latency, in_parallel);
  run_slices();
}

void MemorySystem::preload(LineNumber first, u64 lines, Cycle now) {
  const u64 kept = std::min(lines, config_.l2.size.count / kLineBytes);
  for (auto line = static_cast<LineNumber>(first + lines - kept); line != static_cast<LineNumber>(first + lines);
       ++line) {
    slices_[l2_address_of(config_.l2, line).slice].preload(line, now);
  }
}

void MemorySystem::take_policy_counters(PolicyCounters& sums) {
  for (PolicyCounters& counters : policy_counters_) {
    for (auto& [name, count] : counters) sums[name] += std::exchange(count, 0);
  }
}

}  // namespace warpsim
