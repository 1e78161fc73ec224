#include "sim/memory/dram_controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace warpsim {
namespace {

// Both are assumed.
constexpr u32 kBufferedBatches = 4;           // of writes, before L2 must wait
constexpr Cycle kLatenciesWritesMayWait = 8;  // for a batch to gather, while there are no reads

}  // namespace

DramController::DramController(const Config& config, u32 index, PolicyCounters& policy_counters)
    : channel_(config, index),
      scheduler_(make_policy<DramScheduler>(config.dram.scheduler, "dram.scheduler", {config.dram.banks, index},
                                            policy_counters)),
      latency_(config.clocks().whole_cycles(config.dram.latency_ns)),
      window_(config.dram.window),
      write_batch_(config.dram.write_batch) {}

Cycle DramController::write_backlog() const {
  const s64 excess = static_cast<s64>(writes_.size()) - s64{kBufferedBatches} * write_batch_;
  return excess > 0 ? (channel_.sector_time() * (excess * kSectorsPerLine)).cycle() : 0;
}

// Reads go first, until a batch of writes has gathered; then the two take turns.
DramController::Queue* DramController::choose_queue(Cycle horizon) {
  const bool has_reads = reads_.size() != 0 && reads_.oldest_arrival() < horizon,
             has_batch = writes_.size() >= write_batch_;
  if (writes_.size() == 0) return has_reads ? &reads_ : nullptr;
  if (channel_.is_writing() && served_since_turnaround_ < write_batch_) return &writes_;
  if (has_reads) {
    const bool reads_had_turn =
        served_since_turnaround_ >= write_batch_ || channel_.bus_free_at().cycle() < reads_.oldest_arrival();
    return !channel_.is_writing() && has_batch && reads_had_turn ? &writes_ : &reads_;
  }
  return has_batch || writes_.oldest_arrival() + kLatenciesWritesMayWait * latency_ < horizon ? &writes_ : nullptr;
}

void DramController::serve(const DramRequest& request, Ledger::Page& ledger) {
  if (request.is_write != channel_.is_writing()) served_since_turnaround_ = 0;
  ++served_since_turnaround_;
  ++ledger[request.account][channel_.is_row_hit(request) ? Count::dram_row_hits : Count::dram_row_misses];
  const Cycle done = channel_.serve(request);
  if (!request.is_awaited) return;
  // Approximation: a read that meets a refresh is only answered later, as if others had taken its place on the bus.
  fills.push_back(
      {done + channel_.refresh_wait(request.bank, done) + latency_, request.miss, request.slice, request.partition});
}

// Requests come nearly in order of arrival, so sorting them in is quick.
void DramController::queue_added() {
  for (const DramRequest& request : added_) {
    Queue& queue = request.is_write ? writes_ : reads_;
    size_t place = queue.items.size();
    queue.items.push_back(request);
    for (; place > queue.first && queue.items[place - 1].arrival > request.arrival; --place)
      queue.items[place] = queue.items[place - 1];
    queue.items[place] = request;
  }
  added_.clear();
}

[[gnu::flatten]] void DramController::advance(Cycle horizon, Ledger::Page& ledger) {
  channel_.read_ahead();
  queue_added();
  // Looking one row miss ahead lets activations overlap the bus, as they do on a card.
  while (channel_.bus_free_at() < FineCycles::at(horizon) + channel_.row_miss_time()) {
    Queue* queue = choose_queue(horizon);
    if (queue == nullptr) break;
    std::span window(queue->items.data() + queue->first, std::min<size_t>(queue->size(), window_));
    while (window.size() > 1 && window.back().arrival >= horizon) window = window.first(window.size() - 1);
    scheduler_->wake_if_due(channel_.bus_free_at().cycle());
    const size_t place = scheduler_->pick(window, channel_);
    if (place >= window.size()) [[unlikely]]
      scheduler_->refuse(fmt::format("picked place {} in a window of {}", place, window.size()));
    const auto chosen = window.begin() + static_cast<std::ptrdiff_t>(place);
    serve(*chosen, ledger);
    std::move_backward(window.begin(), chosen, chosen + 1);
    ++queue->first;
  }
  // Served requests are dropped once they are half of a queue, so that each costs one move at most.
  for (Queue* queue : {&reads_, &writes_}) {
    if (queue->first < queue->size()) continue;
    queue->items.erase(queue->items.begin(), queue->items.begin() + static_cast<std::ptrdiff_t>(queue->first));
    queue->first = 0;
  }
}

}  // namespace warpsim
