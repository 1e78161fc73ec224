#pragma once

#include "isa/types.h"

namespace warpsim {

struct Interleaved {
  u32 unit;
  u32 index;  // among the items that go to that unit
};

// Deals numbered items out to `units`, any count of them. Each round of consecutive items covers every unit once. It
// starts one unit on from the round before, so that a small table spreads evenly wherever it lies, and now and then
// at a hashed unit, so that strides do not pile up.
constexpr Interleaved interleave(u32 item, u32 units) {
  constexpr u32 kRoundsInStep = 4;
  const u32 round = item / units;
  u32 hash = round / kRoundsInStep * 0x9e3779b1;
  hash = (hash ^ hash >> 15U) * 0x85ebca6b;
  return {(item - round * units + round % kRoundsInStep + static_cast<u32>(u64{hash} * units >> 32U)) % units, round};
}

}  // namespace warpsim
