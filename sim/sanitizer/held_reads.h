// Most kernels fill shared memory, pass a barrier, and then only read it until the next. Those reads can race with
// nothing, so they stay out of the shadow unless something else comes before that barrier.
#pragma once

#include <vector>

#include "isa/simd/row_kernels.h"
#include "sim/sanitizer/block_order.h"

namespace warpsim {

// Of a block that is in no cluster.
class HeldReads {
 public:
  struct Read {
    AddressPattern pattern;
    Visit visit;  // all but its bytes and threads
    u32 address = 0;
    u32 bytes = 0;  // of each lane
    u32 warp = 0;
  };

  void clear() {
    reads_.clear();
    written_at_ = 0;
  }
  // False if the read must be checked now.
  bool hold(const Read& read, const BlockOrder& order);
  // Before any other visit of the block's shared memory.
  void make_way_for(const Visit& visit, const BlockOrder& order, Shadow& shadow);

 private:
  void drop_if_past(const BlockOrder& order);

  std::vector<Read> reads_;  // all since one barrier
  u32 written_at_ = 0;       // the block's time at its latest write
};

}  // namespace warpsim
