#pragma once

#include <array>

#include "sim/wakeable.h"

namespace warpsim {

// A bit for each of a scheduler's warp slots.
using WarpSet = u64;
constexpr u32 kMostWarpsPerScheduler = 64;

// What a policy can see of its scheduler.
class ResidentWarps {
 public:
  virtual ~ResidentWarps() = default;
  // The machine instruction that the warp will issue next.
  virtual u32 pc_of(u32 slot) const = 0;
  virtual u64 block_of(u32 slot) const = 0;
  virtual bool waits_for_memory(u32 slot) const = 0;
};

// One for each of an SM's schedulers.
class WarpScheduler : public Wakeable {
 public:
  static constexpr std::string_view kKind = "warp_scheduler";
  struct Shape {
    u32 sm;
    const ResidentWarps& warps;
  };

  // A new warp, the youngest, takes the slot.
  virtual void on_start(u32 /*slot*/) {}
  virtual void on_end(u32 /*slot*/) {}
  // One of `ready`, which is not empty. `last` issued last. If the pipe of the one picked is busy, it is asked again
  // without the warps that need that pipe.
  virtual u32 pick(WarpSet ready, u32 last, Cycle now) = 0;
};

// For policies that go by age.
class WarpAges {
 public:
  void start(u32 slot) {
    for (WarpSet& set : younger_) set |= WarpSet{1} << slot;
    younger_[slot] = 0;
  }
  u32 youngest(WarpSet warps) const {
    u32 slot = 0;
    for (; warps != 0; warps &= younger_[slot]) slot = std::countr_zero(warps);
    return slot;
  }
  u32 oldest(WarpSet warps) const {
    u32 slot = 0;
    for (; warps != 0; warps &= ~younger_[slot] & (warps - 1)) slot = std::countr_zero(warps);
    return slot;
  }

 private:
  std::array<WarpSet, kMostWarpsPerScheduler> younger_{};
};

// The first of `warps` after `slot`, going round.
inline u32 next_after(u32 slot, WarpSet warps) {
  return (slot + 1 + std::countr_zero(std::rotr(warps, static_cast<int>(slot + 1)))) % kMostWarpsPerScheduler;
}

}  // namespace warpsim
