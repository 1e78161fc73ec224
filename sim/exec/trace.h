// What exec tells the timing model about a burst: which instructions ran, and what they touched. Never a value.
#pragma once

#include <cstring>
#include <vector>

#include "isa/ops/action.h"
#include "sim/config/config.h"
#include "sim/observer.h"

namespace warpsim {

// Machine instructions [begin, end) ran with these lanes. The records of their accesses follow, in order; an access
// that no lane made has none.
struct Segment {
  static constexpr u32 kTag = ~0U;

  u32 tag = kTag;  // where an AccessRecord has its pc
  u32 begin = 0;
  u32 end = 0;
  LaneMask active = 0;
};

enum class Route : u8 {
  shared,
  remote_shared,  // `lanes` go to other SMs
  global,
  local,
  constant,      // `passes` distinct addresses; lines are those of the constant cache's misses
  copy_async,    // global lines to shared memory, in the warp's open copy group
  bulk_load,     // global lines to shared memory by the tensor memory accelerator; then `ticket` is due
  bulk_store,    // shared memory to global lines, in the warp's open bulk group
  after_copies,  // `ticket` is due when the warp's earlier copy_async have landed
  match,         // no access: lanes hold `repeats` distinct values, of `bytes` each
  sleep,         // no access: `ticket` is the nanoseconds
};

constexpr u32 kNoTicket = ~0U;

// Followed by `lines` LineAccess.
struct alignas(u64) AccessRecord {
  u32 pc = 0;
  Route route = Route::shared;
  AccessKind kind = AccessKind::load;
  CacheHint hint = CacheHint::normal;
  bool read_only = false;
  u32 ticket = kNoTicket;  // for Executor::complete
  u16 lines = 0;
  u16 passes = 0;        // through the banks, 128 bytes each
  u16 ideal_passes = 0;  // without conflicts
  u16 sectors = 0;       // of remote_shared; 0: four for each pass
  u8 lanes = 0;
  u8 bytes = 0;    // a lane
  u8 repeats = 1;  // of an atomic: the most lanes on one address
  bool float_atomic : 1 = false;
  bool swap_loop : 1 = false;  // an atomic that shared memory lacks
  bool is_matrix : 1 = false;
  bool returns : 1 = false;  // a load, or an atomic with a result
};

struct LineAccess {
  u64 line : 36 = 0;          // the physical address over 128
  u64 sectors : 4 = 0;        // a mask
  u64 partial : 4 = 0;        // those that a store does not cover
  u64 partial_bytes : 7 = 0;  // written in those
  // An atomic unit takes a sector at a time, and each word of it once: the turns that this needs, and one of the words.
  u64 turns : 8 = 1;
  u64 word : 5 = 0;
};

// Of the bytes [begin, end) of a line.
constexpr u32 bytes_in_partial_sectors(u32 begin, u32 end) {
  const u32 first_whole = (begin + kSectorBytes - 1) / kSectorBytes, last_whole = end / kSectorBytes;
  return end - begin - (last_whole > first_whole ? (last_whole - first_whole) * kSectorBytes : 0);
}

class Trace {
 public:
  void clear() { size_ = 0; }
  u32 size() const { return size_; }

  // Returns where it was put.
  template <class Entry>
  u32 append(const Entry& entry) {
    static_assert(sizeof(Entry) % sizeof(u64) == 0);
    const u32 place = size_;
    size_ += sizeof(Entry);
    if (size_ > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * size_ + 128);
    }
    new (bytes_.data() + place) Entry(entry);
    return place;
  }
  template <class Entry>
  Entry& at(u32 place) {
    return *std::launder(reinterpret_cast<Entry*>(bytes_.data() + place));
  }

  const std::byte* begin() const { return bytes_.data(); }
  const std::byte* end() const { return bytes_.data() + size_; }

  // The pc of the record at `place`, or Segment::kTag.
  static u32 tag_at(const std::byte* place) {
    u32 tag = 0;
    std::memcpy(&tag, place, sizeof tag);
    return tag;
  }

 private:
  std::vector<std::byte> bytes_;
  u32 size_ = 0;
};

}  // namespace warpsim
