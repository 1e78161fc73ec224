// The innermost loops that count by a constant, and whose bodies may be copied.
#pragma once

#include "isa/lower/planes.h"

namespace warpsim::ir {

// do { ...; counter += step; ... } while (counter TEST limit);
struct CountedLoop {
  enum class Test : u8 { less, less_or_equal, differs };  // mirrored when the counter goes down

  std::vector<u32> blocks;  // in order, from the header to the latch
  u32 preheader = kNone;
  u32 exit = kNone;
  Planes counter, limit;
  s64 step = 0;
  Test test = Test::differs;
  bool is_signed = true;
  Value repeats;             // the latch's predicate
  std::optional<u64> trips;  // if they are known
  u32 size = 0;              // see measure_blocks()
  u32 shared_loads = 0;
  bool has_far_loads = false;
};

// Outside SSA form, with loops isolated.
std::vector<CountedLoop> find_counted_loops(const Routine& routine);

}  // namespace warpsim::ir
