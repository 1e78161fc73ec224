// What the sanitizer needs to know of each op, worked out once for a program.
#pragma once

#include <vector>

#include "isa/lower/program.h"
#include "sim/sanitizer/block_order.h"

namespace warpsim {

// The shared or local array that an instruction's address is made from.
struct NamedArray {
  const PlacedVariable* variable = nullptr;  // null if that is not known
  u32 begin = 0;                             // in its space; for local memory, within the function's frame
  u32 end = 0;
};

struct OpTraits {
  u8 visit = 0;  // its Visit::Traits, but for kWrites and kUnchanged
  Reach reach = Reach::far;
  bool acquires = false;
  bool releases = false;
  bool skips_l1 = false;
  bool may_reach_host = false;  // volatile, or of the system's scope
  NamedArray array;
  u32 line = 0;  // the same for all ops of one source line, so that an unrolled loop has a bug only once

  bool is_strong() const { return (visit & Visit::kStrong) != 0; }
};

struct ProgramTraits {
  explicit ProgramTraits(std::shared_ptr<const Program> program);

  std::shared_ptr<const Program> program;
  std::vector<OpTraits> ops;
  bool reads_flags = false;
};

}  // namespace warpsim
