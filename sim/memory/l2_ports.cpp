#include "sim/memory/l2_ports.h"

#include <utility>

namespace warpsim {

L2Ports::L2Ports(const Config& config) : at_(config.l2.partitions), queue_cycles_(config.l2.queue_cycles) {
  const L2Config& l2 = config.l2;
  const Clocks clocks = config.clocks();
  const auto sector_time = [&](double bytes_per_cycle) {
    return clocks.fine(L2Cycles(kSectorBytes / bytes_per_cycle));
  };
  tag_time_ = clocks.fine(l2.cycles_per_request);
  read_time_ = sector_time(l2.read_bytes_per_cycle);
  write_time_ = sector_time(l2.write_bytes_per_cycle);
  read_request_time_ = sector_time(2 * l2.write_bytes_per_cycle);  // two fit in a packet
  fill_time_ = sector_time(l2.fill_bytes_per_cycle);
  fabric_time_ = sector_time(l2.fabric_bytes_per_cycle);
  write_request_time_ = clocks.fine(l2.write_cycles_per_request);
  atomic_time_ = clocks.fine(l2.atomic_cycles_per_sector);
  atomic_request_time_ = clocks.fine(l2.atomic_cycles_per_request);
  atomic_reply_time_ = clocks.fine(l2.atomic_cycles_per_reply);
  same_address_time_ = clocks.fine(l2.atomic_same_address_cycles);
  same_address_float_time_ = clocks.fine(l2.atomic_same_address_float_cycles);
}

// The unit takes a turn for each sector, and a slower one each time that it must come back to the same word, whether
// within this request or from the one before.
Cycle L2Ports::atomic(const Request& request, Counters& counters) {
  const u32 sectors = count_sectors(request.sectors);
  OfPartition& home = at_[request.home];
  const u64 word = u64{request.line} << 8U | request.word;
  const FineCycles again = request.float_atomic ? same_address_float_time_ : same_address_time_;
  const bool follows_itself = std::exchange(home.last_atomic_word, word) == word;
  // Old values go back half a sector at a turn.
  const u32 halves = sectors + count_sectors(request.sectors & ~request.partial);
  const FineCycles least =
      atomic_request_time_ + (request.returns ? atomic_reply_time_ + atomic_time_ * (halves - 1) : FineCycles{});
  const FineCycles first_turns = std::max(atomic_time_ * sectors, follows_itself ? again : least);
  const FineCycles busy =
      first_turns + (sectors == 1 ? again : atomic_time_) * (std::max<u32>(request.turns, sectors) - sectors);
  const Cycle start =
      std::max(travel_home(request, counters), use(home.atomics, Count::l2_atomic_ticks, request, busy, counters));
  counters[Count::l2_atomic_sectors] += sectors;
  counters[Count::l2_atomic_wait_cycles] += start - request.time;
  return start + (busy - atomic_time_).cycle();
}

}  // namespace warpsim
