// One GPC's part of the crossbar: its ports, and its SMs' ports in, with the TLBs on the way. No two share anything,
// so they advance in parallel.
#pragma once

#include <span>
#include <vector>

#include "sim/cache/pool.h"
#include "sim/cache/port.h"
#include "sim/cache/request.h"
#include "sim/config/config.h"
#include "sim/memory/line_map.h"
#include "sim/memory/tlb.h"

namespace warpsim {

class alignas(64) GpcLink {
 public:
  GpcLink(const Config& config, u32 gpc, Cycle epoch);

  // Takes from `outboxes` the requests that leave in the epoch that starts at `now`, and puts them in `to_slices`
  // and `off_board`, as they arrive there.
  void send(Cycle now);
  // Takes replies in any order, each with the time at which it reaches the GPC.
  void post(const Reply& reply, Cycle time) { replies_by_epoch_[place_in_ring(time)].emplace_back(reply).time = time; }
  bool has_replies(Cycle now) const { return !replies_by_epoch_[place_in_ring(now)].empty(); }
  // Hands each SM the replies that reach the GPC in the epoch that starts at `now`.
  void deliver(Cycle now, std::span<std::vector<Reply>> inboxes);

  bool idle() const { return open_requests_.size() == 0; }

  std::vector<std::vector<Request>*> outboxes;  // each in order of time
  // The owner empties these.
  std::vector<std::vector<Request>> to_slices;
  std::vector<u32> slices_asked;
  std::vector<Request> off_board;

 private:
  static constexpr size_t kEpochsInRing = 64;

  // One that has gone out, and awaits its reply.
  struct OpenRequest {
    u32 token;  // the SM's own
    u16 sm;
    u16 sectors;  // how many come back
    u32 translation_cycles;
  };

  size_t place_in_ring(Cycle time) const { return static_cast<size_t>(time / epoch_) % kEpochsInRing; }
  u32 translate(const Request& request);
  void route(const Request& request);

  const Config& config_;
  u32 gpc_;
  Cycle epoch_;
  u8 partition_;
  LineMap map_;
  FineCycles sm_read_time_, gpc_read_time_, gpc_write_time_;
  Port in_, out_;
  std::vector<Port> sm_ports_;  // by SM; only this GPC's are used
  Divisor lines_in_page_, sms_in_tpc_;
  std::vector<Tlb> tpc_tlbs_;  // likewise
  Tlb gpc_tlb_;
  Pool<OpenRequest> open_requests_;
  std::vector<std::vector<Reply>> replies_by_epoch_;  // a ring; a reply that is a whole lap ahead is passed over
  std::vector<const Request*> leaving_;
  std::vector<const Reply*> due_;
};

}  // namespace warpsim
