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
  partial_write_time_ = clocks.fine(l2.partial_write_cycles);
  atomic_time_ = clocks.fine(l2.atomic_cycles_per_sector);
  atomic_request_time_ = clocks.fine(l2.atomic_cycles_per_request);
  atomic_reply_time_ = clocks.fine(l2.atomic_cycles_per_reply);
  same_address_time_ = clocks.fine(l2.atomic_same_address_cycles);
  same_address_float_time_ = clocks.fine(l2.atomic_same_address_float_cycles);
}

// The unit is a pipeline, which takes a sector at a turn. An atomic waits in it for the last one on the same word, and
// others pass meanwhile.
Cycle L2Ports::atomic(const Request& request, Counters& counters) {
  const u32 sectors = count_sectors(request.sectors);
  OfPartition& home = at_[request.home];
  const u64 word = u64{request.line} << 8U | request.word;
  const bool follows_itself = std::exchange(home.last_atomic_word, word) == word;
  // Old values go back half a sector at a turn, and doubles are added so.
  const u32 halves = sectors + count_sectors(request.sectors & ~request.partial);
  const FineCycles least =
      atomic_request_time_ + (request.returns ? atomic_reply_time_ + atomic_time_ * (halves - 1) : FineCycles{});
  const FineCycles busy = std::max(atomic_time_ * (request.float_atomic && request.wide_atomic ? halves : sectors),
                                   follows_itself ? same_address_time_ : least);
  Cycle start =
      std::max(travel_home(request, counters), use(home.atomics, Count::l2_atomic_ticks, request, busy, counters));
  if (request.float_atomic) {
    WordInUse& in_use = home.floats_in_use[word * 0x9e37'79b9'7f4a'7c15 >> 61U];
    if (in_use.word != word) in_use = {.word = word};
    start = std::max(start, in_use.turns.reserve(request.time, same_address_float_time_));
    if (follows_itself) counters[Count::l2_atomic_ticks] += (std::max(same_address_float_time_, busy) - busy).ticks;
  }
  counters[Count::l2_atomic_sectors] += sectors;
  counters[Count::l2_atomic_wait_cycles] += start - request.time;
  return start + (busy - atomic_time_).cycle();
}

}  // namespace warpsim
