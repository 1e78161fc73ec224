// Between the SMs and L2: each GPC's ports, each SM's port in, and the merging of neighbours' reads.
#pragma once

#include <span>
#include <vector>

#include "sim/cache/pool.h"
#include "sim/cache/port.h"
#include "sim/cache/request.h"
#include "sim/config/topology.h"
#include "sim/stats/ledger.h"

namespace warpsim {

class Crossbar {
 public:
  Crossbar(const Config& config, Cycle epoch);

  // Takes requests in order of time. False if it was merged; otherwise it is now as L2 receives it.
  bool send(Request& request, Ledger::Page& ledger);
  void prefetch_for(const Request& request);
  // Takes replies from L2 in any order.
  void post(Reply reply);
  // Hands each SM the replies that reach its GPC in the epoch that starts at `now`.
  void deliver(Cycle now, std::span<std::vector<Reply>> inboxes);

  bool idle() const { return flights_.size() == 0; }

 private:
  struct Flight {
    LineNumber line;
    u32 token;
    u32 merged;  // the next flight that rides on this one
    u16 sm;
    SectorMask sectors;  // that come back
    bool can_merge;
  };
  struct Site {
    u32 gpc;
    u32 merge_table;  // where its group's starts
    u8 partition;
    Port in;
  };
  struct GpcPorts {
    Port in;
    Port out;
  };

  struct MergeEntry {
    LineNumber line = 0;
    u32 flight = kNoItem;
  };

  MergeEntry& merge_entry(u32 sm, LineNumber line);

  Cycle latency_;
  Cycle epoch_;
  bool merges_;
  Fine sm_read_time_, gpc_read_time_, gpc_write_time_;
  std::vector<Site> sites_;
  std::vector<GpcPorts> gpcs_;
  Pool<Flight> flights_;
  std::vector<MergeEntry> merge_tables_;
  std::vector<std::vector<Reply>> calendar_;  // by epoch, round a ring
  std::vector<Reply> due_;
  Cycle delivered_until_ = 0;
};

}  // namespace warpsim
