#include "sim/memory/crossbar.h"

#include <map>
#include <utility>

#include "sim/memory/sort_by_time.h"
#include "sim/prefetch.h"

namespace warpsim {
namespace {

constexpr u32 kMergeEntryBits = 11;
constexpr size_t kCalendarEpochs = 64;
constexpr size_t kPrefetchDistance = 16;

}  // namespace

Crossbar::Crossbar(const Config& config, Cycle epoch)
    : latency_(config.crossbar.latency),
      epoch_(epoch),
      merges_(config.crossbar.merge_group != 0),
      sm_read_time_(Fine::of(kSectorBytes / config.crossbar.sm_read_bytes_per_cycle)),
      gpc_read_time_(Fine::of(kSectorBytes / config.crossbar.gpc_read_bytes_per_cycle)),
      gpc_write_time_(Fine::of(kSectorBytes / config.crossbar.gpc_write_bytes_per_cycle)),
      gpcs_(config.layout.gpcs),
      calendar_(kCalendarEpochs) {
  std::map<std::pair<u32, u32>, u32> groups;
  for (const SmSite& site : sm_sites(config.layout)) {
    const u32 within = (site.tpc * config.layout.sms_per_tpc + site.index) / std::max(config.crossbar.merge_group, 1U);
    const u32 group = groups.try_emplace({site.gpc, within}, groups.size()).first->second;
    sites_.push_back({site.gpc, group << kMergeEntryBits, static_cast<u8>(site.gpc % config.l2.partitions)});
  }
  if (merges_) merge_tables_.resize(groups.size() << kMergeEntryBits);
}

Crossbar::MergeEntry& Crossbar::merge_entry(u32 sm, LineNumber line) {
  return merge_tables_[sites_[sm].merge_table + (line * 0x9e3779b1 >> (32 - kMergeEntryBits))];
}

void Crossbar::prefetch_for(const Request& request) {
  if (merges_) prefetch(merge_entry(request.from.sm, request.line));
}

bool Crossbar::send(Request& request, Ledger::Page& ledger) {
  const Site& site = sites_[request.from.sm];
  const bool can_merge = merges_ && request.kind == AccessKind::load;
  const u32 flight = flights_.add({request.line, request.token, kNoItem, request.from.sm,
                                   request.returns ? request.sectors : SectorMask{0}, can_merge});
  if (can_merge) {
    MergeEntry& entry = merge_entry(request.from.sm, request.line);
    if (entry.line == request.line && entry.flight != kNoItem &&
        (request.sectors & ~flights_[entry.flight].sectors) == 0) {
      flights_[flight].merged = std::exchange(flights_[entry.flight].merged, flight);
      ledger[request.account][Count::merged_read_sectors] += count_sectors(request.sectors);
      return false;
    }
    entry = {request.line, flight};
  }
  const u32 sent = request.kind == AccessKind::load ? 1 : request.packets();
  request.time = gpcs_[site.gpc].out.reserve(request.time, gpc_write_time_ * sent) + latency_;
  request.token = flight;
  request.partition = site.partition;
  return true;
}

void Crossbar::post(Reply reply) {
  reply.time = std::max(reply.time + latency_, delivered_until_);
  calendar_[static_cast<size_t>(reply.time / epoch_) % kCalendarEpochs].push_back(reply);
}

void Crossbar::deliver(Cycle now, std::span<std::vector<Reply>> inboxes) {
  delivered_until_ = now + epoch_;
  std::vector<Reply>& page = calendar_[static_cast<size_t>(now / epoch_) % kCalendarEpochs];
  if (page.empty()) return;
  const auto is_due = [this](const Reply& reply) { return reply.time < delivered_until_; };
  sort_by_time(now, due_, [&](auto visit) {
    for (const Reply& reply : page) {
      if (is_due(reply)) visit(reply);
    }
  });
  std::erase_if(page, is_due);
  if (due_.size() * 16 > merge_tables_.size()) prefetch_all(merge_tables_);

  for (size_t i = 0; i < due_.size(); ++i) {
    if (i + kPrefetchDistance < due_.size()) prefetch(flights_[due_[i + kPrefetchDistance].token]);
    const Reply& reply = due_[i];
    Flight flight = flights_.take(reply.token);
    if (flight.can_merge && merge_entry(flight.sm, flight.line).flight == reply.token)
      merge_entry(flight.sm, flight.line) = {};
    Cycle time = reply.time;
    if (flight.sectors != 0)
      time = gpcs_[sites_[flight.sm].gpc].in.reserve(time, gpc_read_time_ * count_sectors(flight.sectors));
    for (;; flight = flights_.take(flight.merged)) {
      const Cycle arrival = flight.sectors != 0
                                ? sites_[flight.sm].in.reserve(time, sm_read_time_ * count_sectors(flight.sectors))
                                : time;
      inboxes[flight.sm].push_back({arrival, flight.token, reply.served_by, reply.kind});
      if (flight.merged == kNoItem) break;
    }
  }
}

}  // namespace warpsim
