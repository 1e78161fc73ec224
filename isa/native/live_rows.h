// Which rows a thread may still read, before each op.
#pragma once

#include <optional>
#include <vector>

#include "isa/lower/operands.h"

namespace warpsim::native {

class LiveRows {
 public:
  // Only the reads of ops that pass the test count. Nothing if the program is so large, or its loops so deep, that this
  // would cost more than compiling saves.
  static std::optional<LiveRows> of(const Program& program, bool (*counts)(const Op& reader));

  bool is_live_before(u32 pc, Slot row) const {
    return (bits_[pc * words_ + index_of_row(row) / 64] >> index_of_row(row) % 64 & 1U) != 0;
  }

 private:
  bool update(const Program& program, u32 pc, bool counts, std::vector<u64>& live);

  size_t words_ = 0;  // for each op
  std::vector<u64> bits_;
};

}  // namespace warpsim::native
