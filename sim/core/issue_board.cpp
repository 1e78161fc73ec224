#include "sim/core/issue_board.h"

namespace warpsim {

IssueBoard::IssueBoard() {
  pipe_of_.fill(kNoPipe);
  draw_in(0);
}

void IssueBoard::give_next_age(u32 slot) {
  ages_[slot] = age_of_start(starts_++);
  slot_of_rank_[static_cast<u8>(ages_[slot])] = static_cast<Slot>(slot);
  ranks_[slot] = slot == last_slot() ? Rank{0} : ages_[slot];
}

void IssueBoard::start(u32 slot, WarpSet others) {
  slots_used_ = std::max(slots_used_, slot + 1);
  if (starts_ == kLastRank) {
    // The ranks have run out, so the warps that are still here take the first ones again, in the same order.
    starts_ = 0;
    for (u32 start = 0; start < kLastRank; ++start) {
      const u32 other = slot_with(age_of_start(start));
      if ((others >> other & 1U) != 0 && ages_[other] == age_of_start(start)) give_next_age(other);
    }
    first_ = first_key();
  }
  give_next_age(slot);
}

s64 IssueBoard::first_key() const {
  s64 first = kNoKey;
  for (const u32 slot : Bits{queued_}) first = std::min(first, key_of(slot));
  return first;
}

WarpSet IssueBoard::able_at(Cycle time) const {
  WarpSet able = 0;
  for (const u32 slot : Bits{queued_}) able |= WarpSet{time_of(slot) <= time} << slot;
  return able;
}

WarpSet IssueBoard::likely_ready_before([[maybe_unused]] Cycle time) const {
#ifdef __SSE4_1__
  WarpSet ready = 0;
  for (u32 slot = 0; slot < slots_used_; slot += kSlotsAtOnce) {
    const __m128i waits =
        _mm_packs_epi16(cycles_after(time, &near_ready_[slot]), cycles_after(time, &near_ready_[slot + 8]));
    ready |= WarpSet{static_cast<u16>(_mm_movemask_epi8(waits))} << slot;
  }
  return ready & queued_;
#else
  return queued_;
#endif
}

void IssueBoard::draw_in(Cycle now) {
  drawn_in_at_ = now;
  now_ = std::max(now_, now - kNearCycles / 4);
  for (const u32 slot : Bits{queued_}) near_ready_[slot] = drawn_in(ready_[slot]);
  for (size_t pipe = 0; pipe < free_.size(); ++pipe) near_free_[pipe] = drawn_in(free_[pipe]);
  near_free_[index_of(kNoPipe)] = drawn_in(kNever);
}

}  // namespace warpsim
