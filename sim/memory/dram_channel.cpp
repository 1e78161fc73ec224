#include "sim/memory/dram_channel.h"

#include "sim/prefetch.h"

namespace warpsim {
namespace {

constexpr u32 kBufferedBatches = 4;  // of writes, before L2 must wait

}  // namespace

DramChannel::DramChannel(const Config& config, u32 index, PolicyCounters& policy_counters)
    : window_(config.dram.window),
      write_batch_(config.dram.write_batch),
      scheduler_(
          make_policy<DramScheduler>(config.dram.scheduler, "dram.scheduler", {config.dram.banks}, policy_counters)),
      banks_(config.dram.banks) {
  const DramConfig& dram = config.dram;
  const auto from_ns = [&](double ns) { return Fine::of(ns * config.cycles_per_ns()); };

  sector_time_ = from_ns(1e9 * kSectorBytes * dram.channels / dram.peak_bytes_per_second() / (1 - dram.refresh_share));
  refresh_interval_ = std::max<Cycle>(from_ns(dram.refresh_interval_ns).cycle(), 1);
  refresh_time_ = from_ns(dram.refresh_ns).cycle();
  for (u32 bank = 0; bank < dram.banks; ++bank)
    banks_[bank].refreshed_at = -((refresh_interval_ * bank / dram.banks + index * 0x9e3779b1U) % refresh_interval_);
  activate_ = from_ns(dram.activate_ns);
  precharge_ = from_ns(dram.precharge_ns);
  row_cycle_ = from_ns(dram.row_cycle_ns);
  activate_gap_ = from_ns(dram.activate_gap_ns);
  sector_gap_ = from_ns(dram.burst_gap_ns * kSectorBytes / static_cast<double>(dram.fetch_size.count));
  row_idle_ = from_ns(dram.row_idle_ns);
  turnaround_ = from_ns(dram.turnaround_ns);
  latency_ = from_ns(dram.latency_ns).cycle();
  write_patience_ = 8 * latency_;
  least_sectors_ = static_cast<u32>(dram.fetch_size.count / kSectorBytes);
}

Cycle DramChannel::write_backlog() const {
  const s64 excess = static_cast<s64>(writes_.size()) - s64{kBufferedBatches} * write_batch_;
  return excess > 0 ? (sector_time_ * (excess * count_sectors(kAllSectors))).cycle() : 0;
}

// Reads go first, until a batch of writes has gathered; then the two take turns.
DramChannel::Queue* DramChannel::choose_queue(Cycle horizon) {
  const bool has_reads = reads_.size() != 0, has_batch = writes_.size() >= write_batch_;
  if (writes_.size() == 0) return has_reads ? &reads_ : nullptr;
  if (writing_ && served_in_turn_ < write_batch_) return &writes_;
  if (has_reads) {
    const bool reads_had_turn =
        served_in_turn_ >= write_batch_ || bus_free_at_.cycle() < reads_.items[reads_.first].arrival;
    return !writing_ && has_batch && reads_had_turn ? &writes_ : &reads_;
  }
  return has_batch || writes_.items[writes_.first].arrival + write_patience_ < horizon ? &writes_ : nullptr;
}

// Banks refresh in turn. Approximation: a read that meets one is only answered later, as if others had taken its place.
Cycle DramChannel::refresh_wait(Bank& bank, Cycle time) const {
  const Cycle since = time - bank.refreshed_at;
  if (since >= refresh_interval_) bank.refreshed_at += since - since % refresh_interval_;
  return std::max<Cycle>(bank.refreshed_at + refresh_time_ - time, 0);
}

void DramChannel::serve(const DramRequest& request, Ledger::Page& ledger) {
  if (request.is_write != writing_) {
    writing_ = request.is_write;
    served_in_turn_ = 0;
    bus_free_at_ = bus_free_at_ + turnaround_;
  }
  ++served_in_turn_;
  Bank& bank = banks_[request.bank];
  const Fine start = std::max(bus_free_at_, data_ready_at(request));
  ++ledger[request.account][is_row_hit(request) ? Count::dram_row_hits : Count::dram_row_misses];
  if (!is_row_hit(request)) {
    bank.opened_at = activation_at(request);
    bank.row = request.row;
    // A bank that had to wait did not hold up the others' activations.
    next_activation_ = std::max(next_activation_, Fine::at(request.arrival)) + activate_gap_;
  }
  const u32 sectors = std::max<u32>(request.sectors, least_sectors_);
  bus_free_at_ = start + sector_time_ * sectors;
  bank.used_until = start + std::max(sector_time_, sector_gap_) * sectors;
  if (!request.is_awaited) return;
  const Cycle read = bank.used_until.cycle();
  fills.push_back({read + refresh_wait(bank, read) + latency_, request.miss, request.slice});
}

void DramChannel::advance(Cycle horizon, Ledger::Page& ledger) {
  prefetch_all(banks_);
  // Looking one row miss ahead lets activations overlap the bus, as they do in a controller.
  while (bus_free_at_ < Fine::at(horizon) + precharge_ + activate_) {
    Queue* queue = choose_queue(horizon);
    if (queue == nullptr) break;
    const std::span window(queue->items.data() + queue->first, std::min<size_t>(queue->size(), window_));
    scheduler_->wake_if_due(bus_free_at_.cycle());
    const auto chosen = window.begin() + static_cast<std::ptrdiff_t>(scheduler_->pick(window, *this));
    serve(*chosen, ledger);
    std::move_backward(window.begin(), chosen, chosen + 1);
    ++queue->first;
  }
  for (Queue* queue : {&reads_, &writes_}) {
    if (queue->first < queue->size()) continue;
    queue->items.erase(queue->items.begin(), queue->items.begin() + static_cast<std::ptrdiff_t>(queue->first));
    queue->first = 0;
  }
}

}  // namespace warpsim
