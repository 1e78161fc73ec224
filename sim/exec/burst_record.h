// The records of one warp's burst, as execution writes them.
#pragma once

#include <limits>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "isa/native/trail.h"
#include "sim/exec/records.h"

namespace warpsim {

// Adding anything may move what is there.
class BurstRecord {
 public:
  // Empties it, for a program of that many ops.
  void start(size_t ops) {
    spare_words_ = native::Trail::kAccessWords * ops + native::Trail::kJumpWords;
    trail.next = words_.get();
    end_segment();
    if (capacity_ < kFullWords + spare_words_) grow(kFullWords);
  }
  bool empty() const { return trail.next == words_.get(); }
  // The burst should end, as more would fall out of the host's cache before it was read.
  bool is_full() const { return trail.next >= trail.full; }
  // Whether it would not be full even with a barrier more.
  bool has_room_for_barrier() const { return trail.full - trail.next > kWordsIn<Segment> + kWordsIn<BarrierArrival>; }
  std::span<const u32> words() const { return {words_.get(), trail.next}; }

  // Lengthens the latest segment instead, if these instructions carry on from it.
  void add_segment(u32 begin, u32 end, LaneMask lanes) {
    if (latest_segment().end != begin || latest_segment().active != lanes) open_segment(begin, lanes);
    latest_segment().end = end;
  }
  void open_segment(u32 begin, LaneMask lanes) {
    trail.latest_jump = reinterpret_cast<u32*>(&add(begin, Segment{.end = begin, .active = lanes}));
  }
  Segment& latest_segment() const { return *reinterpret_cast<Segment*>(trail.latest_jump); }

  void add_arrival() {
    add<BarrierArrival>(0);
    end_segment();
  }

  template <class Record>
  Record& add(u32 pc, const Record& record = {}) {
    u32* const place = take(kWordsIn<Record>);
    if constexpr (Record::kKind == RecordKind::access) latest_access_ = static_cast<u32>(place - words_.get());
    Record& added = *new (place) Record(record);
    added.heading = {Record::kKind, pc};
    return added;
  }

  // These are for when the latest record is an AccessRecord.
  AccessRecord& latest_access() const { return *reinterpret_cast<AccessRecord*>(&words_[latest_access_]); }
  // Approximation: a copy of over 65,535 scattered lines is timed as that many.
  void add_line(LineAccess line) {
    if (latest_access().lines == std::numeric_limits<u16>::max()) return;
    new (take(kWordsIn<LineAccess>)) LineAccess(line);
    ++latest_access().lines;
  }
  // Adds the lines of a range of physical addresses, joining it to the access's last line where it can.
  void add_range(u64 physical, u64 bytes);

  native::Trail trail;

 private:
  static constexpr size_t kFullWords = 384;
  static_assert(kWordsIn<Segment> == native::Trail::kJumpWords &&
                kWordsIn<SharedRecord> == native::Trail::kAccessWords);

  void end_segment() { trail.latest_jump = reinterpret_cast<u32*>(&no_segment_); }
  u32* take(u32 words) {
    if (words_.get() + capacity_ - trail.next < static_cast<std::ptrdiff_t>(words + spare_words_)) [[unlikely]]
      grow(words);
    return std::exchange(trail.next, trail.next + words);
  }
  void grow(size_t more_words);

  std::unique_ptr<u32[]> words_;
  size_t capacity_ = 0;
  size_t spare_words_ = 0;  // that are always free, for native code
  u32 latest_access_ = 0;
  Segment no_segment_;  // has no lanes, so nothing carries on from it
};

}  // namespace warpsim
