// Everything beyond the SMs: crossbar, L2 and DRAM, and the link to the host's memory. Fabric joins
// those of several GPUs.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/config/topology.h"
#include "sim/memory/gpc_link.h"
#include "sim/memory/l2_prefetcher.h"
#include "sim/memory/l2_slice.h"
#include "sim/workers.h"

namespace warpsim {

// No SM can affect another through memory in fewer cycles than this. Approximation: within a cluster one can, a
// little, and such an effect may wait for the end of the epoch.
Cycle epoch_length(const Config& config);

class MemorySystem {
 public:
  MemorySystem(const Config& config, Workers& workers, Ledger& ledger);

  // The replies that reach each SM in the epoch that starts at `now`, or a little after.
  void begin_epoch(Cycle now, std::span<std::vector<Reply>> inboxes);
  // An SM's requests, in order of time.
  void offer(u32 sm, std::vector<Request>& outbox);
  // Takes from each outbox the requests that leave in that epoch.
  void send(Cycle now);
  // Then serves what it can.
  void end_epoch(Cycle now);

  // For the fabric, between those two: a request from another GPU, which is answered in `replies_to_peers`.
  void accept(Request request, u32 token);
  // The answer to one of `requests_to_peers`.
  void post(const Reply& reply) {
    if (gpc_of(reply.token) == kPeersGpc) [[unlikely]]
      return post_to_peer(reply);
    links_[gpc_of(reply.token)].post(reply, std::max(reply.time + config_.crossbar.latency, delivered_until_));
  }
  std::vector<Request> requests_to_peers;
  std::vector<Reply> replies_to_peers;

  bool idle() const;
  // Whether so many replies were delivered for this epoch that it is worth waking the host's threads.
  bool is_busy() const { return is_busy_now_; }
  // Puts lines in L2, as a copy from the host leaves them; only the last, if they do not all fit.
  void preload(LineNumber first, u64 lines, Cycle now);
  bool holds(LineNumber line) const;
  u64 dirty_lines() const;
  // While it is on, each line that becomes dirty pushes another out, as once L2 has filled with them. A sampled launch
  // uses it to reach its steady pace sooner.
  void hasten_write_backs(bool hastens);
  // Adds the policies' counters to `sums`, and zeroes them unless it `only_looks`.
  void take_policy_counters(PolicyCounters& sums, bool only_looks = false);

 private:
  void post_to_peer(const Reply& reply);
  void ask(u32 slice);
  void gather_requests(u32 slice, Cycle now);
  void drop_requests(u32 slice);
  void run_slices(Cycle now, bool in_parallel);
  void hand_on(bool in_parallel);
  void note_if_busy(u32 channel);
  void prefetch(Cycle now);
  template <class Body>
  void for_each_of(const std::vector<u32>& units, bool in_parallel, Body body);
  void serve_host_memory(const Request& request);
  void run_channels(Cycle horizon, bool in_parallel);

  const Config& config_;
  Workers& workers_;
  Ledger& ledger_;
  Cycle epoch_;
  Cycle delivered_until_ = 0;
  std::vector<SmSite> sites_;
  std::vector<GpcLink> links_;
  std::deque<PolicyCounters> policy_counters_;  // for each slice and channel
  std::vector<Cycle> write_backlogs_;
  std::deque<L2Slice> slices_;
  std::vector<DramController> channels_;
  std::optional<L2Prefetcher> prefetcher_;
  bool hastens_ = false;
  bool is_busy_now_ = false;
  bool has_stalls_ = false;  // in some slice, as of the last epoch
  Port to_host_, from_host_;
  LineMap map_;
  std::vector<std::vector<Request>> from_peers_;  // by slice
  size_t open_for_peers_ = 0;
  size_t offered_ = 0;  // requests, in this epoch
  size_t posted_ = 0;   // replies, in the last
  std::vector<GpcLink*> busy_links_;
  std::vector<u32> busy_slices_;
  std::vector<bool> is_asked_;  // by slice
  std::vector<u32> busy_channels_;
  std::vector<bool> is_listed_;  // there, by channel
  std::vector<u32> in_order_;
};

}  // namespace warpsim
