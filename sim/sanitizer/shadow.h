// For each sector of some memory, the accesses that a later one could race with.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "sim/lines.h"
#include "sim/pages.h"

namespace warpsim {

// One instruction's access to some bytes of a sector.
struct Visit {
  enum Trait : u8 {
    kWrites = 1,
    kStrong = 2,     // an atomic or a flag's access, which is no race with another such
    kNarrow = 4,     // strong only within its block
    kUnchanged = 8,  // a store of what was there
    kVolatile = 16,  // a strong store that may be of plain data
    kInFlight = 32,  // of an asynchronous copy, which nothing follows until it has been waited for
  };
  static constexpr u8 kOneThread = 5;

  u32 bytes = 0;  // a mask; none in an unused entry
  u32 block = 0;  // numbered across launches
  u32 time = 0;   // the block's
  u32 pc = 0;
  s16 thread = 0;                // as if it began at the sector's first byte
  u8 thread_shift = kOneThread;  // each thread has so many bytes, as a power of two
  u8 traits = 0;

  bool is(Trait trait) const { return (traits & trait) != 0; }
  u32 thread_at(u32 byte) const { return thread + (byte >> thread_shift); }
  u32 first_thread() const { return thread_at(std::countr_zero(bytes)); }
};

// The `count` bytes of a sector from `first`.
inline u32 byte_mask(u32 first, u32 count) { return static_cast<u32>(((u64{1} << count) - 1) << first); }

// Calls `visit(sector, mask, done)` for each sector of the range, where `done` bytes of the range lie before it.
template <class Each>
void for_each_sector(u64 address, u64 bytes, Each visit) {
  for (u64 done = 0; done < bytes;) {
    const u32 first = (address + done) % kSectorBytes, count = std::min<u64>(kSectorBytes - first, bytes - done);
    visit((address + done) / kSectorBytes, byte_mask(first, count), done);
    done += count;
  }
}

class Shadow {
 public:
  // Of the bytes from `address`. It takes room only where it is touched.
  Shadow(u64 address, u64 bytes);
  void clear();

  std::span<Visit> at(u64 sector) {
    Sector& own = sectors_[sector - first_];
    return own.spilled != 0 ? std::span(spilled_[own.spilled - 1]) : std::span<Visit>(own.visits);
  }

  // `unordered(earlier, bytes)` gives those of the bytes for which that visit does not happen before `now`, and
  // `race(earlier, bytes)` hears of them if the two conflict.
  template <class Unordered, class Race>
  void check(u64 sector, const Visit& now, Unordered unordered, Race race) {
    for (const Visit& earlier : at(sector)) {
      if ((earlier.bytes & now.bytes) == 0 || !conflict(earlier, now)) continue;
      if (const u32 apart = unordered(earlier, earlier.bytes & now.bytes); apart != 0) race(earlier, apart);
    }
  }

  // The same, and then it keeps the visit, unless those that it has tell as much. Returns whether it did.
  template <class Unordered, class Race>
  [[gnu::always_inline]] bool add(u64 sector, const Visit& now, Unordered unordered, Race race) {
    // Of visits that are like this one, two that nothing orders are enough: whatever comes later is far from one.
    u32 once = 0, twice = 0;
    Visit *first = nullptr, *second = nullptr, *unused = nullptr;
    for (Visit& earlier : at(sector)) {
      if (const u32 both = earlier.bytes & now.bytes; both != 0) {
        const u32 apart = unordered(earlier, both);
        if (apart != 0 && conflict(earlier, now)) race(earlier, apart);
        if (stands_for(now, earlier)) earlier.bytes &= ~both | apart;
        if (apart != 0 && earlier.traits == now.traits) {
          twice |= once & apart;
          once |= apart;
          second = std::exchange(first, &earlier);
        }
      }
      if (earlier.bytes == 0) unused = &earlier;
    }
    if (twice == now.bytes) {
      if (distance(now, *first) <= distance(*first, *second)) return false;
      first->bytes &= ~now.bytes;
      if (first->bytes == 0) unused = first;
    }
    (unused != nullptr ? *unused : spill(sector)) = now;
    return true;
  }

  // 0 within a warp, 1 within a block, and otherwise 2.
  static u32 distance(const Visit& a, const Visit& b) {
    return a.block != b.block ? 2 : a.first_thread() / kWarpSize != b.first_thread() / kWarpSize ? 1 : 0;
  }

 private:
  struct Sector {
    std::array<Visit, 3> visits;
    u32 spilled;  // if they are not enough, one more than the index of the list that has them all
  };

  static bool conflict(const Visit& a, const Visit& b) {
    const u32 either = a.traits | b.traits, both = a.traits & b.traits;
    return (either & Visit::kWrites) != 0 && ((both & Visit::kStrong) == 0 || (both & Visit::kVolatile) != 0 ||
                                              ((either & Visit::kNarrow) != 0 && a.block != b.block));
  }
  // Whether all that conflicts with `earlier` conflicts with `now` too.
  static bool stands_for(const Visit& now, const Visit& earlier) {
    const u32 gained = now.traits & ~earlier.traits, lost = earlier.traits & ~now.traits;
    return (lost & Visit::kWrites) == 0 && (gained & (Visit::kStrong | Visit::kUnchanged)) == 0 &&
           ((lost & Visit::kNarrow) == 0 || !now.is(Visit::kStrong));
  }
  Visit& spill(u64 sector);

  u64 first_;
  u64 count_;
  Pages pages_;
  Sector* sectors_;
  std::vector<std::vector<Visit>> spilled_;
};

}  // namespace warpsim
