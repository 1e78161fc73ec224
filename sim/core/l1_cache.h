// An SM's sectored, write-through L1, and its port out to the crossbar.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/cache/miss_table.h"
#include "sim/cache/port.h"
#include "sim/config/config.h"
#include "sim/core/prefetcher.h"
#include "sim/core/warp_scheduler.h"

namespace warpsim {

class L1Cache {
 public:
  struct Lookup {
    Cycle ready = kNever;  // if it stays so, receive() will give back the request's token
    SectorMask fetched = 0;

    bool is_hit() const { return ready != kNever; }
  };

  L1Cache(const Config& config, u32 sm, PolicyCounters& policy_counters);

  // Empties it, and gives it what shared memory leaves. It does nothing while a miss is in flight.
  void reset(u64 carve_out);

  Lookup read(const Request& request, bool cacheable);
  // A store or an atomic, whose token receive() will give back. Returns when it leaves; or kNever, if it has
  // merged into an earlier store and no token will come.
  Cycle write(const Request& request, bool allocates, bool may_merge = true);

  // Calls `resume(request's token, time)` for each request that the reply completes.
  template <class Resume>
  void receive(const Reply& reply, Resume resume) {
    if (reply.kind != AccessKind::load) {
      ++writes_left_;
      return resume(reply.token, reply.time);
    }
    ++reads_left_;
    if (prefetches_) [[unlikely]]
      note_fill(reply);
    misses_.arrive(reply.token, reply.time, [&](u32 token, Cycle time) {
      if (token != kNoItem) resume(token, time);
    });
  }

  void read_ahead_for(LineNumber line) const { cache_->read_ahead(cache_->set_of(line)); }
  void read_ahead_misses(const std::vector<Reply>& replies) {
    for (const Reply& reply : replies) {
      if (reply.kind == AccessKind::load) misses_.read_ahead_miss(reply.token);
    }
  }
  // Some time after that. Calls `expect(token)` for requests that the replies may complete.
  template <class Expect>
  void read_ahead_waiters(const std::vector<Reply>& replies, Expect expect) {
    for (const Reply& reply : replies) {
      if (reply.kind != AccessKind::load) {
        expect(reply.token);
        continue;
      }
      answered_.push_back(reply.token);
    }
    misses_.read_ahead_arrivals(answered_, [&](u32 token) {
      if (token != kNoItem) expect(token);
    });
  }

  // Tells the prefetcher of the fills up to `now`. It may wish for more only if the SM `is_in_use`.
  void tell_fills(Cycle now, bool is_in_use = true) {
    if (!fills_.empty()) [[unlikely]]
      tell_due_fills(now, is_in_use);
  }

  // A queued store's data stays in the banks until it is sent, so it waits while a load's conflicts keep those.
  void hold_up_stores(Cycle now, FineCycles busy) {
    if (stores_sent_at_ > now) stores_sent_at_ = out_.reserve(now, busy) + busy.cycle();
  }

  // A load is looked up only when the queue to the crossbar has room, even one that would hit.
  Cycle has_room_at() const { return has_room_at_; }
  s32 room() const { return std::min(reads_left_, writes_left_); }  // in lines
  bool is_full() const { return room() <= 0; }

  std::vector<Request> outbox;                   // in order of time
  std::function<void(const L1Event&)> on_event;  // if set

 private:
  bool merge_write(const Request& request);
  bool is_in_transit(const CacheLine& line, const Request& store) const;
  void cache_store(const Request& request, bool has_merged);
  CacheVisit visit_of(const Request& request) const;
  Lookup look_up(const Request& request);
  Lookup miss(const Request& request, u32 set, SectorCache::Place place);
  Cycle reserve_port(Cycle time, FineCycles busy);
  SectorCache::Place insert(const CacheVisit& visit);
  void tell_prefetcher(const Request& load, bool is_hit);
  void grant_wishes(const Request& cause, u32 most_pending);
  void note_fill(const Reply& reply);
  void tell_due_fills(Cycle now, bool is_in_use);

  const Config& config_;
  PolicyCounters& policy_counters_;
  FineCycles request_time_, write_time_;
  std::optional<SectorCache> cache_;
  MissTable<u32> misses_;
  ModelVector<u32> answered_;  // of those, while reading ahead
  std::unique_ptr<Prefetcher> prefetcher_;
  bool prefetches_;
  std::vector<CacheFill> fills_;  // that the prefetcher has yet to hear of
  Request latest_load_;
  Port out_;
  BoundedQueue send_queue_;
  Cycle has_room_at_ = 0;
  Cycle stores_sent_at_ = 0;
  // How many more it may have in flight. One access can overdraw these.
  s32 reads_left_ = static_cast<s32>(config_.l1.max_pending_reads);
  s32 writes_left_ = static_cast<s32>(config_.l1.max_pending_writes);
};

}  // namespace warpsim
