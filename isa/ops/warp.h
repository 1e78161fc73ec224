// The flags of shfl and vote.
#pragma once

#include <optional>

#include "support/types.h"

namespace warpsim {

enum class Shuffle : u8 { up, down, butterfly, index };
enum class Vote : u8 { all, any, uniform, ballot };

// The lane whose value that one gets, given its operands; none if that is out of range, and it keeps its own.
constexpr std::optional<u32> shuffle_source(Shuffle mode, u32 lane, u32 b, u32 c) {
  b &= 31U;
  const u32 segment = c >> 8U & 31U;
  const auto limit = static_cast<s32>((lane & segment) | (c & 31U & ~segment));
  const auto source = static_cast<s32>(mode == Shuffle::up          ? lane - b
                                       : mode == Shuffle::down      ? lane + b
                                       : mode == Shuffle::butterfly ? lane ^ b
                                                                    : (lane & segment) | (b & ~segment));
  return (mode == Shuffle::up ? source >= limit : source <= limit) ? std::optional<u32>(source) : std::nullopt;
}

// The outcome of any vote but a ballot.
constexpr bool carries(Vote mode, LaneMask votes, LaneMask members) {
  const LaneMask yes = votes & members;
  return mode == Vote::any ? yes != 0 : yes == members || (mode == Vote::uniform && yes == 0);
}

}  // namespace warpsim
