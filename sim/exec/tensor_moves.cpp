// tcgen05.ld and tcgen05.st: between a warp's registers and its quarter of tensor memory.
#include <fmt/core.h>

#include "sim/exec/tensor_allocation.h"

namespace warpsim {
namespace {

using Shape = TensorMove::Shape;

// Of a thread's register, from the instruction's address. The column counts whole registers.
TensorAddress cell_of(Shape shape, u32 thread, u32 index) {
  switch (shape) {
    case Shape::of_32x32b: return {thread, index};
    case Shape::of_16x64b: return {thread / 4 + thread % 2 * 8, 2 * index + thread / 2 % 2};
    case Shape::of_16x128b: return {thread / 4 + index % 2 * 8, index / 2 * 4 + thread % 4};
    case Shape::of_16x256b: return {thread / 4 + index / 2 % 2 * 8, index / 4 * 8 + thread % 4 * 2 + index % 2};
    default: return {thread % 16, index};
  }
}

void move(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  Block& block = executor.block();
  const auto flags = std::bit_cast<TensorMove>(op.flags);
  const bool loads = op.results != 0;
  const u32 registers = loads ? op.results : op.inputs - kMovedValues, width = flags.in_halves ? 2 : 1;
  const auto first_thread = static_cast<u32>(std::countr_zero(active));
  const TensorAddress base = tensor_address(executor, op, 0, first_thread);
  const TensorAddress last = cell_of(flags.shape, kWarpSize - 1, registers - 1);

  const u32 quarter = executor.warp().index % TensorMemory::kQuarters;
  if (base.lane / kWarpSize != quarter || (base.lane + last.lane) / kWarpSize != quarter) {
    executor.fault(
        FaultKind::illegal_address, op, first_thread,
        fmt::format("warp {} can reach only lanes {} to {} of tensor memory, not {} to {}", executor.warp().index,
                    quarter * kWarpSize, quarter * kWarpSize + kWarpSize - 1, base.lane, base.lane + last.lane));
  }
  for (const u32 apart : {0U, u32{flags.second_half}})
    check_columns(executor, op, first_thread,
                  {&block, base.column + apart, width * (last.column + 1), 1U << quarter, loads, !loads});
  if (executor.records(op))
    executor.burst().add<TensorRecord>(op.machine).columns = static_cast<u16>(registers * width);

  Row* const columns = &block.tensor_memory.at(base.column, quarter);
  for (u32 i = 0; i < registers; ++i) {
    if (flags.shape == Shape::of_32x32b && !flags.in_halves) {
      loads ? executor.kernels().copy(frame.out(op.result(i)), columns[i], active)
            : executor.kernels().copy(columns[i], frame.in(op.input(kMovedValues + i)), active);
      continue;
    }
    for (const u32 thread : Bits{active}) {
      const TensorAddress cell = cell_of(flags.shape, thread, i);
      Row* const column = columns + cell.column * width + thread / 16 * flags.second_half;
      u32 &low = column[0][base.lane % kWarpSize + cell.lane],
          &high = column[width - 1][base.lane % kWarpSize + cell.lane];
      if (loads) {
        frame.out(op.result(i))[thread] = flags.in_halves ? (low & 0xffffU) | high << 16U : low;
      } else {
        const u32 value = frame.in(op.input(kMovedValues + i))[thread];
        high = value >> 16U;
        low = flags.in_halves ? value & 0xffffU : value;
      }
    }
  }
}

const Binding kTensorMove{Action::tensor_move, move};

}  // namespace
}  // namespace warpsim
