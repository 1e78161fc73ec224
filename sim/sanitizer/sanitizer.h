// --sanitize. This file's class is cut by job: sanitizer.cpp has launches, streams and the host; accesses.cpp checks
// each access, with the words of race_message.cpp; synchronisation.cpp has barriers, fences and asynchronous copies.
#pragma once

#include <deque>
#include <set>

#include "sim/sanitizer/checked_launch.h"

namespace warpsim {

class Sanitizer final : public Checker {
 public:
  explicit Sanitizer(const AddressSpace& memory) : memory_(memory) {}

  std::function<void(const Bug&)> report = [](const Bug&) {};
  StreamOrder streams;

  void begin_launch(const Grid& grid);
  // Its errors become its fault, and the rest its warnings.
  void end_launch(Grid& grid);
  // When it is submitted.
  void add_transfer(const TransferSide& side);
  // The device has dropped its work.
  void reset();

  // Memory of the host's that the device has touched, or will, in work that the host has not waited for.
  struct Hazard {
    u64 address = 0;
    u64 bytes = 0;
    bool is_written = false;
  };
  static constexpr u64 kHostPageBytes = 4096;
  std::vector<Hazard> host_hazards() const;
  // The access of the device's that the host's would race with, in words.
  std::optional<std::string> rival_of_host(u64 address, bool host_writes) const;
  // Whether a launch may be waiting for work that has not been submitted, or for the host.
  bool has_launch_that_polls() const;

  void begin_block(Block& block) override;
  void end_block(Block& block) override;
  void on_lanes(Executor& executor, const Op& op, const AddressPattern& pattern, const Place& place, u32 bytes,
                AccessKind kind) override;
  void on_bytes(Executor& executor, const Op& op, const Place& place, const ByteRun& run, AccessKind kind) override;
  void on_runtime_write(const Warp& warp, u32 lane, u64 address, u64 bytes) override;
  void on_collective(Executor& executor, const Op& op, const Frame& frame, LaneMask own, LaneMask all) override;
  void on_ordering(Executor& executor, const Op& op, LaneMask lanes) override;
  void on_barrier_arrival(Executor& executor, u8 id) override;
  void on_barrier_release(Block& block, u8 id, u32 warps, bool is_for_all) override;
  void on_mbarrier_arrival(Executor& executor, LaneMask lanes, const Completion& mbarrier) override;
  void on_copies_signal(Executor& executor, const Op& op, u32 lane, const Completion& mbarrier) override;
  void on_phase_end(Block& block, u32 mbarrier) override;
  void on_phase_seen(Executor& executor, LaneMask lanes, u32 mbarrier) override;
  void on_tensor_memory(Executor& executor, const Op& op, u32 lane, const TensorAccess& access) override;
  void on_tensor_commit(Executor& executor, u32 lane, const Completion& mbarrier) override;
  void before_op(Executor& executor, const Op& op, LaneMask lanes) override;

 private:
  class AccessCheck;

  // Null once it is settled.
  const CheckedLaunch* launch_of(u32 block) const;
  bool is_unordered(const CheckedLaunch& launch, const Task& task) const;
  void forget_settled();
  // Of a launch that is not ordered with `task`, or that the host has not seen if there is none.
  std::optional<std::string> launch_that_touched(u64 address, u64 bytes, bool writes, const Task* task) const;

  const AddressSpace& memory_;
  std::unordered_map<const Program*, std::shared_ptr<const ProgramTraits>> traits_;
  std::deque<std::unique_ptr<CheckedLaunch>> launches_;  // by first_block
  std::unordered_map<const Grid*, CheckedLaunch*> running_;
  std::deque<TransferSide> transfers_;
  u32 next_block_ = 1;
  u64 tensor_work_ = 0;                       // numbers the asynchronous accesses of tensor memory
  std::unordered_map<u64, Published> flags_;  // in global memory
  std::unordered_map<const Cluster*, VectorClock> arrived_in_cluster_;
  std::vector<CopyInFlight> bulk_writes_;  // of the copy that is being issued
  std::set<std::string> said_;
};

}  // namespace warpsim
