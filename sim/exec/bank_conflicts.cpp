#include "sim/exec/bank_conflicts.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr u32 kBanks = 32;

// The most distinct units that these lanes want from one bank, or one group of banks if a unit is wider than a word.
u32 deepest_bank(const AddressPattern& pattern, LaneMask lanes, u32 unit_bytes) {
  const u32 shift = std::countr_zero(unit_bytes), banks = kBanks * 4 / unit_bytes;
  const u32 lead = static_cast<u32>(pattern.lowest) % unit_bytes;
  std::array<u8, kBanks> depth{};
  std::array<std::array<u32, kWarpSize>, kBanks> units;
  u32 deepest = 0;
  for (const u32 lane : Bits{lanes}) {
    const u32 unit = (pattern.offsets[lane] + lead) >> shift, bank = unit & (banks - 1);
    u32* const end = units[bank].data() + depth[bank];
    if (std::find(units[bank].data(), end, unit) != end) continue;
    *end = unit;
    deepest = std::max<u32>(deepest, ++depth[bank]);
  }
  return deepest;
}

bool pairs_up(const AddressPattern& pattern, u32 distance) {
  for (const u32 lane : Bits{pattern.lanes}) {
    const u32 other = lane ^ distance;
    if ((pattern.lanes >> other & 1U) != 0 && pattern.offsets[other] != pattern.offsets[lane]) return false;
  }
  return true;
}

}  // namespace

// A wide access goes half a warp, or a quarter, at a time.
u32 count_bank_passes(const AddressPattern& pattern, u32 bytes, bool pairs_share) {
  if (bytes <= 4) return deepest_bank(pattern, pattern.lanes, 4);
  const bool paired = pairs_share && (pairs_up(pattern, 1) || pairs_up(pattern, 2));
  const u32 width = kBanks * 4 / bytes * (paired ? 2 : 1);
  u32 passes = 0;
  for (u32 first = 0; first < kWarpSize; first += width) {
    passes += deepest_bank(pattern, pattern.lanes & (kAllLanes >> (kWarpSize - width) << first), bytes);
  }
  return passes;
}

u32 count_bank_turns(const AddressPattern& pattern) {
  std::array<u8, kBanks> turns{};
  for (const u32 lane : Bits{pattern.lanes}) ++turns[pattern.offsets[lane] / 4 % kBanks];
  return std::ranges::max(turns);
}

LaneMask lanes_at(const AddressPattern& pattern, u32 offset) {
  LaneMask same = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) same |= pattern.offsets[lane] == offset ? 1U << lane : 0;
  return same & pattern.lanes;
}

u32 count_repeats(const AddressPattern& pattern) {
  if (pattern.contiguous) return 1;
  if (pattern.span == 0) return std::popcount(pattern.lanes);
  u32 most = 0;
  for (const u32 lane : Bits{pattern.lanes})
    most = std::max<u32>(most, std::popcount(lanes_at(pattern, pattern.offsets[lane])));
  return most;
}

u32 BankModel::passes(const AddressPattern& pattern, u32 bytes, bool pairs_share) {
  if (bytes <= 4 && pattern.span + pattern.lowest % 4 < kBanks * 4) return 1;
  if (pattern.contiguous && pattern.lanes == kAllLanes) return bytes / 4;
  return passes(kernels_.hash(pattern.offsets), pattern.lanes, pattern.lowest, bytes, pairs_share,
                [&]() -> const AddressPattern& { return pattern; });
}

}  // namespace warpsim
