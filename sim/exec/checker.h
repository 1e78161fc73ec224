// What execution tells the sanitizer (sim/sanitizer). With one attached, kernels run on one host thread and every
// access takes effect at once, so the calls come in the order in which memory sees them.
#pragma once

#include "isa/simd/row_kernels.h"
#include "sim/observer.h"

namespace warpsim {

class Executor;
struct Block;
struct Completion;
struct Place;
struct Warp;

// In Path::barrier and below, beside the block's sixteen.
constexpr u8 kClusterBarrier = 16;

// The sanitizer's own part of a Block.
struct BlockChecks {
  virtual ~BlockChecks() = default;
};

// Neighbouring lanes that touch neighbouring bytes, or one lane.
struct ByteRun {
  u64 bytes = 0;
  u32 first_lane = 0;
  u32 lane_bytes = 0;            // 0 if they are all the first lane's
  const void* values = nullptr;  // of a store, where they are at hand
};

struct TensorAccess {
  Block* block = nullptr;
  u32 first_column = 0;
  u32 columns = 0;
  u32 quarters = 0xf;  // a mask
  bool reads = false;
  bool writes = false;
};

class Checker {
 public:
  virtual ~Checker() = default;

  virtual void begin_block(Block& block) = 0;
  virtual void end_block(Block& block) = 0;

  // Before an access takes effect. `place` is that of its lowest address.
  virtual void on_lanes(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                        AccessKind kind) = 0;
  virtual void on_bytes(Executor& executor, const Op& op, const Place& place, const ByteRun& run, AccessKind kind) = 0;
  // A call of the device runtime has put a result at a generic address.
  virtual void on_runtime_write(const Warp& warp, u32 lane, u64 address, u64 bytes) = 0;

  // `own` are at this op, and `all` have met.
  virtual void on_collective(Executor& executor, const Op& op, const Frame& frame, LaneMask own, LaneMask all) = 0;
  // A fence, or a commit or a wait of an asynchronous group.
  virtual void on_ordering(Executor& executor, const Op& op, LaneMask lanes) = 0;
  virtual void on_barrier_arrival(Executor& executor, u8 id) = 0;
  // `warps` is a mask of those that go on.
  virtual void on_barrier_release(Block& block, u8 id, u32 warps, bool is_for_all) = 0;

  virtual void on_mbarrier_arrival(Executor& executor, LaneMask lanes, const Completion& mbarrier) = 0;
  // The mbarrier will hear when the lane's copies so far have landed.
  virtual void on_copies_signal(Executor& executor, const Op& op, u32 lane, const Completion& mbarrier) = 0;
  virtual void on_phase_end(Block& block, u32 mbarrier) = 0;
  virtual void on_phase_seen(Executor& executor, LaneMask lanes, u32 mbarrier) = 0;

  // Before an access of tensor memory, which may be of the block's peer.
  virtual void on_tensor_memory(Executor& executor, const Op& op, u32 lane, const TensorAccess& access) = 0;
  // The mbarrier will hear when the tensor cores have done what they have been given.
  virtual void on_tensor_commit(Executor& executor, u32 lane, const Completion& mbarrier) = 0;

  // For each op of a warp that is_stepped.
  virtual void before_op(Executor& executor, const Op& op, LaneMask lanes) = 0;
};

}  // namespace warpsim
