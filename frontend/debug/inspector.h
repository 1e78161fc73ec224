// Keeps up with the running warps, and answers questions about them while they are stopped.
#pragma once

#include "frontend/debug/channel.h"
#include "frontend/debug/thread_view.h"

namespace warpsim::debug {

struct Focus {
  u32 launch = 0;
  u64 block = 0;
  u32 thread = 0;

  static Focus on(const Warp& warp, u32 lane) {
    return {warp.block->grid->launch.id, warp.block->index, warp.index * kWarpSize + lane};
  }
  u32 lane() const { return thread % kWarpSize; }
  bool operator==(const Focus&) const = default;
};

class Inspector {
 public:
  explicit Inspector(BufferTypes buffers) : buffers_(std::move(buffers)) {}

  void begin_round(std::span<const Block* const> blocks, const AddressSpace& memory);
  std::span<const Block* const> blocks() const { return blocks_; }
  const AddressSpace& memory() const { return *memory_; }
  const CodeMap& code_of(const Grid& grid);
  PtxRegisters& registers_of(const Warp& warp);

  // Null if that thread is not running.
  const Warp* warp_of(const Focus& thread) const;
  std::optional<Focus> first_thread() const;
  ThreadView view_of(const Warp& warp, u32 lane, bool just_ran = false);

  Focus focus;
  // The thread that has caused the stop by what it ran, and is shown at that op.
  std::optional<Focus> culprit;

  // Where the focus is.
  json::object position();
  // Throws InputError.
  json::object answer(const json::object& request);

 private:
  ThreadView focused(const json::object& request);
  json::object describe(const ThreadView& thread, size_t call);
  json::object evaluate_for(const json::object& request);
  json::object list_variables(const json::object& request);
  json::object list_source(const json::object& request);
  json::object list_warps(const json::object& request);
  json::object move_focus(const json::object& request);

  BufferTypes buffers_;
  const AddressSpace* memory_ = nullptr;
  std::vector<const Block*> blocks_;
  std::unordered_map<const Program*, CodeMap> code_;
  std::map<std::pair<u32, u64>, std::vector<PtxRegisters>> registers_;  // by launch and block
};

}  // namespace warpsim::debug
