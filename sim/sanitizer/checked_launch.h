// What the sanitizer keeps for a launch and for each of its blocks.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "sim/exec/bug.h"
#include "sim/exec/fault_message.h"
#include "sim/sanitizer/held_reads.h"
#include "sim/sanitizer/op_traits.h"
#include "sim/sanitizer/stream_order.h"
#include "sim/sanitizer/undefined_values.h"

namespace warpsim {

// A launch's bugs, one for each kind and pair of places.
class Findings {
 public:
  struct Key {
    BugKind kind;
    u32 line = 0;  // see OpTraits
    u32 other_line = 0;
    auto operator<=>(const Key&) const = default;
  };

  // Of two alike, the one of greater `extent` is kept: a race between blocks needs more mending than one between lanes.
  bool wants(const Key& key, u32 extent = 0) const;
  void add(const Key& key, const FaultSite& site, std::string_view cause, std::string_view hint, u32 extent = 0);
  // In the order found, and without those that only follow from another.
  std::vector<Bug> take();

 private:
  struct Place {
    size_t index = 0;
    u32 extent = 0;
  };
  std::map<Key, Place> places_;
  std::vector<Bug> bugs_;
};

// It outlives the launch while something that is not ordered after it may still run.
struct CheckedLaunch {
  std::shared_ptr<const ProgramTraits> traits;
  std::shared_ptr<const Task> task;  // null for work that the device asks for, which is checked only against itself
  Dim3 grid;
  Dim3 block;
  u32 first_block = 0;
  u32 first_unordered_block = 0;  // all before it are of launches that this one follows
  bool is_running = true;
  // Through flags in the host's memory, or that a copy sets. What that orders cannot be seen from here.
  bool talks_to_host = false;
  std::vector<TransferSide> unordered_transfers;
  std::map<u64, bool> host_pages;  // that it has touched, by address: whether it has written them
  Findings findings;

  const Program& program() const { return *traits->program; }
  bool has_block(u32 number) const { return number - first_block < grid.volume(); }
};

// Bytes of shared memory that a copy in flight reads or writes.
struct CopyInFlight {
  Block* block = nullptr;
  u32 address = 0;
  u32 bytes = 0;
  u32 lane = 0;
  AsyncGroup kind = AsyncGroup::copy;
  u32 group = 0;  // as many as its lane had committed
};

struct CheckedWarp {
  UndefinedValues undefined;
  std::vector<LaneMask> local_written;  // by word
  std::vector<CopyInFlight> copies;
  std::array<std::array<u32, kWarpSize>, 2> groups_committed{};  // by AsyncGroup
  std::vector<std::pair<u32, LaneMask>> stores_since_barrier;    // to global memory, by op

  void set_written(u64 local_address, u64 bytes, u32 lane, bool is_written);
};

struct CheckedMbarrier {
  VectorClock arrived;
  VectorClock completed;
  std::vector<CopyInFlight> awaited;
  std::vector<CopyInFlight> landed;  // in a phase that no thread has seen end yet
  u64 tensor_work = 0;               // the latest that it has been asked to tell of
  u64 tensor_work_done = 0;          // and that it has told of
};

struct CheckedColumn {
  u64 last_work = 0;  // the latest asynchronous write
  u32 writer_pc = 0;
  u32 written = 0;  // a mask of its quarters
};

struct CheckedBlock final : BlockChecks {
  static CheckedBlock& of(const Block& block) { return static_cast<CheckedBlock&>(*block.checks); }

  CheckedLaunch* launch = nullptr;
  BlockOrder order;
  std::optional<Shadow> shadow;     // of its shared memory
  HeldReads held_reads;             // of the same
  std::vector<u32> shared_written;  // for each sector, a bit a byte
  std::vector<CheckedWarp> warps;
  std::unordered_map<u64, Published> flags;  // in its shared memory
  std::array<u64, 4> latest_flags_read{};    // their addresses
  std::map<u32, CheckedMbarrier> mbarriers;
  std::array<VectorClock, kBarriersInBlock> arrived_at_barrier;
  std::vector<CheckedColumn> columns;  // of tensor memory
  u64 tensor_work_seen = 0;            // by any of its threads, to be done
  u32 barrier_pc = 0;                  // of the latest arrival
  std::optional<u32> last_passed_pc;

  void set_written(u64 address, u64 bytes, bool is_written) {
    for_each_sector(address, bytes, [&](u64 sector, u32 mask, u64) {
      shared_written[sector] = is_written ? shared_written[sector] | mask : shared_written[sector] & ~mask;
    });
  }
};

inline u32 line_of(const Block& block, const Op& op) {
  return CheckedBlock::of(block).launch->traits->ops[&op - block.grid->ops.data()].line;
}
inline Lanes lanes_of(const Warp& warp, LaneMask mask) { return {warp.index, mask, mask == warp.paths.alive()}; }
inline u32 pc_of(const Executor& executor, const Op& op) { return static_cast<u32>(&op - executor.grid().ops.data()); }

}  // namespace warpsim
