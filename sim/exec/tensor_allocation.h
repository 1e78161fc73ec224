// Which columns of tensor memory a block holds.
#pragma once

#include "isa/tensor/tensor_memory.h"
#include "sim/exec/addressing.h"

namespace warpsim {

struct TensorAddress {
  u32 lane = 0;
  u32 column = 0;
};
// From the op's inputs `input` and `input + 1`.
TensorAddress tensor_address(const Executor& executor, const Op& op, size_t input, u32 lane);

// Faults unless the block holds those columns, and tells the sanitizer.
void check_columns(Executor& executor, const Op& op, u32 lane, const TensorAccess& access);

// The running block, and with `is_paired` its peer too, the lower rank first. Faults if the peer is missing.
std::vector<Block*> blocks_of_group(Executor& executor, const Op& op, u32 lane, bool is_paired);

// The block's last warp has exited.
[[noreturn]] void fault_for_kept_columns(Executor& executor, const Warp& warp);

}  // namespace warpsim
