// The records of what a warp has computed and not yet issued.
#pragma once

#include <span>

#include "sim/exec/records.h"
#include "sim/model_heap.h"
#include "sim/read_ahead.h"

namespace warpsim {

// An AccessRecord with its lines. A null `record` means that there was none.
struct RecordedAccess {
  const AccessRecord* record = nullptr;
  std::span<const LineAccess> lines;

  explicit operator bool() const { return record != nullptr; }
};

// What it hands out lasts until the next append().
class Backlog {
 public:
  void clear() { next_ = end_; }
  void append(std::span<const u32> words);
  bool empty() const { return next_ == end_; }
  std::span<const u32> unread() const { return {next_, end_}; }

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
    static_assert(Record::kKind != RecordKind::access);
    return peek<Record>(pc) != nullptr ? &take<Record>() : nullptr;
  }
  RecordedAccess take_access(u32 pc) {
    if (peek<AccessRecord>(pc) == nullptr) return {};
    const RecordedAccess access = next_access();
    next_ += kWordsIn<AccessRecord> + access.lines.size() * kWordsIn<LineAccess>;
    return access;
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
    return record;
  }
  RecordedAccess next_access() const {
    const auto& record = next<AccessRecord>();
    return {&record, {reinterpret_cast<const LineAccess*>(&record + 1), record.lines}};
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
