// Where each state space lies among generic addresses.
#pragma once

#include "support/types.h"

namespace warpsim::address_map {

// A generic address in one of these windows is the window plus a 32-bit address of that space.
constexpr u64 kSharedWindow = 0x0000'f100'0000'0000;
constexpr u64 kLocalWindow = 0x0000'f200'0000'0000;
constexpr u64 kParamWindow = 0x0000'f300'0000'0000;

// Constant and global addresses are generic as they stand. Constants lie low, so that 32 bits hold their address.
constexpr u64 kConstantBegin = 0x4000'0000;
constexpr u64 kConstantEnd = 0xc000'0000;

// Device allocations lie above the addresses that the host gives a process, so that the two never collide.
constexpr u64 kDeviceBegin = 0x0001'0000'0000'0000;

// The address of a module's i-th function is kFunctionBegin + i * kFunctionStride.
constexpr u64 kFunctionBegin = 0x1000'0000;
constexpr u64 kFunctionStride = 16;

// A block's first shared variable lies here, as on the card. The addresses below are reserved for the system.
constexpr u32 kSharedBegin = 1024;
// Cooperative groups keep 288 bytes of scratch at %reserved_smem_offset_1. The gap between the scratch and the first
// variable lets an index just below 0 fault.
constexpr u32 kSharedScratchBegin = 64;
constexpr u32 kSharedScratchEnd = 512;

// From this bit up, a shared::cluster address names its block; zero means the thread's own. The bit itself is the
// rank's lowest, as on the card: code for pairs of blocks clears it to reach the first of the two.
constexpr u32 kClusterRankShift = 24;
constexpr u32 kFirstRankTag = 2;
constexpr u32 kOffsetInBlock = (1U << kClusterRankShift) - 1;

constexpr u32 in_block_of_rank(u32 address, u32 rank) {
  return (address & kOffsetInBlock) | (rank + kFirstRankTag) << kClusterRankShift;
}
constexpr u32 owner_rank(u32 address, u32 own_rank) {
  return address <= kOffsetInBlock ? own_rank : (address >> kClusterRankShift) - kFirstRankTag;
}

}  // namespace warpsim::address_map
