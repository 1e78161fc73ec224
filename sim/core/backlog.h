// The records of what a warp has computed and not yet issued.
#pragma once

#include <span>

#include "sim/exec/records.h"
#include "sim/model_heap.h"
#include "sim/read_ahead.h"

namespace warpsim {

// Those that follow a record in a Backlog.
inline std::span<const LineAccess> lines_of(const AccessRecord& record) {
  return {reinterpret_cast<const LineAccess*>(&record + 1), record.lines};
}

// What it hands out lasts until the next append().
class Backlog {
 public:
  void clear() { next_ = end_; }
  void append(std::span<const u32> words);
  bool empty() const { return next_ == end_; }
  std::span<const u32> unread() const { return {next_, end_}; }

  void read_ahead_later_records() const {
    __builtin_prefetch(reinterpret_cast<const char*>(next_) + 2 * kHostLineBytes);
  }
  void read_ahead_room() const { read_ahead_bytes(words_.data(), std::min<size_t>(words_.size(), 64) * sizeof(u32)); }

  RecordKind next_kind() const { return heading().kind(); }
  // The next record, if it is of that kind and of that instruction.
  template <class Record>
  const Record* peek(u32 pc) const {
    return heading() == Heading(Record::kKind, pc) ? &next<Record>() : nullptr;
  }
  // These also move past it.
  template <class Record>
  const Record* take(u32 pc) {
    return peek<Record>(pc) != nullptr ? &take<Record>() : nullptr;
  }

  // These are for when the next is known to be of that kind.
  template <class Record>
  const Record& next() const {
    return *reinterpret_cast<const Record*>(next_);
  }
  template <class Record>
  const Record& take() {
    const Record& record = next<Record>();
    next_ += kWordsIn<Record>;
    if constexpr (Record::kKind == RecordKind::access) next_ += record.lines * kWordsIn<LineAccess>;
    return record;
  }

  // Moves on to a segment that has an instruction in it, an arrival, or the end, and says which. The records that this
  // passes over are of operations that ran under no instruction of their own, as a collective does when the last lanes
  // that it waited for exit.
  RecordKind seek() {
    for (;; skip()) {
      const RecordKind kind = next_kind();
      if (kind == RecordKind::segment ? next<Segment>().begin() != next<Segment>().end
                                      : kind == RecordKind::arrival || kind == RecordKind::none)
        return kind;
    }
  }

 private:
  static constexpr Heading kEnd{};

  const Heading& heading() const { return next<Heading>(); }
  void skip();

  const u32* next_ = reinterpret_cast<const u32*>(&kEnd);
  const u32* end_ = next_;  // a copy of kEnd lies there
  ModelBuffer<u32> words_;
};

}  // namespace warpsim
