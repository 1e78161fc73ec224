// Loads of shared memory that add different offsets to one address, as in a loop over a tile that has been unrolled.
// The lanes' addresses are then checked once for the whole group.
#pragma once

#include <optional>

#include "isa/native/native_code.h"

namespace warpsim::native {

struct LoadGroup {
  u32 first = 0;  // ops
  u32 last = 0;
  u32 window = 0;  // its place in Run::windows, which it holds from the first to the last
  s32 lowest_offset = 0;
  s32 highest_offset = 0;
};

// The group of each op that has one. No jump lands within a group, and no load of one has over `most_results`.
std::vector<std::optional<LoadGroup>> find_load_groups(const Program& program, std::span<const Step> steps,
                                                       u32 most_results);

}  // namespace warpsim::native
