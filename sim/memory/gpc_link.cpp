#include "sim/memory/gpc_link.h"

#include <functional>

#include "sim/exec/address_space.h"
#include "sim/memory/sort_by_time.h"
#include "sim/read_ahead.h"

namespace warpsim {
namespace {

constexpr size_t kRequestsReadAhead = 32;

}  // namespace

GpcLink::GpcLink(const Config& config, u32 gpc, Cycle epoch)
    : to_slices(config.l2.slices_per_partition),
      config_(config),
      gpc_(gpc),
      epoch_(epoch),
      partition_(static_cast<u8>(gpc % config.l2.partitions)),
      map_(config),
      sm_read_time_(FineCycles::of(kSectorBytes / config.crossbar.sm_read_bytes_per_cycle)),
      gpc_read_time_(FineCycles::of(kSectorBytes / config.crossbar.gpc_read_bytes_per_cycle)),
      gpc_write_time_(FineCycles::of(kSectorBytes / config.crossbar.gpc_write_bytes_per_cycle)),
      sm_ports_(config.layout.sm_count()),
      lines_in_page_(static_cast<u32>(config.tlb.page.count / kLineBytes)),
      sms_in_tpc_(config.layout.sms_per_tpc),
      tpc_tlbs_(config.layout.sm_count() / config.layout.sms_per_tpc, {config.tlb.entries, config.tlb.entries}),
      gpc_tlb_(config.tlb.gpc_entries, config.tlb.gpc_ways),
      replies_by_epoch_(kEpochsInRing) {}

// The cycles that it adds. First uses are free: whatever wrote the data has left its pages in the TLBs.
u32 GpcLink::translate(const Request& request) {
  const u32 page = lines_in_page_.quotient(request.line);
  const Tlb::Lookup in_tpc = tpc_tlbs_[sms_in_tpc_.quotient(request.from.sm)].look_up(page);
  if (in_tpc == Tlb::Lookup::hit) return 0;
  if (gpc_tlb_.look_up(page) == Tlb::Lookup::miss) return config_.tlb.miss_latency + config_.tlb.walk_latency;
  return in_tpc == Tlb::Lookup::miss ? config_.tlb.miss_latency : 0;
}

void GpcLink::route(const Request& request) {
  const L2Address address = map_.in_l2(request.line);
  const bool leaves_board = is_off_board(u64{request.line} * kLineBytes);
  if (!leaves_board && to_slices[address.slice].empty()) slices_asked.push_back(address.slice);
  Request& routed = (leaves_board ? off_board : to_slices[address.slice]).emplace_back(request);
  const auto returning = static_cast<u16>(request.returns ? count_sectors(request.sectors) : 0);
  const u32 sent = request.kind == AccessKind::load ? 1 : request.packets();
  routed.time = out_.reserve(request.time, gpc_write_time_ * sent) + config_.crossbar.latency;
  routed.token = gpc_ << kTokenBitsInGpc |
                 open_requests_.add({request.token, request.from.sm, returning, leaves_board ? 0 : translate(request)});
  routed.partition = partition_;
  routed.home = address.home;
  routed.index = address.index;
}

[[gnu::flatten]] void GpcLink::send(Cycle now) {
  const auto stays = [end = now + epoch_](const Request& request) { return request.time >= end; };
  for (const std::vector<Request>* outbox : outboxes)
    read_ahead_bytes(outbox->data(), std::min(outbox->size(), kRequestsReadAhead) * sizeof(Request));
  sort_by_time(now, leaving_, [&](auto visit) {
    for (const std::vector<Request>* outbox : outboxes) {
      for (auto request = outbox->begin(); request != outbox->end() && !stays(*request); ++request) visit(*request);
    }
  });
  for (const Request* request : leaving_) route(*request);
  for (std::vector<Request>* outbox : outboxes)
    outbox->erase(outbox->begin(), std::ranges::partition_point(*outbox, std::not_fn(stays)));
  outboxes.clear();
}

void GpcLink::deliver(Cycle now, std::span<std::vector<Reply>> inboxes) {
  std::vector<Reply>& waiting = replies_by_epoch_[place_in_ring(now)];
  const auto is_due = [end = now + epoch_](const Reply& reply) { return reply.time < end; };
  const auto place_of = [](const Reply& reply) { return reply.token & ((1U << kTokenBitsInGpc) - 1); };
  for (const Reply& reply : waiting) __builtin_prefetch(&open_requests_[place_of(reply)]);
  sort_by_time(now, due_, [&](auto visit) {
    for (const Reply& reply : waiting) {
      if (is_due(reply)) visit(reply);
    }
  });
  for (const Reply* due : due_) {
    const Reply& reply = *due;
    const OpenRequest request = open_requests_.take(place_of(reply));
    Cycle time = reply.time;
    if (request.sectors != 0) {
      const Cycle in_gpc = in_.reserve(time, gpc_read_time_ * (reply.is_merged ? 0 : request.sectors));
      time = sm_ports_[request.sm].reserve(in_gpc, sm_read_time_ * request.sectors);
    }
    // Translation is charged on the way back, where a late request holds up no port.
    inboxes[request.sm].emplace_back() = {time + request.translation_cycles, request.token, reply.served_by, reply.kind,
                                          reply.is_merged};
  }
  if (due_.size() == waiting.size()) {
    waiting.clear();
  } else {
    std::erase_if(waiting, is_due);
  }
}

}  // namespace warpsim
