// Hands blocks to SMs, at the card's rate and as their resources allow.
#pragma once

#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "sim/cache/port.h"
#include "sim/gpu/block_placer.h"
#include "sim/gpu/occupancy.h"

namespace warpsim {

// A launch's blocks, as the dispatcher sees them.
struct BlockQueue {
  virtual ~BlockQueue() = default;
  // The dispatcher has chosen an SM for each block of the cluster.
  virtual void start_cluster(u64 cluster, std::span<const u32> sms, Cycle time) = 0;

  Occupancy occupancy;
  u64 clusters = 0;  // a block that is in no cluster counts as one
  u32 cluster_blocks = 1;
  u64 next = 0;  // the cluster to start next
  Cycle not_before = 0;
  s32 priority = 0;
  bool takes_time = true;    // false: blocks start at once, with no limit on their rate
  u32 untimed_per_sm = ~0U;  // the most blocks that an SM then gets
  u32 first_sm = 0;
  u32 sm_count = 0;  // 0: all

  // The dispatcher's own.
  std::vector<u16> room;
  u64 total_room = 0;
};

class Dispatcher {
 public:
  Dispatcher(const Config& config, PolicyCounters& policy_counters);

  // The queue must last until it is removed.
  void add(BlockQueue& queue);
  void remove(const BlockQueue& queue);
  // No other queue's blocks start, until this is called again with null.
  void reserve_for(const BlockQueue* queue) { reserved_for_ = queue; }
  const BlockQueue* reserved_for() const { return reserved_for_; }
  // A block's resources are free from `time`.
  void release(u32 sm, const Occupancy& occupancy, Cycle time);
  // Starts the blocks that go in [now, until).
  void dispatch(Cycle now, Cycle until);

  // Whether dispatch() may yet start a block with no further release.
  bool has_work(Cycle now) const;

 private:
  struct Usage {
    u32 blocks = 0;
    u32 warps = 0;
    u32 registers = 0;
    u32 shared_bytes = 0;
  };
  struct Release {
    Cycle time;
    u32 sm;
    Usage usage;
    bool operator>(const Release& other) const { return time > other.time; }
  };

  static Usage usage_of(const Occupancy& occupancy);
  void change_usage(u32 sm, const Usage& usage, bool takes);
  void update_room(BlockQueue& queue, u32 sm) const;
  u32 ask_placer(std::span<const u16> room, u64 block, Cycle now);
  bool choose_sms(BlockQueue& queue, Cycle now);
  bool start_next(BlockQueue& queue, Cycle now);

  const Config& config_;
  std::vector<SmSite> sites_;
  std::unique_ptr<BlockPlacer> placer_;
  std::vector<Usage> usage_;
  std::vector<u32> carve_outs_;      // of each SM, while it has blocks
  std::vector<BlockQueue*> queues_;  // by priority, then age
  std::priority_queue<Release, std::vector<Release>, std::greater<>> releases_;
  const BlockQueue* reserved_for_ = nullptr;
  Port rate_;
  bool stalled_ = false;                  // at the last attempt nothing fitted
  std::optional<Cycle> held_back_since_;  // by the placer, with no block on any SM
  std::vector<u32> chosen_;
};

}  // namespace warpsim
