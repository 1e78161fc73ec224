// All that execution tells the timing model: which instructions a warp ran, and what they touched. Never a value.
#pragma once

#include <algorithm>

#include "isa/ops/action.h"
#include "sim/lines.h"
#include "sim/observer.h"

namespace warpsim {

enum class RecordKind : u8 { none, segment, arrival, shared, access, match, sleep, tensor };

// The first word of a record: its kind, and its machine instruction.
class Heading {
 public:
  constexpr Heading() = default;
  constexpr Heading(RecordKind kind, u32 pc) : bits_(pc << kKindBits | static_cast<u32>(kind)) {}

  constexpr RecordKind kind() const { return static_cast<RecordKind>(bits_ & ((1U << kKindBits) - 1)); }
  constexpr u32 pc() const { return bits_ >> kKindBits; }
  bool operator==(const Heading&) const = default;

 private:
  static constexpr u32 kKindBits = 3;
  u32 bits_ = 0;
};

// Machine instructions [begin, end) ran with these lanes. Their records follow it, in order; an access that no lane
// made has none.
struct Segment {
  static constexpr RecordKind kKind = RecordKind::segment;
  Heading heading;
  u32 end = 0;
  LaneMask active = 0;

  u32 begin() const { return heading.pc(); }
};

// The whole warp has come to its block's barrier. Only with BoundCode::runs_past_barriers.
struct BarrierArrival {
  static constexpr RecordKind kKind = RecordKind::arrival;
  Heading heading;
};

// What one instruction did to its block's shared memory.
struct SharedUse {
  u8 passes = 0;        // through the banks, 128 bytes each
  u8 ideal_passes = 0;  // without conflicts
  AccessKind kind = AccessKind::load;
  u8 repeats : 6 = 1;          // of an atomic: the most lanes on one address
  bool swap_loop : 1 = false;  // an atomic that shared memory lacks, and so a loop of compare-and-swap
  bool is_matrix : 1 = false;  // ldmatrix and its kin

  static constexpr SharedUse of(AccessKind kind, u32 passes, u32 least_passes) {
    return {static_cast<u8>(passes), static_cast<u8>(std::min(passes, least_passes)), kind};
  }
};

struct SharedRecord {
  static constexpr RecordKind kKind = RecordKind::shared;
  Heading heading;
  SharedUse use;
};

// Names the mbarrier updates that wait for an asynchronous operation. The timing model hands it back, to
// Executor::complete, in the cycle in which the operation lands.
enum class Ticket : u32 { none = ~0U };

enum class Route : u8 {
  remote_shared,  // the shared memory of another block of the cluster
  global,
  local,
  constant,      // each distinct address takes a pass; the one line is that of the lowest
  copy_async,    // global lines to shared memory, in the warp's open copy group
  bulk_load,     // global lines to shared memory by the tensor memory accelerator
  bulk_store,    // shared memory to global lines, in the warp's open bulk group
  after_copies,  // touches nothing, and lands when the warp's earlier copy_async have
  dispatcher,    // a request to cancel a cluster
};

// What one instruction did to any other kind of memory.
struct AccessRecord {
  static constexpr RecordKind kKind = RecordKind::access;
  Heading heading;
  Ticket ticket = Ticket::none;
  u16 lines = 0;           // how many LineAccess follow it
  u16 passes = 0;          // through the banks, 128 bytes each
  u16 ideal_passes = 0;    // without conflicts
  u16 remote_sectors = 0;  // of remote_shared; 0 if every pass is of a whole line
  Route route = Route::global;
  AccessKind kind = AccessKind::load;
  CacheHint hint = CacheHint::normal;
  u8 lanes = 0;    // how many took part
  u8 bytes = 0;    // for each lane
  u8 repeats = 1;  // of an atomic: the most lanes on one address
  bool read_only = false;
  bool float_atomic : 1 = false;
  bool returns : 1 = false;  // a load, or an atomic with a result
};

// The part of an access that falls in one line.
struct LineAccess {
  LineNumber line = 0;
  u32 sectors : 4 = 0;        // a SectorMask
  u32 partial : 4 = 0;        // those of them that a store does not cover
  u32 partial_bytes : 8 = 0;  // written in those
  u32 word : 16 = 0;          // the first that is written
};

// A match.any, whose time depends on its data.
struct MatchRecord {
  static constexpr RecordKind kKind = RecordKind::match;
  Heading heading;
  u32 distinct_values = 1;
  u32 words_per_value = 1;
};

// Of tcgen05, whose shapes are in registers.
struct TensorRecord {
  static constexpr RecordKind kKind = RecordKind::tensor;
  enum class Kind : u8 { move, product, copy, commit };
  Heading heading;
  Ticket ticket = Ticket::none;  // of a commit
  u16 columns = 0;               // that each tensor core writes, or that a warp moves
  u16 passes = 0;                // through shared memory's banks
  u16 passes_of_a = 0;           // those of them that come before a product can start
  u8 lanes = 0;                  // of tensor memory, that a product writes
  Kind kind = Kind::move;
  bool is_paired = false;
};

struct SleepRecord {
  static constexpr RecordKind kKind = RecordKind::sleep;
  Heading heading;
  u32 nanoseconds = 0;
};

// Records lie one after another in an array of words.
template <class Record>
constexpr u32 kWordsIn = sizeof(Record) / sizeof(u32);

constexpr LineNumber line_of(u64 physical) { return static_cast<LineNumber>(physical / kLineBytes); }

// Of the bytes [begin, end) of a line.
constexpr u32 bytes_in_partial_sectors(u32 begin, u32 end) {
  const u32 first_whole = (begin + kSectorBytes - 1) / kSectorBytes, last_whole = end / kSectorBytes;
  return end - begin - (last_whole > first_whole ? (last_whole - first_whole) * kSectorBytes : 0);
}

// The part of the physical addresses [begin, end) that falls in that line.
constexpr LineAccess part_in_line(u64 line, u64 begin, u64 end) {
  const u64 base = line * kLineBytes;
  const auto first = static_cast<u32>(begin > base ? begin - base : 0);
  const auto last = static_cast<u32>(end - base < kLineBytes ? end - base : kLineBytes);
  const u32 head = 1U << first / kSectorBytes, tail = 1U << (last - 1) / kSectorBytes;
  return {.line = static_cast<LineNumber>(line),
          .sectors = 2 * tail - head,
          .partial = (first % kSectorBytes != 0 ? head : 0) | (last % kSectorBytes != 0 ? tail : 0),
          .partial_bytes = bytes_in_partial_sectors(first, last),
          .word = first / 4};
}

}  // namespace warpsim
