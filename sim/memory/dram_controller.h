// The queues of reads and of writes before one DRAM channel, and the choice of which request it serves next.
#pragma once

#include <memory>
#include <vector>

#include "sim/config/config.h"
#include "sim/memory/dram_scheduler.h"
#include "sim/stats/ledger.h"

namespace warpsim {

// A read's data, on its way back to L2.
struct DramFill {
  Cycle time;
  u32 miss;
  u16 slice;
  u8 partition;
};

class alignas(64) DramController {
 public:
  DramController(const Config& config, u32 index, PolicyCounters& policy_counters);

  // Its bank and row must be set. The sorting is left to advance().
  void add(const DramRequest& request) { added_.push_back(request); }
  // Serves what can start before `horizon`. Every request that arrives before then must have been added, and
  // later ones wait.
  void advance(Cycle horizon, Ledger::Page& ledger);
  bool has_work() const { return !added_.empty() || reads_.size() + writes_.size() != 0; }
  // How long the writes beyond its buffer will hold up the next one.
  Cycle write_backlog() const;

  std::vector<DramFill> fills;  // the owner empties it

 private:
  struct Queue {
    std::vector<DramRequest> items;
    size_t first = 0;  // those before it have been served
    size_t size() const { return items.size() - first; }
    Cycle oldest_arrival() const { return items[first].arrival; }
  };

  void queue_added();
  Queue* choose_queue(Cycle horizon);
  void serve(const DramRequest& request, Ledger::Page& ledger);

  DramChannel channel_;
  std::unique_ptr<DramScheduler> scheduler_;
  Cycle latency_;
  u32 window_;
  u32 write_batch_;
  std::vector<DramRequest> added_;
  Queue reads_, writes_;
  u32 served_since_turnaround_ = 0;
};

}  // namespace warpsim
