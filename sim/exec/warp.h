// The state of running threads.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "sim/exec/checker.h"
#include "sim/exec/grid.h"
#include "sim/exec/op_probe.h"
#include "sim/exec/paths.h"
#include "sim/lines.h"
#include "sim/observer.h"
#include "sim/read_ahead.h"

namespace warpsim {

struct Block;

constexpr u32 kMostWarpsInBlock = 32;  // so that a word has a bit for each

// One activation of a function. Each lane has its own part of the rows, so activations of different lanes can overlap.
struct CallFrame {
  u32 function = 0;
  u32 first_row = 0;
  u32 first_predicate = 0;
  u32 local_base = 0;
  u32 caller = 0;
  u32 call_pc = 0;
  LaneMask lanes = 0;  // none: this entry is free
};

// A warp's registers and local memory. A warp borrows one only from its first instruction to its last, so short warps
// reuse the same cache lines. Rows are then as another warp left them, but no program reads one before writing it.
struct Storage {
  ModelVector<Row> rows;
  ModelVector<LaneMask> predicates;
  ModelVector<Row> local;  // a row for each word, as the card interleaves them

  u8& local_byte(u32 lane, u64 address) { return reinterpret_cast<u8*>(&local[address / 4][lane])[address % 4]; }
};

enum class WarpState : u8 {
  ready,
  blocked,          // on other warps; Executor::woken will list it
  awaiting_commit,  // likewise, at the epoch's end
  done,
};

// The part of a warp that starts as zeros.
struct WarpHistory {
  bool polled = false;         // since its last backward branch
  bool has_swapped = false;    // likewise, by a compare-and-swap
  u8 polls = 0;                // backward branches that followed a poll, since it last yielded
  bool logged_atomic = false;  // stale unless `logged_in` is the present epoch
  u32 warpgroup_mmas = 0;      // that it has run
  u64 logged_in = 0;           // the epoch in which it last put an effect in the store log
  OpProbe* probe = nullptr;
  Cycle call_returns = 0;  // its latest call of the device runtime
  u32 cut_loop_trips = 0;  // see sim/gpu/loop_shortcut.h
  u32 cluster_arrivals = 0;
  u32 cluster_phase = 0;  // cluster barriers that it has waited for

  // For spin_watch.h; those that end in _in are periods.
  u32 idle_periods = 0;
  u64 fingerprint = 0;  // of its registers at its first poll in a period
  u64 fingerprinted_in = 0;
};

struct Warp : WarpHistory {
  u64 started_in = 0;
  u64 ran_in = 0;
  Block* block = nullptr;
  WarpState state = WarpState::done;
  bool is_stepped = false;  // it runs one op at a time, for the sanitizer or a debugger
  u32 index = 0;            // in the block
  u32 slot = 0;             // in the SM: %warpid
  Paths paths;
  std::unique_ptr<Storage> storage;
  // The kernel's own part of the storage.
  std::span<Row> rows;
  LaneMask* predicates = nullptr;
  ModelVector<CallFrame> frames;
  std::vector<Slot> awaited;  // registers that the commit will write; stale as `logged_atomic` is

  void make_room(const CallFrame& frame, const LinkedFunction& function);

  void read_ahead_registers() const { read_ahead_bytes(rows.data(), rows.size_bytes()); }
};

struct Barrier {
  u32 arrived = 0;   // warps
  u32 expected = 0;  // 0: all that have not exited
  u32 waiting = 0;   // a mask of warps
  u32 voters = 0;    // threads that have given bar.red a predicate
  u32 ayes = 0;      // and those of them whose predicate was true
};

// Changed only at commits.
struct Cluster {
  std::vector<Block*> blocks;  // by rank; null once it has ended
  u32 live_warps = 0;
  u32 arrived = 0;
  u32 phase = 0;
  std::vector<Warp*> waiting;
};

// A block's share of its SM's tensor memory. Each block numbers its columns from 0.
struct TensorMemory {
  static constexpr u32 kColumns = 512, kLanes = 128, kQuarters = kLanes / kWarpSize;
  static constexpr u32 kGranule = 32;  // columns

  // The cells of a column that one warp of a group can reach.
  Row& at(u32 column, u32 quarter) { return cells[quarter * kColumns + column]; }
  void release_all() { *this = {.cells = std::move(cells)}; }

  std::vector<Row> cells;  // empty until the first allocation
  u32 allocated = 0;       // a bit for each granule
  u32 wanted = 0;          // columns, while a warp waits for them
  bool wants_with_peer = false;
  bool may_allocate = true;
  std::optional<u32> granted;  // the first column, until that warp has run again
};

class Executor;

struct Block {
  Grid* grid = nullptr;
  Executor* executor = nullptr;
  u64 index = 0;  // x fastest
  Dim3 coordinates;
  u32 rank = 0;
  std::shared_ptr<Cluster> cluster;  // null if it is alone
  bool timed = false;
  bool has_warps = false;         // between Executor::set_up and tear_down
  bool has_unused_warps = false;  // they are all as they started; see Executor::run_straight_through
  u32 successors = 0;             // the next blocks of the grid, which take its place in turn
  u64 instructions = 0;
  u32 live_warps = 0;
  u32 suspended = 0;        // a mask of the warps in try_wait
  u32 open_barriers = 0;    // and of the barriers at which some lanes have arrived
  ModelVector<Warp> warps;  // borrowed from a ThreadScratch, and perhaps given back once all have ended
  std::array<u16, kMostWarpsInBlock> slots{};  // theirs, which they hold until the block is torn down
  // By shared address. A row of a tile then lies in as few of the host's lines as it can.
  ModelVector<u8> shared;
  std::array<Barrier, kBarriersInBlock> barriers;
  std::unique_ptr<BlockChecks> checks;
  TensorMemory tensor_memory;
};

}  // namespace warpsim
