// What bulk copies and tensor copies have in common. The bytes move when the copy issues, and its mbarrier is told when
// it lands.
#pragma once

#include <span>

#include "isa/ops/async_copy.h"
#include "sim/exec/addressing.h"

namespace warpsim {

// One thread's copy.
class BulkTransfer {
 public:
  BulkTransfer(Executor& executor, const Op& op, u32 lane) : executor(executor), op(op), lane(lane) {}

  u32 word(size_t input) const { return executor.in(op.input(input))[lane]; }
  u64 address(BulkInput input) const;
  [[noreturn]] void fault(std::string_view cause) const;

  // The destination of a copy from global memory, or the source of any other.
  Place locate_shared(u64 bytes, u32 alignment) const;
  // Starts the record to which the calls below add.
  void begin_record(u64 shared_bytes);

  void read_global(u64 address, std::span<u8> data);
  // Stores, or reduces with elements of that type.
  void write_global(u64 address, std::span<const u8> data, ptx::Type type);

  struct Run {
    u32 offset, bytes;
  };
  // Likewise at the destination, in each block that is to have the image: those runs of it, or else all. The
  // mbarriers are not told of the bytes that are `padding`.
  void write_cluster(std::span<const u8> image, u32 alignment, std::span<const Run> runs = {}, u32 padding = 0);

  // In a stand-in's trial, copies are checked and timed, but move nothing.
  bool moves_bytes() const { return !executor.block().grid->launch.trial; }

  Executor& executor;
  const Op& op;
  const u32 lane;
  const BulkFlags flags = BulkFlags::of(op);

 private:
  void put(const Place& place, std::span<const u8> data, ptx::Type type);

  const bool records_ = executor.records(op);
};

}  // namespace warpsim
