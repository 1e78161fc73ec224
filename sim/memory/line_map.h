// Where in L2 and in DRAM a line lives.
#pragma once

#include "sim/cache/interleave.h"
#include "sim/cache/request.h"
#include "sim/config/config.h"

namespace warpsim {

struct L2Address {
  u32 home;  // the partition
  u32 slice;
  u32 index;  // among the lines at home there
};

struct DramAddress {
  u32 channel;
  u32 bank;
  u32 row;
};

class LineMap {
 public:
  explicit LineMap(const Config& config)
      : partitions_(config.l2.partitions),
        slices_(config.l2.slices_per_partition),
        channels_(config.dram.channels),
        lines_per_row_(static_cast<u32>(config.dram.row_size.count / kLineBytes)),
        banks_(config.dram.banks) {}

  L2Address in_l2(LineNumber line) const {
    const Interleaved home = interleave(line / kLinesPerHomeGrain, partitions_);
    const Interleaved slice = interleave_lines(home.index * kLinesPerHomeGrain + line % kLinesPerHomeGrain, slices_);
    return {home.unit, slice.unit, slice.index};
  }

  DramAddress in_dram(LineNumber line) const {
    const Interleaved channel = interleave_lines(line, channels_);
    const Interleaved bank = interleave(lines_per_row_.quotient(channel.index), banks_);
    return {channel.unit, bank.unit, bank.index};
  }

 private:
  static constexpr u32 kLinesPerHomeGrain = 32;  // consecutive lines that go to one partition: 4 KiB

  Divisor partitions_, slices_, channels_, lines_per_row_, banks_;
};

}  // namespace warpsim
