// One GPC's part of the crossbar: its ports, its SMs' ports in, and the merging of neighbours' reads. No two share
// anything, so they advance in parallel.
#pragma once

#include <span>
#include <vector>

#include "sim/cache/pool.h"
#include "sim/cache/port.h"
#include "sim/cache/request.h"
#include "sim/config/config.h"
#include "sim/stats/ledger.h"

namespace warpsim {

class alignas(64) GpcLink {
 public:
  GpcLink(const Config& config, u32 gpc, Cycle epoch);

  // Takes from `outboxes` the requests that leave in the epoch that starts at `now`, and puts those that were not
  // merged in `to_slices` and `to_host`, as they arrive there.
  void send(Cycle now, Ledger::Page& ledger);
  // Takes replies in any order, each with the time at which it reaches the GPC.
  void post(const Reply& reply) { calendar_[page_of(reply.time)].push_back(reply); }
  bool has_mail(Cycle now) const { return !calendar_[page_of(now)].empty(); }
  // Hands each SM the replies that reach the GPC in the epoch that starts at `now`.
  void deliver(Cycle now, std::span<std::vector<Reply>> inboxes);

  bool idle() const { return flights_.size() == 0; }
  static u32 gpc_of(u32 token) { return token >> kFlightBits; }

  std::vector<std::vector<Request>*> outboxes;  // each in order of time
  // The owner empties these.
  std::vector<std::vector<Request>> to_slices;
  std::vector<u32> slices_asked;
  std::vector<Request> to_host;

 private:
  static constexpr u32 kFlightBits = 26;  // of the token that L2 sees; the GPC's number lies above them
  static constexpr size_t kCalendarEpochs = 64;

  struct Flight {
    LineNumber line;
    u32 token;
    u32 merged;  // the next flight that rides on this one
    u16 sm;
    SectorMask sectors;  // that come back
    bool can_merge;
  };
  struct Site {
    u32 merge_table = 0;  // where its group's starts
    Port in;
  };
  struct MergeEntry {
    LineNumber line = 0;
    u32 flight = kNoItem;
  };

  size_t page_of(Cycle time) const { return static_cast<size_t>(time / epoch_) % kCalendarEpochs; }
  MergeEntry& merge_entry(u32 sm, LineNumber line);
  void route(Request& request, Ledger::Page& ledger);

  const Config& config_;
  u32 gpc_;
  Cycle epoch_;
  bool merges_;
  Fine sm_read_time_, gpc_read_time_, gpc_write_time_;
  Port in_, out_;
  std::vector<Site> sites_;  // by SM; only this GPC's are used
  Pool<Flight> flights_;
  std::vector<MergeEntry> merge_tables_;
  std::vector<std::vector<Reply>> calendar_;  // by epoch, round a ring
  std::vector<Request> leaving_;
  std::vector<Reply> due_;
};

}  // namespace warpsim
