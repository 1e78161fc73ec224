#include "sim/memory/gpc_link.h"

#include <utility>

#include "sim/config/topology.h"
#include "sim/exec/address_space.h"
#include "sim/memory/l2_slice.h"
#include "sim/memory/sort_by_time.h"
#include "sim/prefetch.h"

namespace warpsim {
namespace {

constexpr u32 kMergeEntryBits = 11;
constexpr size_t kPrefetchDistance = 16;

}  // namespace

GpcLink::GpcLink(const Config& config, u32 gpc, Cycle epoch)
    : to_slices(config.l2.slices_per_partition),
      config_(config),
      gpc_(gpc),
      epoch_(epoch),
      merges_(config.crossbar.merge_group != 0),
      sm_read_time_(Fine::of(kSectorBytes / config.crossbar.sm_read_bytes_per_cycle)),
      gpc_read_time_(Fine::of(kSectorBytes / config.crossbar.gpc_read_bytes_per_cycle)),
      gpc_write_time_(Fine::of(kSectorBytes / config.crossbar.gpc_write_bytes_per_cycle)),
      calendar_(kCalendarEpochs) {
  const u32 group = std::max(config.crossbar.merge_group, 1U);
  for (const SmSite& site : sm_sites(config.layout))
    sites_.push_back({(site.tpc * config.layout.sms_per_tpc + site.index) / group << kMergeEntryBits});
  if (merges_)
    merge_tables_.resize(ceil_div(config.layout.tpcs_in(gpc) * config.layout.sms_per_tpc, group) << kMergeEntryBits);
}

GpcLink::MergeEntry& GpcLink::merge_entry(u32 sm, LineNumber line) {
  return merge_tables_[sites_[sm].merge_table + (line * 0x9e3779b1 >> (32 - kMergeEntryBits))];
}

void GpcLink::route(Request& request, Ledger::Page& ledger) {
  const bool can_merge = merges_ && request.kind == AccessKind::load;
  const u32 flight = flights_.add({request.line, request.token, kNoItem, request.from.sm,
                                   request.returns ? request.sectors : SectorMask{0}, can_merge});
  if (can_merge) {
    MergeEntry& entry = merge_entry(request.from.sm, request.line);
    if (entry.line == request.line && entry.flight != kNoItem &&
        (request.sectors & ~flights_[entry.flight].sectors) == 0) {
      flights_[flight].merged = std::exchange(flights_[entry.flight].merged, flight);
      ledger[request.account][Count::merged_read_sectors] += count_sectors(request.sectors);
      return;
    }
    entry = {request.line, flight};
  }
  const u32 sent = request.kind == AccessKind::load ? 1 : request.packets();
  request.time = out_.reserve(request.time, gpc_write_time_ * sent) + config_.crossbar.latency;
  request.token = gpc_ << kFlightBits | flight;
  if (request.line >= kHostPhysical / kLineBytes) return to_host.push_back(request);
  const L2Address address = l2_address_of(config_.l2, request.line);
  request.partition = gpc_ % config_.l2.partitions;
  request.home = address.home;
  request.index = address.index;
  if (to_slices[address.slice].empty()) slices_asked.push_back(address.slice);
  to_slices[address.slice].push_back(request);
}

void GpcLink::send(Cycle now, Ledger::Page& ledger) {
  const auto stays = [end = now + epoch_](const Request& request) { return request.time >= end; };
  for (const std::vector<Request>* outbox : outboxes)
    prefetch_bytes(outbox->data(), std::min(outbox->size(), kPrefetchDistance) * sizeof(Request));
  sort_by_time(now, leaving_, [&](auto visit) {
    for (const std::vector<Request>* outbox : outboxes)
      std::for_each(outbox->begin(), std::ranges::find_if(*outbox, stays), visit);
  });
  for (std::vector<Request>* outbox : outboxes) outbox->erase(outbox->begin(), std::ranges::find_if(*outbox, stays));
  outboxes.clear();
  for (size_t i = 0; i < leaving_.size(); ++i) {
    if (const size_t ahead = i + kPrefetchDistance; merges_ && ahead < leaving_.size())
      prefetch(merge_entry(leaving_[ahead].from.sm, leaving_[ahead].line));
    route(leaving_[i], ledger);
  }
}

void GpcLink::deliver(Cycle now, std::span<std::vector<Reply>> inboxes) {
  std::vector<Reply>& page = calendar_[page_of(now)];
  const auto is_due = [end = now + epoch_](const Reply& reply) { return reply.time < end; };
  sort_by_time(now, due_, [&](auto visit) {
    for (const Reply& reply : page) {
      if (is_due(reply)) visit(reply);
    }
  });
  std::erase_if(page, is_due);
  if (due_.size() * 16 > merge_tables_.size()) prefetch_all(merge_tables_);

  const auto flight_of = [](const Reply& reply) { return reply.token & ((1U << kFlightBits) - 1); };
  for (size_t i = 0; i < due_.size(); ++i) {
    if (i + kPrefetchDistance < due_.size()) prefetch(flights_[flight_of(due_[i + kPrefetchDistance])]);
    const Reply& reply = due_[i];
    Flight flight = flights_.take(flight_of(reply));
    if (flight.can_merge && merge_entry(flight.sm, flight.line).flight == flight_of(reply))
      merge_entry(flight.sm, flight.line) = {};
    const Cycle time =
        flight.sectors != 0 ? in_.reserve(reply.time, gpc_read_time_ * count_sectors(flight.sectors)) : reply.time;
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
