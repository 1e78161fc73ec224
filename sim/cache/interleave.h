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

// As on the card, each KiB goes to two units, which take two lines of it in turn.
constexpr Interleaved interleave_lines(u32 line, u32 units) {
  const Interleaved half = interleave(line / 8 * 2 + line / 2 % 2, units);
  return {half.unit, half.index * 4 + line / 4 % 2 * 2 + line % 2};
}

}  // namespace warpsim
