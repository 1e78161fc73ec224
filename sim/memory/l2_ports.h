// When a request gets its turn at the ports of a slice of L2, in each partition. They know nothing of what it holds.
//
// Approximation: every port on a request's way is reserved as of its arrival, and the latencies are added on the way
// back. Bandwidth is conserved, and no reservation made far ahead blocks an earlier request.
#pragma once

#include "sim/cache/port.h"
#include "sim/cache/request.h"
#include "sim/config/config.h"
#include "sim/stats/counters.h"

namespace warpsim {

// Each call returns when the request can go on, and counts the time for which it keeps the ports.
class L2Ports {
 public:
  explicit L2Ports(const Config& config);

  // At the partition beside its SM.
  Cycle read(const Request& request, Counters& counters) {
    const Cycle entered = enter(request, read_request_time_, counters);
    const FineCycles busy = read_time_ * count_sectors(request.sectors);
    return hold_input(
        request, std::max(entered, use(at_[request.partition].data, Count::l2_data_ticks, request, busy, counters)));
  }

  // For a read that has started, and that must bring these sectors from the line's home.
  Cycle fetch_copy(const Request& request, Cycle start, SectorMask sectors, Counters& counters) {
    return hold_input(request, std::max(start, cross(request, count_sectors(sectors), request.partition, counters)));
  }

  // Writes and atomics enter at the near partition, and pass through it without stopping.
  Cycle travel_home(const Request& request, Counters& counters) {
    const FineCycles least = request.kind == AccessKind::store ? write_request_time_ : FineCycles{};
    Cycle start = enter(request, std::max(write_time_ * request.packets(), least), counters);
    if (request.home != request.partition) {
      const u32 sectors = count_sectors(request.sectors);
      start = std::max(start, cross(request, sectors, request.home, counters));
      if (request.returns) start = std::max(start, use_fabric(request, sectors, request.partition, counters));
    }
    // Error-correcting codes cover whole sectors, so to change a part the home must read the rest.
    if (request.kind == AccessKind::store && request.partial != 0)
      start =
          std::max(start, use(at_[request.home].data, Count::l2_data_ticks, request, partial_write_time_, counters));
    return hold_input(request, start);
  }

  // Travels home, and goes through the atomic unit there.
  Cycle atomic(const Request& request, Counters& counters);

  // A fill or a write-back knows its place, so it takes no turn at the tags. Nothing waits for it.
  void move_for_dram(const Request& cause, SectorMask sectors, Counters& counters) {
    use(at_[cause.home].data, Count::l2_data_ticks, cause, fill_time_ * count_sectors(sectors), counters);
  }

 private:
  struct WordInUse {
    u64 word = 0;
    Port turns = {};
  };

  struct OfPartition {
    Port input;  // from the crossbar
    Port tags;
    Port data;    // for reads, and to and from DRAM
    Port fabric;  // into this partition
    Port atomics;
    u64 last_atomic_word = 0;
    std::array<WordInUse, 8> floats_in_use;  // by a hash of the word
  };

  static Cycle use(Port& port, Count ticks, const Request& request, FineCycles busy, Counters& counters) {
    counters[ticks] += busy.ticks;
    return port.reserve(request.time, busy);
  }

  Cycle use_fabric(const Request& request, u32 sectors, u32 to, Counters& counters) {
    return use(at_[to].fabric, Count::l2_fabric_ticks, request, fabric_time_ * sectors, counters);
  }

  // A request comes in from the crossbar, and takes a turn at the tags beside its SM.
  Cycle enter(const Request& request, FineCycles packets, Counters& counters) {
    OfPartition& near = at_[request.partition];
    return std::max(use(near.input, Count::l2_input_ticks, request, packets, counters),
                    use(near.tags, Count::l2_tag_ticks, request, tag_time_, counters));
  }

  // It takes another at its home. Its sectors cross the fabric, to one partition or the other.
  Cycle cross(const Request& request, u32 sectors, u32 to, Counters& counters) {
    counters[Count::l2_fabric_sectors] += sectors;
    return std::max(use(at_[request.home].tags, Count::l2_tag_ticks, request, tag_time_, counters),
                    use_fabric(request, sectors, to, counters));
  }

  // The queues behind the input are short, so a request that must wait until `start` holds up the next.
  Cycle hold_input(const Request& request, Cycle start) {
    at_[request.partition].input.hold_until(start - queue_cycles_);
    return start;
  }

  ModelVector<OfPartition> at_;
  Cycle queue_cycles_;
  FineCycles tag_time_, read_time_, read_request_time_, write_time_, write_request_time_, partial_write_time_,
      fill_time_, fabric_time_;
  FineCycles atomic_time_, atomic_request_time_, atomic_reply_time_, same_address_time_, same_address_float_time_;
};

}  // namespace warpsim
