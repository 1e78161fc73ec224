// ldmatrix and stmatrix.
#include "sim/exec/matrix_rows.h"

#include <algorithm>
#include <cstring>

#include "isa/tensor/matrix_product.h"

namespace warpsim {
namespace {

// Offsets into the block's shared memory, for each of the first lanes.
using RowOffsets = std::array<u32, kWarpSize>;

u32 locate_row(Executor& executor, const Op& op, u32 lane, AccessKind kind) {
  const u64 address = executor.input64(op, 0, lane) + static_cast<u64>(s64{op.offset});
  const Place place = locate(executor, op, lane, op.access.space, address, kMatrixRowBytes, kMatrixRowBytes, kind);
  if (place.space != ptx::Space::shared) {
    executor.fault(FaultKind::illegal_address, op, lane,
                   "the row of a matrix must lie in the block's own shared memory");
  }
  // A store is checked with its values, which tell a harmless race from a real one.
  if (kind == AccessKind::load)
    check_shared(executor, op, lane, static_cast<u32>(place.address), kMatrixRowBytes, kind);
  return static_cast<u32>(place.address);
}

RowOffsets locate_rows(Executor& executor, const Op& op, u32 matrices, AccessKind kind, LaneMask active) {
  RowOffsets offsets;
  const Row& addresses = executor.in(op.input(0));
  const auto bias = static_cast<u32>(op.offset);
  for (u32 lane = 0; lane < kWarpSize; ++lane) offsets[lane] = addresses[lane] + bias;
  const std::span used(offsets.data(), matrices * kMatrixRows);
  if (op.access.space != ptx::Space::shared || active != kAllLanes || executor.checker() != nullptr ||
      !holds_rows(executor, used)) [[unlikely]] {
    // PTX leaves open what a missing lane's row is. Here it is that of the first lane.
    for (u32 lane = 0; lane < used.size(); ++lane) {
      offsets[lane] = locate_row(executor, op, (active >> lane & 1U) != 0 ? lane : std::countr_zero(active), kind);
    }
  }
  if (executor.records(op)) record_matrices(executor, op, kind, count_matrix_passes(used), matrices);
  return offsets;
}

// Rows of sixteen elements, for one register. Transposed, two registers share sixteen rows, and take half of each.
Row gather_bytes(const u8* shared, const RowOffsets& offsets, MatrixRows rows, u32 index) {
  Row words{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    for (u32 byte = 0; byte < 4; ++byte) {
      const u32 along = lane % 4 * 4 + byte, across = lane / 4 + index % 2 * 8;
      const u32 row = rows.transposed ? index / 2 * 16 + along : index * 8 + lane / 4;
      words[lane] |= u32{packed_element(shared + offsets[row], rows.bits, rows.transposed ? across : along)}
                     << 8 * byte;
    }
  }
  return words;
}

// Eight rows of sixteen bytes, from a register that has two neighbours of a column, and the same eight columns on.
Row transposed_bytes(const Row& given) {
  Row matrix{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    for (u32 byte = 0; byte < 4; ++byte) {
      const u32 row = lane % 4 * 2 + byte % 2, column = lane / 4 + byte / 2 * 8;
      matrix[4 * row + column / 4] |= (given[lane] >> 8 * byte & 0xffU) << column % 4 * 8;
    }
  }
  return matrix;
}

void load_matrices(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const RowOffsets offsets = locate_rows(executor, op, op.results, AccessKind::load, active);
  std::array<Row, 4> partial;
  std::array<Row*, 4> registers{};
  for (u32 i = 0; i < op.results; ++i) registers[i] = active == kAllLanes ? &frame.out(op.result(i)) : &partial[i];
  const u8* const shared = executor.block().shared.data();
  if (const auto rows = std::bit_cast<MatrixRows>(op.flags); rows.bits == 16) {
    tile_kernels().gather(shared, offsets.data(), op.results, rows.transposed, registers.data());
  } else {
    for (u32 i = 0; i < op.results; ++i) *registers[i] = gather_bytes(shared, offsets, rows, i);
  }
  if (active == kAllLanes) return;
  for (u32 i = 0; i < op.results; ++i) executor.kernels().copy(frame.out(op.result(i)), partial[i], active);
}

void store_matrices(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 matrices = op.inputs - 2U;
  const RowOffsets offsets = locate_rows(executor, op, matrices, AccessKind::store, active);
  for (u32 i = 0; i < matrices; ++i) {
    const Row& given = frame.in(op.input(2 + i));
    const auto rows = std::bit_cast<MatrixRows>(op.flags);
    const Row matrix = !rows.transposed ? given : rows.bits == 16 ? transposed_matrix(given) : transposed_bytes(given);
    for (const u32 row : Bits{active >> i * kMatrixRows & 0xffU}) {
      const u32 lane = i * kMatrixRows + row;
      check_shared(executor, op, lane, offsets[lane], kMatrixRowBytes, AccessKind::store, &matrix[4 * row]);
      std::memcpy(&executor.block().shared[offsets[lane]], &matrix[4 * row], kMatrixRowBytes);
    }
  }
}

const Binding kLoadMatrix{Action::load_matrix, load_matrices};
const Binding kStoreMatrix{Action::store_matrix, store_matrices};

}  // namespace

u32 count_matrix_passes(std::span<const u32> offsets) {
  const auto banks_of = [](u32 offset) { return offset / kMatrixRowBytes % kMatrixRows; };
  u32 passes = 0;
  for (const u32* rows = offsets.data(); rows != offsets.data() + offsets.size(); rows += kMatrixRows) {
    u32 touched = 0;
    for (u32 i = 0; i < kMatrixRows; ++i) touched |= 1U << banks_of(rows[i]);
    if (touched == 0xff) {
      ++passes;
      continue;
    }
    std::array<u32, kMatrixRows> turns{};
    for (u32 i = 0; i < kMatrixRows; ++i)
      turns[banks_of(rows[i])] += std::find(rows, rows + i, rows[i]) == rows + i ? 1 : 0;
    passes += std::ranges::max(turns);
  }
  return passes;
}

void record_matrices(Executor& executor, const Op& op, AccessKind kind, u32 passes, u32 matrices) {
  SharedUse use = SharedUse::of(kind, executor.world().options.ideal.no_bank_conflicts ? matrices : passes, matrices);
  use.is_matrix = true;
  executor.record(op, use);
}

}  // namespace warpsim
