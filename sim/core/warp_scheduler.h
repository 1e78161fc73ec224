#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "sim/cache/request.h"
#include "sim/config/policy.h"

namespace warpsim {

// A bit for each of a scheduler's warp slots.
using WarpSet = u64;
constexpr u32 kMostWarpsPerScheduler = 64;
constexpr u32 kNoWarp = ~0U;

// What a policy can see of its scheduler.
class ResidentWarps {
 public:
  virtual ~ResidentWarps() = default;
  // The machine instruction that the warp will issue next.
  virtual u32 pc_of(u32 slot) const = 0;
  virtual u64 block_of(u32 slot) const = 0;
  virtual bool waits_for_memory(u32 slot) const = 0;
  // For other warps, as at a barrier.
  virtual bool waits_for_others(u32 /*slot*/) const { return false; }
  // Whether its next instruction is a load that may leave the SM.
  virtual bool loads_next(u32 /*slot*/) const { return false; }
};

// A load has looked for a line in the SM's L1, or a line has been pushed out.
struct L1Event {
  enum class Kind : u8 { hit, miss, eviction };
  Kind kind = Kind::hit;
  LineNumber line = 0;
  Cycle time = 0;
  Requester from;      // who looked, or who pushed it out
  u32 slot = kNoWarp;  // that warp's, unless it belongs to another scheduler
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
  // Asked once. If so, it is told of all that happens in the L1, which it shares with the SM's other schedulers.
  virtual bool watches_l1() const { return false; }
  virtual void on_l1(const L1Event& /*event*/) {}

  // One of `ready`, the warps that can issue now, which is not empty. `last` issued last. kNoWarp issues nothing in
  // this cycle; after 256 of those in a row, it is asked only in every 16th.
  virtual u32 pick(WarpSet ready, u32 last, Cycle now) = 0;
};

// Finds the youngest or the oldest of a set of warps, for policies that go by age. The host cannot predict which warps
// are ready, so in place of a loop over them it keeps the answer for every subset of each four slots.
class WarpAges {
 public:
  enum class Favour : u8 { youngest, oldest };

  explicit WarpAges(Favour favour) : flip_(favour == Favour::oldest ? ~0U / kMostWarpsPerScheduler : 0) {}

  void start(u32 slot) {
    const u32 bit = 1U << slot % kSlotsInGroup;
    groups_used_ = std::max(groups_used_, slot / kSlotsInGroup + 1);
    Group& best = groups_[slot / kSlotsInGroup];
    const u32 rank = (++started_ ^ flip_) * kMostWarpsPerScheduler + slot;
    for (u32 subset = bit; subset < best.size(); subset = (subset + 1) | bit)
      best[subset] = std::max(best[subset & ~bit], rank);
  }
  // Of `warps`, which is not empty.
  u32 favoured(WarpSet warps) const {
    u32 rank = 0;
    for (u32 i = 0; i < groups_used_; ++i, warps >>= kSlotsInGroup)
      rank = std::max(rank, groups_[i][warps % groups_[i].size()]);
    return rank % kMostWarpsPerScheduler;
  }

 private:
  static constexpr u32 kSlotsInGroup = 4;
  using Group = std::array<u32, 1U << kSlotsInGroup>;  // the highest rank in each subset; rank % 64 is its slot

  u32 flip_;  // turns the order of ranks round
  u32 started_ = 0;
  u32 groups_used_ = 0;
  std::array<Group, kMostWarpsPerScheduler / kSlotsInGroup> groups_{};
};

// Stays with a warp until it stalls, then takes the youngest that is ready, or the oldest. An SM keeps its warps in
// this very order, and so makes no calls to such a policy.
class GreedyScheduler : public WarpScheduler {
 public:
  explicit GreedyScheduler(WarpAges::Favour favour) : favour(favour), ages_(favour) {}

  void on_start(u32 slot) final { ages_.start(slot); }
  u32 pick(WarpSet ready, u32 last, Cycle /*now*/) final {
    return (ready >> last & 1U) != 0 ? last : ages_.favoured(ready);
  }

  const WarpAges::Favour favour;

 private:
  WarpAges ages_;
};

// The first of `warps` after `slot`, going round.
inline u32 next_after(u32 slot, WarpSet warps) {
  return (slot + 1 + std::countr_zero(std::rotr(warps, static_cast<int>(slot + 1)))) % kMostWarpsPerScheduler;
}

}  // namespace warpsim
