// What one thread gives the tensor cores to do: tcgen05.mma, cp, shift and commit. Work of one block takes effect at
// once. That of a pair touches another SM, and so waits for the commit, as then does the mbarrier that tells of it.
#include <cstring>

#include "isa/tensor/wide_sum.h"
#include "sim/exec/mbarrier.h"
#include "sim/exec/tensor_product.h"

namespace warpsim {
namespace {

using CopyShape = TensorWork::CopyShape;

constexpr u32 kCellsInPiece = kMatrixRowBytes / 4;

bool waits_for_commit(const Executor& executor, const TensorWork& work) {
  return work.is_paired && !executor.log.is_direct;
}

void carry_out(Executor& executor, const TensorWork& work, std::function<void()> effect) {
  if (!executor.grid().needs_products) return;
  waits_for_commit(executor, work) ? executor.log.defer(std::move(effect)) : effect();
}

// The row of shared memory that a lane gets, if any.
std::optional<u32> row_for_lane(CopyShape shape, u32 lane, u32 first_lane) {
  switch (shape) {
    case CopyShape::of_4x256b: return lane % kWarpSize == first_lane ? std::optional(lane / kWarpSize) : std::nullopt;
    case CopyShape::to_02_13: return lane % 64;
    case CopyShape::to_01_23: return lane / 64 * kWarpSize + lane % kWarpSize;
    case CopyShape::to_all_warps: return lane % kWarpSize;
    default: return lane;
  }
}

void copy(Executor& executor, const Op& op, u32 lane, const TensorWork& work, TensorRecord& record) {
  const TensorAddress to = tensor_address(executor, op, kProductD, lane);
  const SharedOperand from(executor.input64(op, kProductA, lane), false);
  const CopyShape shape = work.copy_shape;
  const u32 pieces = shape == CopyShape::of_128x256b || shape == CopyShape::of_4x256b ? 2 : 1;
  const u32 rows = shape == CopyShape::of_4x256b ? 4 : *row_for_lane(shape, TensorMemory::kLanes - 1, 0) + 1;
  record.kind = TensorRecord::Kind::copy;
  record.passes = static_cast<u16>(ceil_div(rows * pieces * kMatrixRowBytes, kLineBytes));
  for (Block* block : blocks_of_group(executor, op, lane, work.is_paired)) {
    for (u32 i = 0; i < rows * pieces; ++i) {
      const u32 address = address_map::in_block_of_rank(from.offset_of(i / pieces, i % pieces), block->rank);
      const Place place = locate(executor, op, lane, ptx::Space::shared_cluster, address, kMatrixRowBytes,
                                 kMatrixRowBytes, AccessKind::load);
      if (Checker* checker = executor.checker())
        checker->on_bytes(executor, op, place, {kMatrixRowBytes, lane}, AccessKind::load);
    }
    check_columns(executor, op, lane,
                  {.block = block, .first_column = to.column, .columns = pieces * kCellsInPiece, .writes = true});
    carry_out(executor, work, [=] {
      for (u32 i = 0; i < TensorMemory::kLanes * pieces; ++i) {
        const u32 own = i / pieces, piece = i % pieces;
        const std::optional<u32> row = row_for_lane(shape, own, to.lane % kWarpSize);
        if (!row) continue;
        const u8* const source = &block->shared[from.offset_of(*row, piece)];
        std::array<u8, kMatrixRowBytes> bytes{};
        for (u32 j = 0; j < bytes.size(); ++j)
          bytes[j] = work.count == 0 ? source[j] : packed_element(source, work.count, j) << shift_in_byte(work.count);
        for (u32 j = 0; j < kCellsInPiece; ++j)
          std::memcpy(&block->tensor_memory.at(to.column + piece * kCellsInPiece + j, own / kWarpSize)[own % kWarpSize],
                      &bytes[4 * j], 4);
      }
    });
  }
}

// In each quarter, a lane takes the 32 bytes of the next.
void shift(Executor& executor, const Op& op, u32 lane, const TensorWork& work, TensorRecord& record) {
  constexpr u32 kColumns = 8;
  const u32 first = tensor_address(executor, op, kProductD, lane).column;
  record.kind = TensorRecord::Kind::copy;
  record.passes = kColumns;
  for (Block* block : blocks_of_group(executor, op, lane, work.is_paired)) {
    check_columns(executor, op, lane,
                  {.block = block, .first_column = first, .columns = kColumns, .reads = true, .writes = true});
    carry_out(executor, work, [=] {
      for (u32 i = 0; i < kColumns * TensorMemory::kQuarters; ++i) {
        Row& cells = block->tensor_memory.at(first + i % kColumns, i / kColumns);
        std::shift_left(std::begin(cells.lanes), std::end(cells.lanes), 1);
      }
    });
  }
}

Ticket commit(Executor& executor, const Op& op, u32 lane, const TensorWork& work) {
  const u32 address = executor.in(op.input(kProductD))[lane] + executor.in(op.input(kProductD + 1))[lane];
  std::vector<Completion> completions;
  const auto tell = [&](u32 mbarrier) {
    Completion& completion =
        completions.emplace_back(locate_mbarrier(executor, op, lane, ptx::Space::shared_cluster, mbarrier));
    completion.arrivals = 1;
    if (waits_for_commit(executor, work)) completion.follows_commit_of = executor.world().epoch;
    if (Checker* checker = executor.checker()) checker->on_tensor_commit(executor, lane, completion);
  };
  if (!work.multicast) tell(address);
  for (const u32 rank : Bits{work.multicast ? executor.in(op.input(kProductB))[lane] & 0xffffU : 0})
    tell(address_map::in_block_of_rank(address, rank));
  return executor.complete_later(std::move(completions));
}

void work_for(Executor& executor, const Op& op, u32 lane) {
  const auto work = std::bit_cast<TensorWork>(op.flags);
  TensorRecord record{.kind = TensorRecord::Kind::commit, .is_paired = work.is_paired};
  switch (work.step) {
    case TensorWork::Step::copy: copy(executor, op, lane, work, record); break;
    case TensorWork::Step::shift: shift(executor, op, lane, work, record); break;
    case TensorWork::Step::commit: record.ticket = commit(executor, op, lane, work); break;
    default:
      TensorProduct product(executor, op, lane);
      product.describe(record);
      carry_out(executor, work, [product = std::move(product)] { product.compute(); });
  }
  if (executor.records(op)) executor.burst().add(op.machine, record);
}

void give_work(const Op& op, Frame& frame, LaneMask active) {
  for (const u32 lane : Bits{active}) work_for(Executor::of(frame), op, lane);
}

const Binding kTensorWork{Action::tensor_work, give_work};

}  // namespace
}  // namespace warpsim
