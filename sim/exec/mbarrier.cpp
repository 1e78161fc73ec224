#include "sim/exec/mbarrier.h"

#include <cstring>

#include "isa/ops/mbarrier_state.h"

namespace warpsim {
namespace {

// What an operation adds to an mbarrier's counts.
struct Change {
  s64 pending = 0;
  s64 expected = 0;
  s64 bytes = 0;
};

u8* bytes_of(Block& block, u32 address) { return &block.shared[address]; }

MbarrierState state_at(Block& block, u32 address) {
  MbarrierState state{};
  std::memcpy(&state, bytes_of(block, address), sizeof state);
  return state;
}

void store_state(Block& block, u32 address, MbarrierState state) {
  std::memcpy(bytes_of(block, address), &state, sizeof state);
}

void apply(Block& block, u32 address, Change change) {
  MbarrierState state = state_at(block, address);
  state.pending += change.pending;
  state.expected += change.expected;
  state.bytes += change.bytes;
  const bool completes = state.pending == 0 && state.bytes == 0;
  if (completes) {
    state.phase ^= 1;
    state.pending = state.expected;
  }
  store_state(block, address, state);
  if (!completes) return;
  if (Checker* checker = block.executor->checker()) checker->on_phase_end(block, address);
  resume_suspended(block, false);
}

void apply_from(Executor& executor, Block& block, u32 address, Change change) {
  if (block.executor == &executor) return apply(block, address, change);
  executor.log.defer([&block, address, change] { apply(block, address, change); });
}

void test(Executor& executor, const Op& op, LaneMask active) {
  const auto operation = static_cast<MbarrierOp>(op.flags);
  const bool by_parity = operation == MbarrierOp::test_parity || operation == MbarrierOp::wait_parity;
  Block& block = executor.block();
  LaneMask done = 0;
  for_each_group(executor, op, 0, op.offset, op.access.space, 8, AccessKind::load, active,
                 [&](const AddressPattern& pattern, const Place& place) {
                   if (place.space != ptx::Space::shared) {
                     executor.fault(FaultKind::illegal_address, op, std::countr_zero(pattern.lanes),
                                    "a thread can wait only on an mbarrier in its own block's shared memory");
                   }
                   for (const u32 lane : Bits{pattern.lanes}) {
                     const auto address = static_cast<u32>(place.address + pattern.offsets[lane]);
                     const u64 argument = executor.input64(op, 2, lane);
                     const u64 phase = by_parity ? argument & 1U : std::bit_cast<MbarrierState>(argument).phase;
                     if (state_at(block, address).phase == phase) continue;
                     done |= 1U << lane;
                     if (executor.checker() != nullptr && pattern.span != 0)
                       executor.checker()->on_phase_seen(executor, 1U << lane, address);
                   }
                   if (executor.checker() != nullptr && pattern.span == 0 && (done & pattern.lanes) != 0)
                     executor.checker()->on_phase_seen(executor, done & pattern.lanes, static_cast<u32>(place.address));
                 });

  Path& path = executor.warp().paths.current();
  const bool may_suspend = operation == MbarrierOp::wait_state || operation == MbarrierOp::wait_parity;
  if (done == 0 && may_suspend && !path.timed_out) {
    path.wait = Wait::mbarrier;
    block.suspended |= 1U << executor.warp().index;
    return;
  }
  executor.set(op.result(0), done, active);
  path.timed_out = false;
  ++path.pc;
}

void update(Executor& executor, const Op& op, u32 lane, std::vector<Completion>& after_copies) {
  const u64 written = executor.input64(op, 0, lane) + static_cast<u64>(s64{op.offset});
  Completion target = locate_mbarrier(executor, op, lane, op.access.space, written);
  Block& block = *target.block;
  const s64 count = executor.in(op.input(2))[lane];
  const s64 bytes = op.inputs > 3 ? executor.in(op.input(3))[lane] : 0;
  const bool is_own = &block == &executor.block();
  const auto operation = static_cast<MbarrierOp>(op.flags);
  if (!is_own && (op.results != 0 || operation <= MbarrierOp::invalidate)) {
    executor.fault(FaultKind::illegal_address, op, lane, "this operation needs an mbarrier of the thread's own block");
  }
  if (op.results != 0) {
    const auto before = std::bit_cast<u64>(state_at(block, target.address));
    executor.out(op.result(0))[lane] = static_cast<u32>(before);
    executor.out(op.result(1))[lane] = static_cast<u32>(before >> 32U);
  }

  if (Checker* checker = executor.checker(); checker != nullptr && operation > MbarrierOp::invalidate) {
    checker->on_mbarrier_arrival(executor, 1U << lane, target);
    if (operation == MbarrierOp::arrive_after_copies) checker->on_copies_signal(executor, op, lane, target);
  }
  const auto change = [&](Change by) { apply_from(executor, block, target.address, by); };
  switch (operation) {
    case MbarrierOp::init: return store_state(block, target.address, {count, static_cast<u64>(count), 0, 0});
    case MbarrierOp::invalidate: return store_state(block, target.address, {});
    case MbarrierOp::arrive: return change({.pending = -count, .bytes = bytes});
    case MbarrierOp::arrive_and_drop: return change({.pending = -count, .expected = -count, .bytes = bytes});
    case MbarrierOp::expect_bytes: return change({.bytes = count});
    case MbarrierOp::complete_bytes: return change({.bytes = -count});
    default:
      if (count == 0) change({.pending = 1});
      target.arrivals = 1;
      after_copies.push_back(target);
  }
}

void mbarrier(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const auto operation = static_cast<MbarrierOp>(op.flags);
  const bool tests = operation >= MbarrierOp::test_state && operation <= MbarrierOp::wait_parity;
  Ticket ticket = Ticket::none;
  if (tests) {
    test(executor, op, active);
  } else {
    std::vector<Completion> after_copies;
    for (const u32 lane : Bits{active}) update(executor, op, lane, after_copies);
    if (!after_copies.empty()) ticket = executor.complete_later(std::move(after_copies));
    ++executor.warp().paths.current().pc;
  }
  if (!executor.records(op)) return;
  if (ticket == Ticket::none) return executor.record(op, SharedUse::of(AccessKind::atomic, 1, 1));
  AccessRecord& record = executor.record(op, Route::after_copies, AccessKind::atomic);
  record.passes = record.ideal_passes = 1;
  record.ticket = ticket;
}

const Binding kMbarrier{Action::mbarrier, mbarrier};

}  // namespace

Completion locate_mbarrier(Executor& executor, const Op& op, u32 lane, ptx::Space space, u64 address) {
  const Place place = locate(executor, op, lane, space, address, 8, 8, AccessKind::atomic);
  if (place.block == nullptr)
    executor.fault(FaultKind::illegal_address, op, lane, "an mbarrier must be in shared memory");
  return {place.block, static_cast<u32>(place.address)};
}

void deliver(Executor& executor, const Completion& completion) {
  const Change change{.pending = -s64{completion.arrivals}, .bytes = -s64{completion.bytes}};
  if (completion.follows_commit_of != executor.world().epoch)
    return apply_from(executor, *completion.block, completion.address, change);
  executor.log.defer([completion, change] { apply(*completion.block, completion.address, change); });
}

void resume_suspended(Block& block, bool timed_out) {
  for (const u32 index : Bits{std::exchange(block.suspended, 0)}) {
    Warp& warp = block.warps[index];
    for (Path& path : warp.paths.all()) {
      if (path.wait != Wait::mbarrier) continue;
      path.wait = Wait::none;
      path.timed_out = timed_out;
    }
    block.executor->wake(warp);
  }
}

}  // namespace warpsim
