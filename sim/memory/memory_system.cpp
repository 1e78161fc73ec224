#include "sim/memory/memory_system.h"

#include <bit>
#include <utility>

#include "sim/memory/sort_by_time.h"

namespace warpsim {
namespace {

constexpr size_t kRequestsWorthThreads = 400;  // in an epoch; with fewer, waking the host's threads costs more
constexpr u64 kLinesWorthThreads = 4096;
constexpr u64 kLinesPreloadedAtOnce = 16;  // so that the host's misses overlap

}  // namespace

Cycle epoch_length(const Config& config) {
  return std::min<Cycle>({kLongestEpoch, config.near_l2_round_trip(), config.dispatch.turnaround});
}

MemorySystem::MemorySystem(const Config& config, Workers& workers, Ledger& ledger)
    : config_(config),
      workers_(workers),
      ledger_(ledger),
      epoch_(epoch_length(config)),
      sites_(sm_sites(config.layout)),
      write_backlogs_(config.dram.channels),
      map_(config),
      from_peers_(config.l2.slices_per_partition),
      is_asked_(config.l2.slices_per_partition),
      is_listed_(config.dram.channels) {
  links_.reserve(config.layout.gpcs);
  channels_.reserve(config.dram.channels);
  for (u32 gpc = 0; gpc < config.layout.gpcs; ++gpc) links_.emplace_back(config, gpc, epoch_);
  for (u32 i = 0; i < config.l2.slices_per_partition; ++i) {
    slices_.emplace_back(config, i, write_backlogs_, policy_counters_.emplace_back());
  }
  for (u32 i = 0; i < config.dram.channels; ++i) channels_.emplace_back(config, i, policy_counters_.emplace_back());
  if (config.l2.prefetcher.name != "none") prefetcher_.emplace(config, policy_counters_.emplace_back());
}

void MemorySystem::post_to_peer(const Reply& reply) {
  --open_for_peers_;
  replies_to_peers.emplace_back(reply).token &= (1U << kTokenBitsInGpc) - 1;
}

// The host's memory is not cached in L2.
void MemorySystem::serve_host_memory(const Request& request) {
  const bool is_write = request.kind == AccessKind::store;
  const u32 sectors = count_sectors(request.sectors);
  ledger_.page(0)[request.account][is_write ? Count::host_write_sectors : Count::host_read_sectors] += sectors;
  const PcieConfig& pcie = config_.pcie;
  const Clocks clocks = config_.clocks();
  const double efficiency = is_write ? pcie.to_host_efficiency : pcie.to_device_efficiency;
  const Nanoseconds busy(sectors * kSectorBytes / (pcie.peak_bytes_per_ns() * efficiency));
  const Cycle start = (is_write ? to_host_ : from_host_).reserve(request.time, clocks.fine(busy));
  // A read goes there and back; nothing waits for a write to arrive.
  const Cycle latency = is_write ? config_.l2.latency : clocks.whole_cycles(Nanoseconds(pcie.latency_ns) * 2);
  post({start + latency, request.token, ServedBy::host, request.kind});
}

// In order of number, a unit mostly comes to the thread that had it last, whose cache still holds it.
template <class Body>
void MemorySystem::for_each_of(const std::vector<u32>& units, bool in_parallel, Body body) {
  in_order_ = units;
  if (in_parallel && workers_.count() > 1) std::ranges::sort(in_order_);
  workers_.for_each(units.size(), in_parallel, [&](size_t i, u32 worker) { body(in_order_[i], worker); });
}

void MemorySystem::run_channels(Cycle horizon, bool in_parallel) {
  for_each_of(busy_channels_, in_parallel,
              [&](u32 channel, u32 worker) { channels_[channel].advance(horizon, ledger_.page(worker)); });
  for (const u32 index : busy_channels_) {
    DramController& channel = channels_[index];
    for (const DramFill& fill : channel.fills) {
      L2Slice& slice = slices_[fill.slice];
      if (slice.fills.empty()) busy_slices_.push_back(fill.slice);
      slice.fills.push_back(fill);
    }
    channel.fills.clear();
    write_backlogs_[index] = channel.write_backlog();
    is_listed_[index] = channel.has_work();
  }
  std::erase_if(busy_channels_, [this](u32 index) { return !is_listed_[index]; });
}

void MemorySystem::gather_requests(u32 slice, Cycle now) {
  for (const GpcLink* link : busy_links_) read_ahead_all(link->to_slices[slice]);
  sort_by_time(now + config_.crossbar.latency, slices_[slice].requests, [&](auto visit) {
    for (const GpcLink* link : busy_links_) std::ranges::for_each(link->to_slices[slice], visit);
    std::ranges::for_each(from_peers_[slice], visit);
  });
}

void MemorySystem::drop_requests(u32 slice) {
  from_peers_[slice].clear();
  for (GpcLink* link : busy_links_) link->to_slices[slice].clear();
}

void MemorySystem::run_slices(Cycle now, bool in_parallel) {
  for_each_of(busy_slices_, in_parallel, [&](u32 slice, u32 worker) {
    if (is_asked_[slice]) gather_requests(slice, now);
    slices_[slice].serve(now + epoch_ + config_.crossbar.latency, ledger_.page(worker));
    if (is_asked_[slice]) drop_requests(slice);
  });
  hand_on(in_parallel);
}

// Empties the busy slices into the channels and the links. Each host thread looks through all, and serves its own.
void MemorySystem::hand_on(bool in_parallel) {
  const u32 shares = in_parallel ? std::bit_floor(workers_.count()) : 1;
  workers_.for_each(shares, true, [&](size_t share, u32 /*worker*/) {
    const auto is_own = [&](u32 unit) { return (unit & (shares - 1)) == share; };
    for (const u32 slice : busy_slices_) {
      for (const L2Slice::ToDram& sent : slices_[slice].to_dram) {
        if (is_own(sent.channel)) channels_[sent.channel].add(sent.request);
      }
      for (const Reply& reply : slices_[slice].replies) {
        if (is_own(gpc_of(reply.token))) post(reply);
      }
    }
  });
  size_t sent = 0;
  for (const u32 index : busy_slices_) sent += slices_[index].to_dram.size();
  if (sent > channels_.size()) {
    for (u32 channel = 0; channel < channels_.size(); ++channel) note_if_busy(channel);
  }
  for (const u32 index : busy_slices_) {
    L2Slice& slice = slices_[index];
    for (size_t i = 0; sent <= channels_.size() && i < slice.to_dram.size(); ++i)
      note_if_busy(slice.to_dram[i].channel);
    posted_ += slice.replies.size();
    has_stalls_ |= slice.has_stalled_requests();
    slice.to_dram.clear();
    slice.replies.clear();
    is_asked_[index] = false;
  }
  busy_slices_.clear();
}

void MemorySystem::note_if_busy(u32 channel) {
  if (is_listed_[channel] || !channels_[channel].has_work()) return;
  is_listed_[channel] = true;
  busy_channels_.push_back(channel);
}

void MemorySystem::prefetch(Cycle now) {
  prefetcher_->advance(now + config_.crossbar.latency, slices_, ledger_.page(0));
  for (u32 slice = 0; slice < slices_.size(); ++slice) {
    if (!slices_[slice].to_dram.empty()) busy_slices_.push_back(slice);
  }
  hand_on(false);
}

void MemorySystem::begin_epoch(Cycle now, std::span<std::vector<Reply>> inboxes) {
  delivered_until_ = now + epoch_;
  for (GpcLink& link : links_) {
    if (link.has_replies(now)) busy_links_.push_back(&link);
  }
  is_busy_now_ = std::exchange(posted_, 0) >= kRequestsWorthThreads;
  workers_.for_each(busy_links_.size(), is_busy_now_,
                    [&](size_t i, u32 /*worker*/) { busy_links_[i]->deliver(now, inboxes); });
  busy_links_.clear();
}

void MemorySystem::offer(u32 sm, std::vector<Request>& outbox) {
  GpcLink& link = links_[sites_[sm].gpc];
  if (link.outboxes.empty()) busy_links_.push_back(&link);
  link.outboxes.push_back(&outbox);
  offered_ += outbox.size();
}

void MemorySystem::ask(u32 slice) {
  if (!is_asked_[slice]) busy_slices_.push_back(slice);
  is_asked_[slice] = true;
}

void MemorySystem::send(Cycle now) {
  workers_.for_each(busy_links_.size(), offered_ >= kRequestsWorthThreads,
                    [&](size_t i, u32 /*worker*/) { busy_links_[i]->send(now); });
  for (GpcLink* link : busy_links_) {
    for (const Request& request : link->off_board) {
      if (is_on_peer(u64{request.line} * kLineBytes)) {
        const Count count = request.kind == AccessKind::load ? Count::peer_read_sectors : Count::peer_write_sectors;
        ledger_.page(0)[request.account][count] += count_sectors(request.sectors);
        requests_to_peers.push_back(request);
      } else {
        serve_host_memory(request);
      }
    }
    for (const u32 slice : link->slices_asked) ask(slice);
    link->off_board.clear();
    link->slices_asked.clear();
  }
}

// It comes in at the line's home.
void MemorySystem::accept(Request request, u32 token) {
  const L2Address address = map_.in_l2(request.line);
  request.token = kPeersGpc << kTokenBitsInGpc | token;
  request.account = Ledger::kPeersAccount;
  request.partition = request.home = address.home;
  request.index = address.index;
  from_peers_[address.slice].push_back(request);
  ask(address.slice);
  ++open_for_peers_;
  ++offered_;
}

void MemorySystem::end_epoch(Cycle now) {
  const bool in_parallel = std::exchange(offered_, 0) >= kRequestsWorthThreads || is_busy_now_;
  for (u32 slice = 0; has_stalls_ && slice < slices_.size(); ++slice) {
    if (slices_[slice].has_stalled_requests()) ask(slice);
  }
  has_stalls_ = false;
  // The slices run twice: for the requests, and then for what DRAM has answered meanwhile.
  run_slices(now, in_parallel);
  busy_links_.clear();
  if (prefetcher_) prefetch(now);
  run_channels(now + epoch_ + config_.crossbar.latency, in_parallel);
  run_slices(now, in_parallel);
}

bool MemorySystem::idle() const { return open_for_peers_ == 0 && std::ranges::all_of(links_, &GpcLink::idle); }

void MemorySystem::preload(LineNumber first, u64 lines, Cycle now) {
  const u64 kept = std::min(lines, config_.l2.size.count / kLineBytes);
  const size_t shares = kept >= kLinesWorthThreads ? workers_.count() : 1;
  workers_.for_each(shares, true, [&](size_t share, u32 /*worker*/) {
    const size_t lowest = slices_.size() * share / shares, end = slices_.size() * (share + 1) / shares;
    const auto is_own = [&](L2Address address) { return address.slice >= lowest && address.slice < end; };
    for (u64 place = lines - kept; place < lines; place += kLinesPreloadedAtOnce) {
      const u64 count = std::min(kLinesPreloadedAtOnce, lines - place);
      std::array<L2Address, kLinesPreloadedAtOnce> addresses;
      for (u64 i = 0; i < count; ++i) {
        addresses[i] = map_.in_l2(static_cast<LineNumber>(first + place + i));
        if (is_own(addresses[i])) slices_[addresses[i].slice].read_ahead_for(addresses[i]);
      }
      for (u64 i = 0; i < count; ++i) {
        if (is_own(addresses[i]))
          slices_[addresses[i].slice].preload(static_cast<LineNumber>(first + place + i), addresses[i], now);
      }
    }
  });
}

bool MemorySystem::holds(LineNumber line) const { return slices_[map_.in_l2(line).slice].holds(line); }

void MemorySystem::hasten_write_backs(bool hastens) {
  if (std::exchange(hastens_, hastens) == hastens) return;
  for (L2Slice& slice : slices_) slice.hasten_write_backs(hastens);
}

u64 MemorySystem::dirty_lines() const {
  u64 lines = 0;
  for (const L2Slice& slice : slices_) lines += slice.dirty_lines();
  return lines;
}

void MemorySystem::take_policy_counters(PolicyCounters& sums, bool only_looks) {
  for (PolicyCounters& counters : policy_counters_) {
    for (auto& [name, count] : counters) sums[name] += only_looks ? count : std::exchange(count, 0);
  }
}

}  // namespace warpsim
