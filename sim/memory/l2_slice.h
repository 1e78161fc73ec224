// The slices, one in each partition, that serve one share of the addresses. A line has its home in one partition, where
// it is written and fetched; an SM asks the partition beside it, which keeps copies of far lines.
#pragma once

#include <deque>
#include <vector>

#include "sim/cache/miss_table.h"
#include "sim/config/config.h"
#include "sim/memory/dram_controller.h"
#include "sim/memory/l2_ports.h"
#include "sim/memory/line_map.h"
#include "sim/memory/pending_fetches.h"
#include "sim/memory/read_merger.h"
#include "sim/stats/ledger.h"

namespace warpsim {

class L2Slice {
 public:
  struct ToDram {
    DramRequest request;
    u32 channel;
  };

  // `write_backlogs` has DramController::write_backlog for each channel, as of the last epoch.
  L2Slice(const Config& config, u32 index, const std::vector<Cycle>& write_backlogs, PolicyCounters& policy_counters);

  // Empties `fills` and `requests`. No later request will arrive before the horizon.
  void serve(Cycle horizon, Ledger::Page& ledger);
  // If so, it must be served in the next epoch too.
  bool has_stalled_requests() const { return stalled_ != 0; }
  // Fetches what the line's home lacks, unless many misses are in flight.
  void prefetch(const Request& request, Ledger::Page& ledger);
  // As a copy engine leaves it: valid at home, and clean.
  void preload(LineNumber line, L2Address address, Cycle now);
  void read_ahead_for(L2Address address);  // which must come before that
  bool holds(LineNumber line) const;

  u64 dirty_lines() const;
  // See MemorySystem::hasten_write_backs.
  void hasten_write_backs(bool hastens);

  std::vector<const Request*> requests;  // in order of time
  std::vector<DramFill> fills;
  // The owner empties these.
  std::vector<Reply> replies;
  std::vector<ToDram> to_dram;
  // These two are filled only if L2 has a prefetcher.
  std::vector<std::pair<Request, bool>> seen_loads;  // and whether each hit
  std::vector<CacheFill> seen_fills;

 private:
  struct Partition {
    SectorCache cache;
    ReadMerger merger;
    PendingFetches fetches;
    // A write whose line is being fetched, or a miss that finds no room, and all that came after it.
    std::deque<Request> stalled;
    Cycle resumed_at = 0;

    bool is_stalled() const { return !stalled.empty(); }
  };
  // Of an answer. All but the first cross between partitions.
  enum class Path : u8 { near, far, to_copy };
  // Who waits for a line: an SM's request, or another partition that wants a copy.
  struct Waiter {
    Cycle not_before;
    u32 id;  // the request's token, or the other partition's miss; kNoItem if nobody waits
    AccessKind kind = AccessKind::load;
    ServedBy served_by = ServedBy::l2;
    bool is_merged = false;
    Path path = Path::near;

    bool is_copy() const { return path == Path::to_copy; }
  };

  static Path path_of(const Request& request) { return request.home == request.partition ? Path::near : Path::far; }
  static Waiter nobody(const Request& cause) { return {.not_before = cause.time, .id = kNoItem}; }

  SectorMask widen_to_fetch_size(SectorMask sectors) const;
  void make_sets();
  void take_fills();
  u32 read_ahead_for(const Request& request);
  bool lacks(u32 partition, const Request& request, u32 set);
  Cycle may_enter_at(const Request& request, u32 set, u32 partition);
  void serve_or_stall(const Request& request, u32 set, Ledger::Page& ledger);
  void stall(u32 partition, const Request& request);
  void end_stalls(Cycle now, Ledger::Page& ledger);
  void serve(const Request& request, u32 set);
  SectorCache::Place find_or_insert(Partition& partition, const CacheVisit& visit, const Request& request);
  SectorCache::Place insert(Partition& partition, const CacheVisit& visit, const Request& request);
  void read(const Request& request, const CacheVisit& visit);
  void read_at_home(const Request& request, const CacheVisit& visit, SectorCache::Place place, SectorMask sectors,
                    Waiter waiter);
  void drop_copies(const CacheVisit& visit, u32 home, u32 kept);
  void write(const Request& request, const CacheVisit& visit);
  void atomic(const Request& request, const CacheVisit& visit);
  void hold_until_landed(const Request& request, const CacheVisit& visit);
  void make_dirty(Partition& home, const CacheVisit& visit, u32 way, const Request& request);
  void limit_partial_lines(Partition& home, const CacheVisit& visit, const Request& request);
  void clean(Partition& home, u32 set, u32 way, const Request& cause);
  void write_back(const SectorCache::Evicted& evicted, const Request& cause);
  u32 send_to_dram(const Request& cause, Cycle time, LineNumber line, SectorMask sectors, bool is_write,
                   u32 miss = kNoItem);
  void resume(Waiter waiter, Cycle time);
  void fill_copy(u32 miss, Cycle time, ServedBy served_by);

  const Config& config_;
  const std::vector<Cycle>& write_backlogs_;
  LineMap map_;
  u32 index_;
  u32 most_dirty_ways_;
  bool has_prefetcher_;
  L2Ports ports_;
  std::vector<Partition> partitions_;
  MissTable<Waiter> misses_;
  size_t stalled_ = 0;            // requests, in all partitions
  Cycle stalled_until_ = 0;       // none of them can go on before then, unless a fill comes
  Cycle landing_until_ = 0;       // before then, a line may be unreadable for a peer's write, which stalls nothing
  Counters* counters_ = nullptr;  // of the request in hand
  Cycle write_back_wait_ = 0;     // of the same, for DRAM to take the write-backs that it caused
  ModelVector<u32> answered_, answered_copies_;  // misses, while reading ahead
  std::vector<u32> sets_;                        // beside `requests`
};

}  // namespace warpsim
