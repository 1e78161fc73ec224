#include "sim/core/backlog.h"

#include <cstring>
#include <utility>

namespace warpsim {

void Backlog::append(std::span<const u32> words) {
  if (words.empty()) return;
  const std::span<const u32> kept = unread();
  const size_t size = kept.size() + words.size();
  ModelBuffer<u32> outgrown;
  if (size >= words_.size()) outgrown = std::exchange(words_, ModelBuffer<u32>(size + size / 4 + 1));
  if (!kept.empty() && kept.data() != words_.data()) std::memmove(words_.data(), kept.data(), kept.size_bytes());
  std::memcpy(words_.data() + kept.size(), words.data(), words.size_bytes());
  std::memcpy(words_.data() + size, &kEnd, sizeof kEnd);
  next_ = words_.data();
  end_ = next_ + size;
}

void Backlog::skip() {
  switch (next_kind()) {
    case RecordKind::none: break;
    case RecordKind::segment: take<Segment>(); break;
    case RecordKind::arrival: take<BarrierArrival>(); break;
    case RecordKind::shared: take<SharedRecord>(); break;
    case RecordKind::access: take<AccessRecord>(); break;
    case RecordKind::match: take<MatchRecord>(); break;
    case RecordKind::sleep: take<SleepRecord>(); break;
    case RecordKind::tensor: take<TensorRecord>(); break;
  }
}

}  // namespace warpsim
