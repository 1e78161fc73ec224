// Barriers, fences, mbarriers and asynchronous groups: the order that each gives, and the mistakes made with them.
#include <fmt/core.h>

#include "isa/lower/operands.h"
#include "sim/sanitizer/sanitizer.h"

namespace warpsim {
namespace {

using ptx::Modifier;
using ptx::Opcode;

// From now on the copy counts as an access that `block` has made at `time`.
void land(const CopyInFlight& copy, const BlockOrder& block, u32 time, bool is_by_mbarrier) {
  Shadow& shadow = *CheckedBlock::of(*copy.block).shadow;
  for_each_sector(copy.address, copy.bytes, [&](u64 sector, u32 mask, u64) {
    for (Visit& visit : shadow.at(sector)) {
      if ((visit.bytes & mask) == 0 || !visit.is(Visit::kInFlight)) continue;
      visit.traits &= ~(Visit::kInFlight | Visit::kUnchanged);
      visit.block = block.block();
      visit.time = time;
      if (is_by_mbarrier) visit.thread = BlockOrder::kCopyThread;
    }
  });
}

void commit_group(CheckedWarp& warp, AsyncGroup kind, LaneMask lanes) {
  for (const u32 lane : Bits{kind != AsyncGroup::warpgroup ? lanes : 0})
    ++warp.groups_committed[static_cast<size_t>(kind)][lane];
}

void wait_for_groups(CheckedBlock& block, CheckedWarp& warp, const GroupWait& wait, LaneMask lanes) {
  if (wait.commits_first) commit_group(warp, wait.group, lanes);
  std::erase_if(warp.copies, [&](const CopyInFlight& copy) {
    const bool has_landed =
        copy.kind == wait.group && (lanes >> copy.lane & 1U) != 0 &&
        copy.group + wait.most_pending < warp.groups_committed[static_cast<size_t>(copy.kind)][copy.lane];
    if (has_landed) land(copy, block.order, block.order.time(), false);
    return has_landed;
  });
}

// Whether every thread that goes on from `from` comes to `pc`, with no barrier between.
bool always_follows(const Program& program, u32 from, u32 pc) {
  u32 at = from + 1;
  while (at < pc && at > from) {
    const Op& op = program.ops[at];
    if (op.action == Action::barrier || (!is_guarded(op) && (op.action == Action::exit || op.action == Action::ret)))
      return false;
    const u32 next = op.action != Action::branch ? at + 1 : is_guarded(op) ? op.reconverge : op.target;
    if (next <= at) return false;
    at = next;
  }
  return at == pc;
}

// Threads may leave before a barrier. But one that has run what comes after it has gone round it.
void check_for_skipped_barrier(const Block& block, const Warp& waiting) {
  CheckedBlock& own = CheckedBlock::of(block);
  const Program& program = block.grid->program;
  const Op& barrier = block.grid->ops[own.barrier_pc];
  for (const Warp& warp : block.warps) {
    for (const auto& [pc, lanes] : own.warps[warp.index].stores_since_barrier) {
      const LaneMask gone = lanes & ~warp.paths.alive();
      const ptx::SourcePosition* position = program.origins[program.ops[pc].origin].position;
      // nvcc gives line 0 to a store that it has merged from two paths, one of which may be an early return.
      if (gone == 0 || own.last_passed_pc == own.barrier_pc || (position != nullptr && position->line == 0) ||
          !always_follows(program, own.barrier_pc, pc))
        continue;
      own.launch->findings.add(
          {BugKind::divergent_barrier, line_of(block, barrier)},
          {waiting, barrier, static_cast<u32>(std::countr_zero(waiting.paths.alive()))},
          fmt::format("divergent barrier: {} skipped it, and went on to {}",
                      describe_thread(*block.grid, warp.index * kWarpSize + std::countr_zero(gone)),
                      describe_origin(program, program.ops[pc].origin)),
          "move __syncthreads() out of the branch, so that every thread of the block reaches it");
    }
    own.warps[warp.index].stores_since_barrier.clear();
  }
  own.last_passed_pc = own.barrier_pc;
}

void check_for_split_warp(const Executor& executor, const Op& barrier) {
  const Program& program = executor.grid().program;
  const ptx::Mnemonic& name = program.mnemonic_of(barrier);
  if (!name.is(Opcode::bar) && !name.has(Modifier::aligned)) return;
  const Warp& warp = executor.warp();
  for (const Path& path : warp.paths.all()) {
    if (path.wait != Wait::barrier || program.ops[path.pc].origin == barrier.origin) continue;
    CheckedBlock::of(*warp.block)
        .launch->findings.add(
            {BugKind::divergent_barrier, line_of(*warp.block, barrier)},
            {warp, barrier, static_cast<u32>(std::countr_zero(warp.paths.current().lanes))},
            fmt::format("divergent barrier: {} of the same warp waits at another, at {}",
                        describe_thread(executor.grid(), warp.index * kWarpSize + std::countr_zero(path.lanes)),
                        describe_origin(program, program.ops[path.pc].origin)),
            "put one __syncthreads() after the branch, in place of one on each side");
  }
}

}  // namespace

void Sanitizer::on_collective(Executor& executor, const Op& op, const Frame& frame, LaneMask own, LaneMask all) {
  CheckedBlock& block = CheckedBlock::of(executor.block());
  const ptx::Mnemonic& name = executor.grid().program.mnemonic_of(op);
  if (executor.grid().plans[pc_of(executor, op)].aligned || own == 0) return;
  const Row& masks = frame.in(op.input(op.inputs - 1));
  for (const u32 lane : Bits{name.has(Modifier::sync) ? own : 0}) {
    const Findings::Key key{BugKind::lane_outside_mask, line_of(executor.block(), op)};
    if ((masks[lane] >> lane & 1U) != 0 || !block.launch->findings.wants(key)) continue;
    block.launch->findings.add(
        key, {executor.warp(), op, lane},
        fmt::format("lane {} runs {} but is not in its mask, {:#010x}", lane, name.text, masks[lane]),
        "name every lane that runs it in the mask, or keep the others out with a branch");
  }
  // A vote or a shuffle does not order the lanes' own accesses. But one lane may acquire for its warp, and tell the
  // rest so, as in cooperative groups.
  if (!name.is(Opcode::bar)) return block.order.pool_knowledge(lanes_of(executor.warp(), all));
  for (LaneMask rest = own; rest != 0;) {
    const u32 lane = std::countr_zero(rest);
    const LaneMask members = (masks[lane] & all) | 1U << lane;
    block.order.meet(lanes_of(executor.warp(), members));
    rest &= ~members;
  }
}

void Sanitizer::on_ordering(Executor& executor, const Op& op, LaneMask lanes) {
  CheckedBlock& block = CheckedBlock::of(executor.block());
  CheckedWarp& warp = block.warps[executor.warp().index];
  const Program& program = executor.grid().program;
  const ptx::Mnemonic& name = program.mnemonic_of(op);
  if (name.is_any({Opcode::fence, Opcode::membar})) {
    if (!name.has(Modifier::proxy))
      block.order.fence(lanes_of(executor.warp(), lanes), block.launch->traits->ops[pc_of(executor, op)].reach);
    return;
  }
  for (u32 i = op.machine; i < (&op + 1)->machine; ++i) {
    const OpDetail& detail = program.machine[i].detail;
    if (const auto* commit = std::get_if<GroupCommit>(&detail)) commit_group(warp, commit->group, lanes);
    if (const auto* wait = std::get_if<GroupWait>(&detail)) wait_for_groups(block, warp, *wait, lanes);
  }
}

void Sanitizer::on_barrier_arrival(Executor& executor, u8 id) {
  const Block& block = executor.block();
  CheckedBlock& own = CheckedBlock::of(block);
  const Warp& warp = executor.warp();
  const Lanes lanes{warp.index, kAllLanes, true};
  if (id == kClusterBarrier) return arrived_in_cluster_[block.cluster.get()].join(own.order.release(lanes));
  own.barrier_pc = warp.paths.current().pc;
  const Op& op = executor.grid().ops[own.barrier_pc];
  if (!warp.paths.is_one()) check_for_split_warp(executor, op);
  if (block.barriers[id].expected != 0) own.arrived_at_barrier[id].join(own.order.release(lanes));
}

void Sanitizer::on_barrier_release(Block& block, u8 id, u32 warps, bool is_for_all) {
  CheckedBlock& own = CheckedBlock::of(block);
  if (is_for_all) {
    if (warps != 0) check_for_skipped_barrier(block, block.warps[std::countr_zero(warps)]);
    return own.order.meet_all();
  }
  const VectorClock arrived =
      id == kClusterBarrier ? arrived_in_cluster_[block.cluster.get()] : std::exchange(own.arrived_at_barrier[id], {});
  for (const u32 warp : Bits{warps}) {
    own.order.meet({warp, kAllLanes, true});
    own.order.acquire({warp, kAllLanes, true}, arrived);
  }
}

void Sanitizer::on_mbarrier_arrival(Executor& executor, LaneMask lanes, const Completion& mbarrier) {
  CheckedBlock::of(*mbarrier.block)
      .mbarriers[mbarrier.address]
      .arrived.join(CheckedBlock::of(executor.block()).order.release(lanes_of(executor.warp(), lanes)));
}

void Sanitizer::on_copies_signal(Executor& executor, const Op& op, u32 lane, const Completion& mbarrier) {
  const bool is_bulk = op.action != Action::mbarrier;
  std::vector<CopyInFlight>& awaited = CheckedBlock::of(*mbarrier.block).mbarriers[mbarrier.address].awaited;
  std::erase_if(is_bulk ? bulk_writes_ : CheckedBlock::of(executor.block()).warps[executor.warp().index].copies,
                [&](const CopyInFlight& copy) {
                  const bool is_its = is_bulk || (copy.lane == lane && copy.kind == AsyncGroup::copy);
                  if (is_its) awaited.push_back(copy);
                  return is_its;
                });
  if (is_bulk) on_mbarrier_arrival(executor, 1U << lane, mbarrier);
}

void Sanitizer::on_phase_end(Block& block, u32 mbarrier) {
  CheckedMbarrier& own = CheckedBlock::of(block).mbarriers[mbarrier];
  own.completed = own.arrived;
  own.tensor_work_done = own.tensor_work;
  own.landed.insert(own.landed.end(), own.awaited.begin(), own.awaited.end());
  own.awaited.clear();
}

void Sanitizer::on_phase_seen(Executor& executor, LaneMask lanes, u32 mbarrier) {
  CheckedBlock& block = CheckedBlock::of(executor.block());
  CheckedMbarrier& own = block.mbarriers[mbarrier];
  block.tensor_work_seen = std::max(block.tensor_work_seen, own.tensor_work_done);
  if (!own.landed.empty()) {
    const u32 time = block.order.land(own.completed);
    own.arrived.join(own.completed);
    for (const CopyInFlight& copy : std::exchange(own.landed, {})) land(copy, block.order, time, true);
  }
  block.order.acquire(lanes_of(executor.warp(), lanes), own.completed);
}

}  // namespace warpsim
