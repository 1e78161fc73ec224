// All that execution tells the timing model: which instructions a burst ran, and what they touched. Never a value.
#pragma once

#include <limits>
#include <span>
#include <variant>
#include <vector>

#include "isa/ops/action.h"
#include "sim/lines.h"
#include "sim/observer.h"

namespace warpsim {

// Machine instructions [begin, end) ran with these lanes. Their records follow it, in order; an access that no lane
// made has none.
struct Segment {
  u32 begin = 0;
  u32 end = 0;
  LaneMask active = 0;
};

// Names the mbarrier updates that wait for an asynchronous operation. The timing model hands it back, to
// Executor::complete, in the cycle in which the operation lands.
enum class Ticket : u32 { none = ~0U };

enum class Route : u8 {
  shared,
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

// What one instruction did to one kind of memory.
struct AccessRecord {
  u32 pc = 0;
  Ticket ticket = Ticket::none;
  u16 lines = 0;           // how many LineAccess it has
  u16 passes = 0;          // through the banks, 128 bytes each
  u16 ideal_passes = 0;    // without conflicts
  u16 remote_sectors = 0;  // of remote_shared; 0 if every pass is of a whole line
  Route route = Route::shared;
  AccessKind kind = AccessKind::load;
  CacheHint hint = CacheHint::normal;
  u8 lanes = 0;    // how many took part
  u8 bytes = 0;    // for each lane
  u8 repeats = 1;  // of an atomic: the most lanes on one address
  bool read_only = false;
  bool float_atomic : 1 = false;
  bool swap_loop : 1 = false;  // an atomic that shared memory lacks, and so a loop of compare-and-swap
  bool is_matrix : 1 = false;  // ldmatrix and its kin
  bool returns : 1 = false;    // a load, or an atomic with a result
};

// The part of an access that falls in one line.
struct LineAccess {
  u64 line : 36 = 0;          // the physical address over kLineBytes
  u64 sectors : 4 = 0;        // a SectorMask
  u64 partial : 4 = 0;        // those of them that a store does not cover
  u64 partial_bytes : 7 = 0;  // written in those
  // An atomic unit takes a sector at a time, and each word of it once: the turns that this needs, and one of the words.
  u64 turns : 8 = 1;
  u64 word : 5 = 0;
};

// A match.any, whose time depends on its data.
struct MatchRecord {
  u32 pc = 0;
  u32 distinct_values = 1;
  u32 words_per_value = 1;
};

// Of tcgen05, whose shapes are in registers.
struct TensorRecord {
  enum class Kind : u8 { move, product, copy, commit };
  u32 pc = 0;
  Ticket ticket = Ticket::none;  // of a commit
  u16 columns = 0;               // that each tensor core writes, or that a warp moves
  u16 passes = 0;                // through shared memory's banks
  u16 passes_of_a = 0;           // those of them that come before a product can start
  u8 lanes = 0;                  // of tensor memory, that a product writes
  Kind kind = Kind::move;
  bool is_paired = false;
};

struct SleepRecord {
  u32 pc = 0;
  u32 nanoseconds = 0;
};

// Of the bytes [begin, end) of a line.
constexpr u32 bytes_in_partial_sectors(u32 begin, u32 end) {
  const u32 first_whole = (begin + kSectorBytes - 1) / kSectorBytes, last_whole = end / kSectorBytes;
  return end - begin - (last_whole > first_whole ? (last_whole - first_whole) * kSectorBytes : 0);
}

// Each warp has one, which execution writes in a burst and the timing model then reads with a BurstReader.
class BurstRecord {
 public:
  using Entry = std::variant<Segment, AccessRecord, MatchRecord, SleepRecord, TensorRecord>;

  void clear() {
    entries_.clear();
    lines_.clear();
    weight_ = 0;
  }
  bool empty() const { return entries_.empty(); }
  // The burst should end, as more would fall out of the host's cache before it was read.
  bool is_full() const { return weight_ >= kMostWeight; }

  // Lengthens the latest segment instead, if these instructions carry on from it.
  void add_segment(Segment segment) {
    if (!empty()) {
      Segment& latest = latest_segment();
      if (latest.end == segment.begin && latest.active == segment.active) {
        latest.end = segment.end;
        return;
      }
    }
    latest_segment_ = static_cast<u32>(entries_.size());
    entries_.emplace_back(segment);
    weight_ += kSegmentWeight;
  }
  Segment& latest_segment() { return std::get<Segment>(entries_[latest_segment_]); }

  // Adds a record, to be filled in where it lies: the host stalls on copying what it has just written a byte at a time.
  // The reference lasts until the next segment or record is added.
  template <class Record>
  Record& add(u32 pc) {
    weight_ += kRecordWeight;
    auto& record = std::get<Record>(entries_.emplace_back(std::in_place_type<Record>));
    record.pc = pc;
    return record;
  }

  // These are for when the latest entry is an AccessRecord.
  AccessRecord& latest_access() { return std::get<AccessRecord>(entries_.back()); }
  // Approximation: a copy of over 65,535 scattered lines is timed as that many.
  void add_line(LineAccess line) {
    u16& lines = latest_access().lines;
    if (lines == std::numeric_limits<u16>::max()) return;
    ++lines;
    lines_.push_back(line);
    weight_ += kLineWeight;
  }
  // Adds the lines of a range of physical addresses, joining it to the access's last line where it can.
  void add_range(u64 physical, u64 bytes);

  std::span<const Entry> entries() const { return entries_; }
  // Of all the accesses, in order.
  std::span<const LineAccess> lines() const { return lines_; }

 private:
  // Roughly in proportion to the host's memory that each takes. Where bursts end has a slight effect on timing.
  static constexpr u32 kLineWeight = 1, kSegmentWeight = 2, kRecordWeight = 3, kMostWeight = 128;

  std::vector<Entry> entries_;
  std::vector<LineAccess> lines_;
  u32 latest_segment_ = 0;
  u32 weight_ = 0;
};

// An AccessRecord with its lines. A null `record` means that there was none.
struct RecordedAccess {
  const AccessRecord* record = nullptr;
  std::span<const LineAccess> lines;

  explicit operator bool() const { return record != nullptr; }
};

// A place in a BurstRecord, good until the warp's next burst.
class BurstReader {
 public:
  BurstReader() = default;
  explicit BurstReader(const BurstRecord& burst)
      : next_(burst.entries().data()), end_(next_ + burst.entries().size()), lines_(burst.lines().data()) {}

  // The next entry, if it is that kind of record and of that instruction.
  template <class Record>
  const Record* peek(u32 pc) const {
    const Record* record = next_ != end_ ? std::get_if<Record>(next_) : nullptr;
    return record != nullptr && record->pc == pc ? record : nullptr;
  }
  // These also move past it.
  const MatchRecord* take_match(u32 pc) { return take<MatchRecord>(pc); }
  const SleepRecord* take_sleep(u32 pc) { return take<SleepRecord>(pc); }
  const TensorRecord* take_tensor_work(u32 pc) { return take<TensorRecord>(pc); }
  RecordedAccess take_access(u32 pc) { return with_lines(take<AccessRecord>(pc)); }

  // The next segment that has an instruction in it, or null. The records that this passes over are of operations that
  // ran under no instruction of their own, as a collective does when the last lanes that it waited for exit.
  const Segment* take_segment() {
    while (next_ != end_) {
      const BurstRecord::Entry* entry = next_++;
      const auto* segment = std::get_if<Segment>(entry);
      if (segment != nullptr && segment->begin != segment->end) return segment;
      with_lines(std::get_if<AccessRecord>(entry));
    }
    return nullptr;
  }

  // Moves past one entry of any kind, and returns it if it is an access. It must not be at the end.
  RecordedAccess take_any() { return with_lines(std::get_if<AccessRecord>(next_++)); }
  bool at_end() const { return next_ == end_; }

  std::span<const BurstRecord::Entry> unread_entries() const { return {next_, end_}; }
  const LineAccess* unread_lines() const { return lines_; }

 private:
  template <class Record>
  const Record* take(u32 pc) {
    const Record* record = peek<Record>(pc);
    if (record != nullptr) ++next_;
    return record;
  }
  RecordedAccess with_lines(const AccessRecord* record) {
    if (record == nullptr) return {};
    const std::span lines(lines_, record->lines);
    lines_ += record->lines;
    return {record, lines};
  }

  const BurstRecord::Entry* next_ = nullptr;
  const BurstRecord::Entry* end_ = nullptr;
  const LineAccess* lines_ = nullptr;
};

}  // namespace warpsim
