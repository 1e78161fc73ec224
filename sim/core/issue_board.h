// When each of a scheduler's warps is ready and each of its pipes is free, and so which warp can issue first.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#ifdef __SSE4_1__
#include <smmintrin.h>
#endif

#include "sim/config/pipe.h"
#include "sim/core/warp_scheduler.h"
#include "sim/read_ahead.h"

namespace warpsim {

// The host cannot predict which warp is next, so the board finds it with vectors and no branch. For that it keeps each
// time twice: whole, and as its low 16 bits, which are drawn in towards the present often enough never to wrap.
class alignas(kHostLineBytes) IssueBoard {
 public:
  static constexpr Cycle kNearCycles = 1 << 14;

  // Of the cycles since a warp became ready.
  struct Waited {
    Cycle in_all;
    Cycle for_pipe;
  };

  IssueBoard();

  // Before any warp starts.
  void favour(WarpAges::Favour favour) { favours_oldest_ = favour == WarpAges::Favour::oldest; }
  // Before anything else in an epoch.
  void begin_epoch(Cycle now) {
    if (now - drawn_in_at_ > kNearCycles / 4) [[unlikely]]
      draw_in(now);
  }
  // A new warp, the youngest, joins the `others`.
  void start(u32 slot, WarpSet others);

  // The first cycle in which a warp can issue, or kNever.
  Cycle first_time() const { return first_ >> kRankBits; }
  bool has_one_before(Cycle time) const { return first_ < time << kRankBits; }
  // Of those that can then, the one that issued last, or else the one that is favoured by its age.
  u32 first_slot() const { return slot_with(static_cast<Rank>(first_)); }
  WarpSet able_at(Cycle time) const;
  // Whatever their pipes do. It is a quick guess, for reading ahead.
  WarpSet likely_ready_before(Cycle time) const;
  u32 last_slot() const { return slot_with(Rank{0}); }
  Cycle ready_at(u32 slot) const { return ready_[slot]; }
  Cycle free_at(Pipe pipe) const { return free_[index_of(pipe)]; }

  // The warp's next instruction needs the pipe, and waits for nothing else from `ready` on.
  void add(u32 slot, Pipe pipe, Cycle ready) {
    replace(slot, pipe, ready);
    near_ready_[slot] = drawn_in(ready);
    queued_ |= WarpSet{1} << slot;
    first_ = std::min(first_, key_of(slot));
  }

  // Approximation: for its pipe, a warp waits all the cycles for which that has been blocked since the warp was added.
  Waited waited(u32 slot, Pipe pipe, Cycle now) const {
    const Cycle from = std::max(open_cycles_[index_of(pipe)] + pipe_was_blocked_[slot], ready_[slot]);
    return {now - ready_[slot], std::max(free_at(pipe), from) - from};
  }

  // After any of the following, choose() must bring first_time() and first_slot() up to date.

  // The warp issues at `now` to a pipe that is free, and must then be removed or replaced. The pipe is to be free again
  // within kNearCycles, or else keep_busy_until() must follow.
  void issue(u32 slot, Pipe pipe, Cycle now, Cycle pipe_free, Cycle scheduler_free) {
    ranks_[last_slot()] = ages_[last_slot()];
    ranks_[slot] = Rank{0};
    slot_of_rank_[0] = static_cast<Slot>(slot);
    open_cycles_[index_of(pipe)] += now + 1 - std::exchange(free_[index_of(pipe)], pipe_free);
    near_free_[index_of(pipe)] = static_cast<NearTime>(pipe_free);
    now_ = scheduler_free;
  }
  void remove(u32 slot) {
    queued_ &= ~(WarpSet{1} << slot);
    pipe_of_[slot] = kNoPipe;
  }
  // As add(), for a warp that is on the board and will be ready within kNearCycles.
  void replace(u32 slot, Pipe pipe, Cycle ready) {
    pipe_was_blocked_[slot] = std::min(free_at(pipe), ready) - open_cycles_[index_of(pipe)];
    ready_[slot] = ready;
    near_ready_[slot] = static_cast<NearTime>(ready);
    pipe_of_[slot] = pipe;
  }
  void keep_busy_until(Pipe pipe, Cycle time) {
    near_free_[index_of(pipe)] = drawn_in(free_[index_of(pipe)] = std::max(free_at(pipe), time));
  }
  // No warp issues before then.
  void rest_until(Cycle time) { now_ = time; }

  void choose() {
    const u32 key = nearest_key();
    first_ = key < kSaturated ? (now_ << kRankBits) + key : queued_ == 0 ? kNoKey : first_key();
  }

  void read_ahead() const {
    read_ahead_lines(this, offsetof(IssueBoard, ready_) + kSlotsAtOnce * sizeof(Cycle));
    read_ahead_lines(pipe_was_blocked_.data(), kSlotsAtOnce * sizeof(Cycle));
    read_ahead_lines(slot_of_rank_.data(), sizeof slot_of_rank_);
  }

 private:
  // Of the warps that can issue in one cycle, the lowest goes first. The one that issued last has 0.
  enum class Rank : u8 {};
  enum class Slot : u8 {};  // a store of a plain byte would make the compiler load everything anew
  using NearTime = u16;

  static constexpr u32 kRankBits = 8, kLastRank = (1U << kRankBits) - 1;
  static constexpr u32 kSaturated = 0xff << kRankBits;
  static constexpr s64 kNoKey = kNever << kRankBits;
  static constexpr u32 kSlotsAtOnce = 16;
  static constexpr Pipe kNoPipe{kPipeNames.size()};  // is never free, and is what an empty slot waits for
  static_assert(kPipeNames.size() < kSlotsAtOnce);

  static size_t index_of(Pipe pipe) { return static_cast<size_t>(pipe); }
  u32 slot_with(Rank rank) const { return static_cast<u8>(slot_of_rank_[static_cast<u8>(rank)]); }
  NearTime drawn_in(Cycle time) const {
    return static_cast<NearTime>(std::min(std::max(time, drawn_in_at_ - kNearCycles), drawn_in_at_ + kNearCycles));
  }
  Cycle time_of(u32 slot) const { return std::max({now_, ready_at(slot), free_at(pipe_of_[slot])}); }
  // Orders warps by when they can issue, and then by rank.
  s64 key_of(u32 slot) const { return time_of(slot) << kRankBits | static_cast<u8>(ranks_[slot]); }
#ifdef __SSE4_1__
  // Of eight times.
  static __m128i cycles_after(Cycle start, const NearTime* times) {
    return _mm_sub_epi16(*reinterpret_cast<const __m128i*>(times), _mm_set1_epi16(static_cast<s16>(start)));
  }
#endif
  s64 first_key() const;
  u32 nearest_key() const;
  void give_next_age(u32 slot);
  Rank age_of_start(u32 start) const { return static_cast<Rank>(favours_oldest_ ? 1 + start : kLastRank - start); }
  void draw_in(Cycle now);

  template <class Value>
  using BySlot = std::array<Value, kMostWarpsPerScheduler>;

  s64 first_ = kNoKey;
  Cycle now_ = 0;  // the first cycle in which the scheduler is free
  Cycle drawn_in_at_ = 0;
  WarpSet queued_ = 0;
  alignas(16) std::array<NearTime, kSlotsAtOnce> near_free_{};
  BySlot<NearTime> near_ready_{};
  BySlot<Pipe> pipe_of_{};
  BySlot<Rank> ranks_{};
  BySlot<Rank> ages_{};  // the rank of each while another has issued last
  std::array<Cycle, kPipeNames.size()> free_{};
  // The cycles before that in which the pipe could take an instruction. In the rest it was blocked.
  std::array<Cycle, kPipeNames.size()> open_cycles_{};
  u32 slots_used_ = 0;
  u32 starts_ = 0;  // since the ages were last renumbered
  bool favours_oldest_ = false;
  alignas(kHostLineBytes) BySlot<Cycle> ready_{};
  BySlot<Cycle> pipe_was_blocked_{};  // for how many cycles before that, as far as was known when the warp was added
  std::array<Slot, kLastRank + 1> slot_of_rank_{};
};

// The least key, with its time counted from `now_`. kSaturated or more if the vectors cannot tell.
inline u32 IssueBoard::nearest_key() const {
#ifdef __SSE4_1__
  const auto load = [](const void* from) { return _mm_load_si128(static_cast<const __m128i*>(from)); };
  const auto waits_until = [&](const NearTime* times) {  // 16 of them, each cut to a byte
    return _mm_packus_epi16(cycles_after(now_, times), cycles_after(now_, times + 8));
  };
  const __m128i for_pipes = waits_until(near_free_.data());
  const auto keys_from = [&](u32 slot) {
    const __m128i waits =
        _mm_max_epu8(waits_until(&near_ready_[slot]), _mm_shuffle_epi8(for_pipes, load(&pipe_of_[slot])));
    return _mm_min_epu16(_mm_unpacklo_epi8(load(&ranks_[slot]), waits), _mm_unpackhi_epi8(load(&ranks_[slot]), waits));
  };
  __m128i keys = keys_from(0);
  for (u32 slot = kSlotsAtOnce; slot < slots_used_; slot += kSlotsAtOnce) [[unlikely]]
    keys = _mm_min_epu16(keys, keys_from(slot));
  return static_cast<u16>(_mm_cvtsi128_si32(_mm_minpos_epu16(keys)));
#else
  return kSaturated;
#endif
}

}  // namespace warpsim
