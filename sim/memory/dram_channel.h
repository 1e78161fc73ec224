// One DRAM channel: banks with open rows behind a data bus that turns round between reads and writes.
#pragma once

#include <memory>
#include <vector>

#include "sim/config/config.h"
#include "sim/memory/dram_scheduler.h"
#include "sim/stats/ledger.h"

namespace warpsim {

struct DramFill {
  Cycle time;
  u32 miss;
  u32 slice;
};

class DramChannel {
 public:
  DramChannel(const Config& config, u32 index, PolicyCounters& policy_counters);

  // With bank and row set.
  void add(const DramRequest& request) {
    Queue& queue = request.is_write ? writes_ : reads_;
    size_t place = queue.items.size();
    queue.items.push_back(request);
    for (; place > queue.first && queue.items[place - 1].arrival > request.arrival; --place)
      queue.items[place] = queue.items[place - 1];
    queue.items[place] = request;
  }
  // Serves what can start before `horizon`, by which time every request has been added.
  void advance(Cycle horizon, Ledger::Page& ledger);
  bool has_work() const { return reads_.size() + writes_.size() != 0; }
  // How long the writes beyond its buffer will hold up the next one.
  Cycle write_backlog() const;

  std::vector<DramFill> fills;  // the owner empties it

  // For schedulers.
  bool is_row_hit(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    return bank.row == request.row && Fine::at(request.arrival) <= bank.used_until + row_idle_;
  }
  Fine bus_free_at() const { return bus_free_at_; }
  Fine data_ready_at(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    return is_row_hit(request) ? std::max(Fine::at(request.arrival), bank.used_until)
                               : activation_at(request) + activate_;
  }

 private:
  static constexpr u32 kClosed = ~0U;
  struct Bank {
    u32 row = kClosed;
    Fine opened_at{-Fine::at(kNever).ticks / 2};
    Fine used_until = opened_at;
    Cycle refreshed_at = 0;
  };
  struct Queue {
    std::vector<DramRequest> items;
    size_t first = 0;
    size_t size() const { return items.size() - first; }
  };

  Fine activation_at(const DramRequest& request) const {
    const Bank& bank = banks_[request.bank];
    const Fine arrival = Fine::at(request.arrival);
    const Fine closing = std::clamp(arrival, bank.used_until, bank.used_until + row_idle_);
    return std::max({arrival, closing + precharge_, bank.opened_at + row_cycle_, next_activation_});
  }
  Queue* choose_queue(Cycle horizon);
  Cycle refresh_wait(Bank& bank, Cycle time) const;
  void serve(const DramRequest& request, Ledger::Page& ledger);

  Fine sector_time_, activate_, precharge_, row_cycle_, activate_gap_, sector_gap_, row_idle_, turnaround_;
  Cycle refresh_interval_, refresh_time_;
  Cycle latency_;
  Cycle write_patience_;
  u32 least_sectors_;
  u32 window_;
  u32 write_batch_;
  std::unique_ptr<DramScheduler> scheduler_;
  std::vector<Bank> banks_;
  Queue reads_, writes_;
  Fine bus_free_at_;
  Fine next_activation_;
  bool writing_ = false;
  u32 served_in_turn_ = 0;
};

}  // namespace warpsim
