#pragma once

#include "isa/types.h"

namespace warpsim {

struct Interleaved {
  u32 unit;
  u32 index;  // among the items that go to that unit
};

// Deals numbered items out to `units`, any count of them. Each round of consecutive items covers every unit once, from
// a hashed start, so streams spread evenly and strides do not pile up.
constexpr Interleaved interleave(u32 item, u32 units) {
  const u32 round = item / units;
  u32 hash = round * 0x9e3779b1;
  hash = (hash ^ hash >> 15U) * 0x85ebca6b;
  const u32 unit = item % units + static_cast<u32>(u64{hash} * units >> 32U);
  return {unit < units ? unit : unit - units, round};
}

}  // namespace warpsim
