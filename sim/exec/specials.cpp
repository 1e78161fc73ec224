// Special registers, and the operations that only take time.
#include <algorithm>

#include "sim/exec/executor.h"

namespace warpsim {
namespace {

using ptx::Special;

constexpr u32 kLongestSleepNs = 1'000'000;  // PTX ISA, "nanosleep"

template <class PerLane>
constexpr Row row_of(PerLane value) {
  Row row{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) row.lanes[lane] = value(lane);
  return row;
}

// In the order of Special, from laneid.
constexpr std::array kLaneRows{
    kLaneNumbers,
    row_of([](u32 lane) { return 1U << lane; }),
    row_of([](u32 lane) { return (2U << lane) - 1; }),
    row_of([](u32 lane) { return (1U << lane) - 1; }),
    row_of([](u32 lane) { return ~((1U << lane) - 1); }),
    row_of([](u32 lane) { return ~((2U << lane) - 1); }),
};

u64 uniform_value(const Executor& executor, Special name) {
  const Warp& warp = executor.warp();
  const auto cycles = static_cast<u64>(executor.now());
  const auto nanoseconds = [&] {
    return static_cast<u64>(executor.world().config.clocks().nanoseconds(executor.now()).count);
  };
  switch (name) {
    case Special::ctaid_x: return warp.block->coordinates.x;
    case Special::ctaid_y: return warp.block->coordinates.y;
    case Special::ctaid_z: return warp.block->coordinates.z;
    case Special::smid: return executor.sm();
    case Special::warpid: return warp.slot;
    case Special::frame_base: return warp.frames[warp.paths.current().frame].local_base;
    case Special::clock:
    case Special::clock64: return cycles;
    case Special::clock_hi: return cycles >> 32U;
    case Special::globaltimer:
    case Special::globaltimer_lo: return nanoseconds();
    case Special::globaltimer_hi: return nanoseconds() >> 32U;
    default: return executor.grid().special(name, warp.block->index);
  }
}

void read_uniform(const Op& op, Frame& frame, LaneMask active) {
  const Executor& executor = Executor::of(frame);
  const u64 value = uniform_value(executor, static_cast<Special>(op.flags));
  for (u32 plane = 0; plane < op.results; ++plane) {
    executor.kernels().fill(frame.out(op.result(plane)), static_cast<u32>(value >> (32 * plane)), active);
  }
}

void read_per_thread(const Op& op, Frame& frame, LaneMask active) {
  const Executor& executor = Executor::of(frame);
  const u32 place = op.flags - static_cast<u32>(Special::tid_x);
  const Row& row = place < 3 ? executor.grid().thread_ids[executor.warp().index][place] : kLaneRows[place - 3];
  executor.kernels().copy(frame.out(op.result(0)), row, active);
  if (op.results > 1) executor.kernels().fill(frame.out(op.result(1)), 0, active);
}

Handler choose_special(const Op& op) {
  const auto name = static_cast<Special>(op.flags);
  return ptx::is_warp_uniform(name) || ptx::is_clock(name) ? read_uniform : read_per_thread;
}

void sleep(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  if (!executor.records(op)) return;
  executor.burst().add<SleepRecord>(op.machine).nanoseconds =
      std::min(frame.in(op.input(0))[std::countr_zero(active)], kLongestSleepNs);
}

void nothing(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  if (op.access.ordered && executor.checker() != nullptr) executor.checker()->on_ordering(executor, op, active);
}

const Binding kReadSpecial{Action::read_special, choose_special};
const Binding kSleep{Action::sleep, sleep};
const Binding kNothing{Action::nothing, nothing};

}  // namespace
}  // namespace warpsim
