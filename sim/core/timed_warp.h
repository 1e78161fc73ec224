// What the timing model keeps about launches, blocks and warps. Values are all in sim/exec.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "sim/cache/pool.h"
#include "sim/core/backlog.h"
#include "sim/core/timed_code.h"
#include "sim/core/warp_probe.h"
#include "sim/exec/warp.h"

namespace warpsim {

// What all SMs share about a launch that is timed.
struct TimedLaunch {
  TimedLaunch(const Grid& grid, const TimedCode& code, u8 account, u32 carve_out, u32 workers)
      : grid(grid), code(code), account(account), carve_out(carve_out), profiles(workers) {}

  // Each host thread has its own, made at first need.
  InstructionCounters* profile(u32 worker) {
    profiles[worker].resize(code.ops.size());
    return profiles[worker].data();
  }

  const Grid& grid;
  const TimedCode& code;
  u8 account;
  u32 carve_out;
  std::vector<std::vector<InstructionCounters>> profiles;
};

// What one SM keeps about a launch, from its first block there until the launch ends.
struct ResidentLaunch {
  const Grid& grid() const { return timed->grid; }
  const TimedCode& code() const { return timed->code; }

  TimedLaunch* timed = nullptr;
  // Where the host thread that runs the SM in this epoch counts: for each instruction, and for the whole launch.
  InstructionCounters* profile = nullptr;
  Counters* counters = nullptr;
  const TimedOp* ops = timed->code.ops.data();
  u32 id = timed->grid.launch.id;
  u32 blocks = 0;        // that are here now
  u32 accesses = 0;      // in flight
  Cycle code_ready = 0;  // when the first instructions and parameters have come
  // The latest stretch of time in which it has had a block here.
  Cycle active_since = 0;
  Cycle active_until = 0;
  Cycle busy_until = 0;  // when its blocks have ended and their accesses have completed
};

struct TimedWarp;

struct TimedBlock {
  Block* block = nullptr;
  Cycle end = 0;
  u32 running_warps = 0;  // that still have their slots
  u32 live_warps = 0;     // that have yet to issue their exit
  u32 warps_at_barrier = 0;
  bool has_computed = false;
  std::array<u16, kMostWarpsInBlock> at_barrier{};  // their ids, in order of arrival
};

// A warp's asynchronous operations of one kind. Each joins the open group; commit_group closes that, and wait_group
// waits for the closed ones, oldest first.
class AsyncGroups {
 public:
  // Adds one whose end is not yet known. Returns its group, for land().
  u32 add_pending() {
    ++groups_.back().pending;
    return first_ + static_cast<u32>(groups_.size()) - 1;
  }
  void add_done_at(Cycle time) { groups_.back().done = std::max(groups_.back().done, time); }
  void land(u32 id, Cycle time) {
    Group& group = groups_[id - first_];
    --group.pending;
    group.done = std::max(group.done, time);
  }
  void commit() {
    // A program may commit for ever and never wait.
    if (groups_.size() > kMostKept && groups_.front().pending == 0) retire_first();
    groups_.emplace_back();
  }
  // When all but the latest `most_pending` committed groups are done; kNever if that is not yet known.
  Cycle wait(u32 most_pending) {
    while (groups_.size() - 1 > most_pending) {
      if (groups_.front().pending != 0) return kNever;
      retire_first();
    }
    return retired_at_;
  }

 private:
  static constexpr size_t kMostKept = 64;
  struct Group {
    u32 pending = 0;
    Cycle done = 0;
  };
  void retire_first() {
    retired_at_ = std::max(retired_at_, groups_.front().done);
    groups_.erase(groups_.begin());
    ++first_;
  }

  std::vector<Group> groups_{1};  // the last is open
  u32 first_ = 0;                 // the number of the first
  Cycle retired_at_ = 0;
};

struct AsyncState {
  std::array<AsyncGroups, 3> groups;  // by AsyncGroup
  u32 copies = 0;                     // cp.async in flight
  Cycle copies_done = 0;
  std::vector<Ticket> tickets;  // that are due once no cp.async is in flight

  AsyncGroups& operator[](AsyncGroup kind) { return groups[static_cast<size_t>(kind)]; }
};

// What few warps have.
struct RareState {
  AsyncState async;
  u16 fence_latency = 0;             // with Obligation::stores
  GroupWait group_wait;              // with Obligation::group
  std::unique_ptr<WarpProbe> probe;  // if it is sampled or watched
};

// When something that a warp needs is there, and the stall that waiting for it counts as. The two share one integer,
// so that finding the last of several is a plain maximum.
class Availability {
 public:
  constexpr Availability() = default;
  static constexpr Availability at(Cycle time, Stall reason) {
    return Availability(time * kReasons + static_cast<s64>(reason));
  }

  constexpr Cycle time() const { return packed_ >> kReasonBits; }
  constexpr Stall reason() const { return static_cast<Stall>(packed_ & (kReasons - 1)); }
  constexpr bool is_set() const { return packed_ != 0; }
  constexpr bool is_known() const { return packed_ < kNever * kReasons; }
  void put_off_to(Availability other) { packed_ = std::max(packed_, other.packed_); }

 private:
  static constexpr int kReasonBits = 5;
  static constexpr s64 kReasons = s64{1} << kReasonBits;
  static_assert(kStallNames.size() <= kReasons);

  constexpr explicit Availability(s64 packed) : packed_(packed) {}
  s64 packed_ = 0;
};

struct alignas(64) TimedWarp {
  enum class State : u8 {
    queued,           // on its scheduler's IssueBoard
    awaiting_memory,  // to be looked at again when one of its accesses completes
    awaiting_l1,      // which has no room for another request
    at_barrier,       // which the Executor has passed already, or will
    blocked,          // at any other barrier or the like, until the Executor wakes it
    exited,           // but it keeps its slot while loads are in flight
    gone,             // stores may still be in flight
  };
  // What the instruction just issued makes the next one wait for: a fence's stores, or asynchronous groups.
  enum class Obligation : u8 { none, stores, group };

  // The members lie in three lines of the host's cache. Every issue needs the first.
  const TimedOp* op = nullptr;  // the next to issue
  // Null if the backlog was used up. `op` is then only what is expected next, and a new burst must confirm it.
  const TimedOp* segment_end = nullptr;
  ResidentLaunch* launch = nullptr;
  Availability* scoreboard = nullptr;  // see TimedCode
  Cycle issued = 0;                    // when it last did
  Availability hold;                   // nothing issues before this
  LaneMask lanes = 0;
  u16 id = 0;  // Warp::slot
  u8 lane_count = 0;
  u8 slot = 0;  // in its scheduler
  u8 scheduler = 0;
  u8 index = 0;  // in its block
  State state = State::gone;
  Obligation obligation = Obligation::none;
  bool may_issue_simply = false;       // `op` is confirmed, and no observer or policy is to hear of it
  bool jumped = false;                 // `op` does not follow the last that issued
  bool watched = false;                // by an observer
  Stall last_stall = Stall::selected;  // if so, the last thing that `op` waited for

  // Accesses and barriers need the second.
  TimedBlock* block = nullptr;
  u32 loads = 0;  // in flight
  u32 stores = 0;
  u32 latest_miss = kNoItem;   // if it is in flight: its place in the LoadStoreUnit
  u16 promised_lines = 0;      // see L1Queue
  u8 admitted_accesses = 0;    // that may pass those in it
  Cycle accesses_through = 0;  // when its latest access has gone through the load/store unit
  Cycle misses_done = 0;       // when those of its misses that have been answered are all back
  Cycle stores_sent = 0;       // when its latest store has left the SM
  Backlog backlog;

  Warp* warp = nullptr;  // null once all of it has been computed
  Cycle started = 0;
  Cycle stores_done = 0;                  // when L2 has answered its latest store
  std::unique_ptr<RareState> rare_state;  // made at first need
  ModelBuffer<Availability> scoreboard_room;

  RareState& rare() {
    if (!rare_state) rare_state = std::make_unique<RareState>();
    return *rare_state;
  }
  WarpProbe* probe() const { return rare_state ? rare_state->probe.get() : nullptr; }
  AsyncState& async() { return rare().async; }
  void read_ahead_scoreboard() const { read_ahead_bytes(scoreboard, scoreboard_room.size() * sizeof(Availability)); }
  void hold_until(Cycle time, Stall reason) { hold.put_off_to(Availability::at(time, reason)); }
};

static_assert(sizeof(TimedWarp) <= 3 * kHostLineBytes);

// When the last of the op's `first_waits` is there.
inline Availability first_operands_of(const TimedWarp& warp, const TimedOp& op) {
  Availability last = warp.scoreboard[op.first_waits[0]];
  last.put_off_to(warp.scoreboard[op.first_waits[1]]);
  return last;
}

}  // namespace warpsim
