// The path that all of an SM's accesses share: shared memory's banks, L1's tags, the constant cache and the tensor
// memory accelerator.
#pragma once

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "sim/core/fetch_path.h"
#include "sim/core/l1_cache.h"
#include "sim/core/observed_events.h"
#include "sim/core/timed_warp.h"

namespace warpsim {

class LoadStoreUnit {
 public:
  LoadStoreUnit(const Config& config, const SimOptions& options, u32 sm, PolicyCounters& policy_counters);

  // Approximation: schedulers run in turn for a few cycles at a time, so accesses come a little out of order. All those
  // of one turn compete for the banks as if they came at its start.
  void begin_turn(Cycle start) { turn_start_ = start; }

  // For what goes through the banks and is no access. Returns when it starts.
  Cycle take_empty_pass(const TimedWarp& warp, Cycle arrival) {
    ++(*warp.launch->counters)[Count::l1_passes];
    return occupy(arrival, 1);
  }
  // The constant cache serves one address at a time, and takes a turn even for a load with no lane. Returns the first.
  Cycle take_constant_turns(u32 turns, Cycle arrival) {
    return std::max(arrival, constants_.reserve(turn_start_, constant_address_time_ * turns));
  }
  // Returns when a wgmma that issues now can have read its operands. They take the passes that accesses leave free.
  Cycle feed_tensor_core(u32 passes) {
    banks_with_operands_.reserve(turn_start_, pass_time_ * passes);
    return banks_with_operands_.free_at();
  }

  // Times the access, which leaves its scheduler's queue at `arrival`, and sets the warp's scoreboard. Returns when it
  // starts through the banks. Other warps have stored `lines_between` since this one's last access.
  Cycle access(TimedWarp& warp, const AccessRecord& record, Cycle arrival, u32 lines_between);
  Cycle access_shared(TimedWarp& warp, SharedUse use, Cycle arrival);

  // Calls `completed(warp, time)` for each access that the reply completes.
  template <class Completed>
  void receive(const Reply& reply, Completed completed) {
    l1.receive(reply, [&](u32 token, Cycle time) {
      if (observed_) token = report_line(token, time, reply.served_by);
      time += pending_[token].latency;
      // A warp's misses come back in order, so this may also end those that were only waiting for it.
      while (token != kNoItem) {
        Pending& pending = pending_[token];
        time = pending.done = std::max(pending.done, time);
        if (--pending.lines != 0) return;
        const Pending& whole = pending_.take(token);
        TimedWarp& warp = *whole.warp;
        if (warp.latest_miss == token) {
          warp.latest_miss = kNoItem;
          warp.misses_done = time;
        }
        token = whole.next;
        complete(whole);
        completed(warp, time);
      }
    });
  }

  void reset(u64 carve_out);
  // Those that the replies may complete, once L1 has read ahead their misses.
  void read_ahead_accesses(const std::vector<Reply>& replies);
  // The warp of each of those.
  template <class Visit>
  void for_each_answered_warp(Visit visit) {
    for (const u32 token : expected_) visit(*pending_[token].warp);
  }
  // L1's tags for the next record, if that is of an access.
  void read_ahead_for(const Backlog& backlog) const {
    backlog.read_ahead_later_records();
    if (backlog.next_kind() == RecordKind::access) read_ahead_for(backlog.next<AccessRecord>());
  }

  L1Cache l1;
  FetchPath fetch_path;
  ObservedEvents observed;
  // Tickets for Executor::complete. Each counts as one of its warp's loads until then.
  struct DueTicket {
    Cycle time;
    Ticket ticket;
    TimedWarp* warp;
    bool operator>(const DueTicket& other) const {
      return std::pair(time, ticket) > std::pair(other.time, other.ticket);
    }
  };
  std::priority_queue<DueTicket, std::vector<DueTicket>, std::greater<>> tickets;
  void schedule_ticket(TimedWarp& warp, Ticket ticket, Cycle time);

 private:
  Cycle use_banks(FineCycles busy) {
    banks_with_operands_.reserve(turn_start_, busy);
    return banks_.reserve(turn_start_, busy);
  }
  // Returns when the passes start.
  Cycle occupy(Cycle arrival, u32 passes) { return std::max(arrival, use_banks(pass_time_ * passes)); }

  // An access with lines in flight.
  struct Pending {
    TimedWarp* warp;
    const TimedOp* op;
    Cycle done;
    u32 latency;  // from a line's return to its use
    Ticket ticket;
    u32 copy_group;      // of a copy_async: see AsyncGroups::add_pending
    u32 next = kNoItem;  // the warp's next miss, which counts this one among its lines
    u16 lines = 0;       // still to come
    Route route;
    bool returns;
  };
  struct ObservedLine {
    u32 pending;
    AccessEvent event;
  };

  void read_ahead_for(const AccessRecord& record) const;
  bool uses_l1(const AccessRecord& record) const;
  Cycle access_remote(TimedWarp& warp, const AccessRecord& record, Cycle arrival);
  Cycle access_constant(TimedWarp& warp, const AccessRecord& record, Cycle arrival);
  Cycle access_lines(TimedWarp& warp, const AccessRecord& record, Cycle arrival, bool may_merge);
  void follow_earlier_misses(TimedWarp& warp, u32 id);
  void send_lines(TimedWarp& warp, const AccessRecord& record, Cycle start, u32 id, bool may_merge);
  void count_lines(const TimedWarp& warp, const AccessRecord& record, u32 sectors, u32 fetched) const;
  void complete(const Pending& pending);
  AccessEvent event_for(const TimedWarp& warp, AccessKind kind, Cycle issued) const;
  void report(AccessEvent event, Cycle done, ServedBy served_by);
  u32 report_line(u32 token, Cycle time, ServedBy served_by);

  const Config& config_;
  const SimOptions& options_;
  u32 sm_;
  bool observed_ = false;
  Divisor tag_banks_;
  FineCycles pass_time_, store_pass_time_, remote_sector_time_, constant_address_time_;
  Cycle turn_start_ = 0;
  Port banks_, constants_, remote_;
  Port banks_with_operands_;  // the same banks as wgmma finds them, with its own reads added
  Pool<Pending> pending_;
  ModelVector<u32> expected_;  // those that the epoch's replies may complete, while reading ahead
  Pool<ObservedLine> observed_lines_;
};

// The instruction's results can be read from then on.
inline void set_results(TimedWarp& warp, const TimedOp& op, Availability when) {
  for (const u16 entry : op.first_sets) warp.scoreboard[entry] = when;
  if (op.sets <= op.first_sets.size()) [[likely]]
    return;
  for (const u16 entry : warp.launch->code().set_by(op)) warp.scoreboard[entry] = when;
}

}  // namespace warpsim
