// Where the lanes of a global load lay when it last ran. The next warp's mostly lie the same way, only further on.
// Native code then checks one address for all, and picks each vector of results out of one or two vectors of memory.
#pragma once

#include <algorithm>
#include <array>

#include "isa/ops/op.h"

namespace warpsim::native {

struct ByteRange {
  u64 begin = ~u64{0};
  u64 end = 0;

  bool overlap(u64 from, u64 to) const { return from < end && to > begin; }
  void cover(const ByteRange& other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

struct LoadShape {
  static constexpr u32 kBytesBeside = 256;  // in a matrix, the next blocks tend to read about so far on

  static constexpr u64 form_of(s32 offset, u32 bytes) { return u64{static_cast<u32>(offset)} << 32U | bytes; }

  // It holds for a load with the same of these.
  Row distances;  // of the addresses' low words, from that of the first active lane
  LaneMask active = 0;
  u32 high = 0;        // of every address
  u64 form = 0;        // the op's offset and width
  u64 generation = 0;  // see Run

  // And whose first low word is an aligned step of up to `room` past `least`. The rest is as for a step of 0.
  u32 least = 0;
  u32 room = 0;
  ByteRange read;  // windows and all, which must not meet Run::written[zone]
  u64 zone = 0;
  s64 ahead = 0;  // how far on later warps are likely to read
  // By vector of lanes. Where one vector of memory will do, the second is the same, and so is no more to fetch.
  std::array<const u8*, 4> first_vectors{}, second_vectors{};
  Row places;  // in bytes from the first of those
};

using LoadShapes = std::array<LoadShape, 64>;  // a program's loads take them in turn

}  // namespace warpsim::native
