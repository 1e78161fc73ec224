// The streams and events of one grid, in which its threads queue work.
#pragma once

#include <deque>
#include <map>

#include "frontend/cuda/device_work.h"

namespace warpsim::cuda {

class GridStreams {
 public:
  // A stream, as a thread names it. Each block has its own null stream.
  struct Name {
    u64 handle = 0;
    u64 block = 0;
    u32 thread = 0;
  };

  // `label` is the stream that its work is reported in, and `most_pending` is cudaLimitDevRuntimePendingLaunchCount.
  // The grid completes `end_ns` after its last child.
  GridStreams(DeviceWork& device, u32 label, u64 depth, u64 most_pending, double end_ns)
      : device_(device), label_(label), depth_(depth), most_pending_(most_pending), end_ns_(end_ns) {}

  // These fail as the calls do.
  u64 create_stream();
  void destroy_stream(u64 handle);
  u64 create_event();
  void destroy_event(u64 handle);
  void record(u64 event, const Name& stream);
  void wait_for(const Name& stream, u64 event);
  // Returns when the call does.
  double enqueue(const Name& stream, Operation operation, double now_ns);
  // Whether more is pending now than a card has room for. That depends on timing, so no call fails for it.
  bool is_over_limit() const { return device_.pending_launches > most_pending_; }

  // The grid's Sequel.
  Fence after_grid(double now_ns);

 private:
  using Frontier = std::vector<Fence>;  // what a stream's next work, or an event's waiter, follows

  Frontier& frontier_of(const Name& stream);
  Frontier& event(u64 handle);
  Fence spawn(const Operation& operation, Frontier waits, double earliest_ns);

  DeviceWork& device_;
  u32 label_;
  u64 depth_;
  u64 most_pending_;
  double end_ns_;
  std::optional<double> last_end_ns_;  // of any child so far
  u64 handles_ = 0;
  std::map<std::tuple<u64, u64, u32>, Frontier> streams_;
  std::map<u64, Frontier> events_;
  std::vector<Fence> children_;
  std::deque<Operation> tails_;
};

}  // namespace warpsim::cuda
