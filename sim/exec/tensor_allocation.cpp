// tcgen05.alloc, dealloc and relinquish_alloc_permit.
#include "sim/exec/tensor_allocation.h"

#include <fmt/core.h>

#include "isa/syntax/readable_name.h"
#include "sim/exec/fault_message.h"

namespace warpsim {
namespace {

constexpr u32 kColumns = TensorMemory::kColumns, kGranule = TensorMemory::kGranule;

// The columns must lie in tensor memory.
u32 granules_of(u32 first, u32 columns) {
  return ((1U << ceil_div(first + columns, kGranule)) - 1) & ~((1U << first / kGranule) - 1);
}

Block* peer_of(const Block& block) {
  const u32 rank = block.rank ^ 1U;
  return block.cluster && rank < block.cluster->blocks.size() ? block.cluster->blocks[rank] : nullptr;
}

// Where the columns that it wants can go, if its SM has so many left.
std::optional<u32> find_room(const Block& block) {
  const TensorMemory& own = block.tensor_memory;
  u32 in_use = 0;
  for (const auto& resident : block.executor->blocks())
    in_use += kGranule * std::popcount(resident->tensor_memory.allocated);
  for (u32 first = 0; own.wanted != 0 && in_use + own.wanted <= kColumns && first < kColumns; first += own.wanted) {
    if ((own.allocated & granules_of(first, own.wanted)) == 0) return first;
  }
  return std::nullopt;
}

void grant(Block& block, u32 first) {
  TensorMemory& own = block.tensor_memory;
  own.cells.resize(kColumns * TensorMemory::kQuarters);
  // Or what a kernel found there would depend on the blocks before it.
  for (u32 quarter = 0; quarter < TensorMemory::kQuarters; ++quarter)
    std::fill_n(&own.at(first, quarter), own.wanted, Row{});
  own.allocated |= granules_of(first, std::exchange(own.wanted, 0));
  own.granted = first;
  for (Warp& warp : block.warps) {
    for (Path& path : warp.state != WarpState::done ? warp.paths.all() : std::span<Path>()) {
      if (path.wait != Wait::tensor_memory) continue;
      path.wait = Wait::none;
      block.executor->wake(warp);
    }
  }
}

// A pair gets its columns in both SMs or in neither, or two pairs could wait for each other. That needs a commit.
void try_to_grant(Block& block) {
  const std::optional<u32> first = find_room(block);
  if (!first) return;
  if (!block.tensor_memory.wants_with_peer) return grant(block, *first);
  Block* const peer = peer_of(block);
  if (peer == nullptr || !find_room(*peer)) return;
  grant(block, *first);
  // The two may share an SM.
  if (const std::optional<u32> beside = find_room(*peer)) grant(*peer, *beside);
}

void grant_at_commit(Executor& executor) {
  executor.log.defer([&executor] {
    for (const auto& block : executor.blocks()) try_to_grant(*block);
  });
}

// False while it must wait.
bool take_columns(Executor& executor, const Op& op, u32 lane, u32 columns, bool is_paired) {
  TensorMemory& own = executor.block().tensor_memory;
  if (!own.granted && own.wanted == 0) {
    if (!own.may_allocate)
      executor.fault(FaultKind::illegal_instruction, op, lane,
                     "the block has given up its right to allocate tensor memory");
    blocks_of_group(executor, op, lane, is_paired);
    own.wanted = columns;
    own.wants_with_peer = is_paired;
    is_paired ? grant_at_commit(executor) : try_to_grant(executor.block());
  }
  if (!own.granted) return false;
  const u32 address = executor.in(op.input(0))[lane] + executor.in(op.input(1))[lane];
  const u32 first = *std::exchange(own.granted, std::nullopt);
  write_bytes(executor, op, lane, locate(executor, op, lane, ptx::Space::shared, address, 4, 4, AccessKind::store),
              &first, 4);
  return true;
}

void manage(const Op& op, Frame& frame, LaneMask active) {
  using enum TensorAllocation::Kind;
  Executor& executor = Executor::of(frame);
  Paths& paths = executor.warp().paths;
  const auto flags = std::bit_cast<TensorAllocation>(op.flags);
  const auto lane = static_cast<u32>(std::countr_zero(active));
  const u32 columns = frame.in(op.input(2))[lane];
  TensorMemory& own = executor.block().tensor_memory;
  if (flags.kind != relinquish && (columns < kGranule || columns > kColumns || !std::has_single_bit(columns))) {
    executor.fault(FaultKind::illegal_instruction, op, lane,
                   fmt::format("tensor memory comes in powers of two from 32 to 512 columns, not {}", columns));
  }
  if (lane != static_cast<u32>(std::countr_zero(paths.alive()))) {
    // The warp does it once, even if its lanes come apart.
  } else if (flags.kind == relinquish) {
    own.may_allocate = false;
  } else if (flags.kind == free) {
    const u32 first = tensor_address(executor, op, 0, lane).column;
    check_columns(executor, op, lane, {&executor.block(), first, columns});
    own.allocated &= ~granules_of(first, columns);
    grant_at_commit(executor);
  } else if (!take_columns(executor, op, lane, columns, flags.is_paired)) {
    paths.current().wait = Wait::tensor_memory;
    return;
  }
  ++paths.current().pc;
}

const Binding kTensorAllocate{Action::tensor_allocate, manage};

}  // namespace

TensorAddress tensor_address(const Executor& executor, const Op& op, size_t input, u32 lane) {
  const u32 address = executor.in(op.input(input))[lane] + executor.in(op.input(input + 1))[lane];
  return {address >> 16U, address & 0xffffU};
}

void check_columns(Executor& executor, const Op& op, u32 lane, const TensorAccess& access) {
  const u32 first = access.first_column, allocated = access.block->tensor_memory.allocated;
  if (first + access.columns > kColumns || (granules_of(first, access.columns) & ~allocated) != 0) {
    executor.fault(FaultKind::illegal_address, op, lane,
                   fmt::format("out of bounds: columns {} to {} of tensor memory, of which the block has allocated {}",
                               first, first + access.columns - 1, kGranule * std::popcount(allocated)));
  }
  if (Checker* checker = executor.checker()) checker->on_tensor_memory(executor, op, lane, access);
}

std::vector<Block*> blocks_of_group(Executor& executor, const Op& op, u32 lane, bool is_paired) {
  Block& own = executor.block();
  if (!is_paired) return {&own};
  Block* const peer = peer_of(own);
  if (peer == nullptr) {
    executor.fault(
        FaultKind::illegal_instruction, op, lane, ".cta_group::2 needs the block's peer, which is not running",
        "launch clusters of an even number of blocks, and let neither of a pair exit before the other is done");
  }
  return own.rank % 2 == 0 ? std::vector{&own, peer} : std::vector{peer, &own};
}

void fault_for_kept_columns(Executor& executor, const Warp& warp) {
  const Block& block = *warp.block;
  const Program& program = executor.grid().program;
  const InputError error(program.module->source, program.kernel->where,
                         fmt::format("block {} of kernel {} ended with {} columns of tensor memory still allocated",
                                     describe(block.coordinates), readable_name(program.kernel->name),
                                     kGranule * std::popcount(block.tensor_memory.allocated)),
                         "free them with tcgen05.dealloc");
  throw LaunchFault{executor.grid().launch.id, {FaultKind::illegal_instruction, error.what()}};
}

}  // namespace warpsim
