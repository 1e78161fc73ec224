// Block and cluster barriers. Both count warps: a warp arrives when its last living lane does.
#include "sim/exec/barriers.h"

#include <fmt/core.h>

namespace warpsim {
namespace {

void give_votes(const Executor& executor, const Warp& warp, const Path& path, const Barrier& barrier) {
  const Op& op = warp.block->grid->ops[path.pc];
  if (op.results == 0) return;
  const Frame frame = executor.frame_of(warp, path);
  const auto operation = static_cast<BarrierOp>(op.flags);
  if (operation == BarrierOp::popc) {
    executor.kernels().fill(frame.out(op.result(0)), barrier.ayes, path.lanes);
  } else {
    const bool holds = operation == BarrierOp::all ? barrier.ayes == barrier.voters : barrier.ayes != 0;
    frame.set(op.result(0), holds ? kAllLanes : 0, path.lanes);
  }
}

inline void resume(Executor& executor, Warp& warp, Wait wait, u8 id, const Barrier& barrier) {
  for (Path& path : warp.paths.all()) {
    if (path.wait != wait || path.barrier != id) continue;
    if (barrier.voters != 0) give_votes(executor, warp, path, barrier);
    path.wait = Wait::none;
    ++path.pc;
  }
  if (warp.paths.all().size() > 1) warp.paths.merge_equal();
  executor.wake(warp);
}

bool is_complete(const Block& block, const Barrier& barrier) {
  return barrier.arrived != 0 && barrier.arrived >= (barrier.expected != 0 ? barrier.expected : block.live_warps);
}

void release(Executor& executor, Block& block, u8 id) {
  const Barrier complete = std::exchange(block.barriers[id], {});
  block.open_barriers &= ~(1U << id);
  if (Checker* checker = executor.checker())
    checker->on_barrier_release(block, id, complete.waiting, complete.expected == 0);
  for (const u32 index : Bits{complete.waiting}) {
    Warp& warp = block.warps[index];
    if (complete.voters != 0 || !warp.paths.is_one() || warp.paths.current().wait != Wait::barrier) {
      resume(executor, warp, Wait::barrier, id, complete);
      continue;
    }
    warp.paths.current().wait = Wait::none;
    ++warp.paths.current().pc;
    block.grid->runs_past_barriers ? static_cast<void>(executor.unblock(warp)) : executor.wake(warp);
  }
}

void pass_cluster_barrier(Warp& warp) {
  ++warp.cluster_phase;
  if (Checker* checker = warp.block->executor->checker())
    checker->on_barrier_release(*warp.block, kClusterBarrier, 1U << warp.index, false);
  resume(*warp.block->executor, warp, Wait::cluster, 0, {});
}

void release_cluster_if_complete(Cluster& cluster) {
  if (cluster.arrived == 0 || cluster.arrived < cluster.live_warps) return;
  cluster.arrived = 0;
  ++cluster.phase;
  for (Warp* warp : std::exchange(cluster.waiting, {})) pass_cluster_barrier(*warp);
}

// A block that is not in a cluster is a cluster of one.
const std::shared_ptr<Cluster>& cluster_of(Block& block) {
  if (!block.cluster) block.cluster = std::make_shared<Cluster>(Cluster{{&block}, block.live_warps});
  return block.cluster;
}

inline void warp_arrives(Executor& executor, const Op& op, u8 id) {
  Warp& warp = executor.warp();
  Block& block = executor.block();
  const std::shared_ptr<Cluster> cluster = id == kClusterBarrier ? cluster_of(block) : nullptr;
  if (Checker* checker = executor.checker()) checker->on_barrier_arrival(executor, id);
  if (cluster) {
    ++warp.cluster_arrivals;
    executor.log.defer([cluster] {
      ++cluster->arrived;
      release_cluster_if_complete(*cluster);
    });
    return resume(executor, warp, Wait::barrier, id, {});
  }
  executor.record_arrival();
  Barrier& barrier = block.barriers[id];
  ++barrier.arrived;
  block.open_barriers |= 1U << id;
  if (static_cast<BarrierOp>(op.flags) == BarrierOp::arrive) {
    resume(executor, warp, Wait::barrier, id, {});
  } else {
    barrier.waiting |= 1U << warp.index;
  }
  if (is_complete(block, barrier)) release(executor, block, id);
}

inline void arrive_if_gathered(Executor& executor) {
  const Paths& paths = executor.warp().paths;
  const Path& last = paths.current();
  if (last.wait != Wait::barrier) return;
  if (executor.has_independent_threads() && !paths.converged()) {
    LaneMask gathered = 0;
    for (const Path& path : paths.all())
      gathered |= path.wait == Wait::barrier && path.barrier == last.barrier ? path.lanes : 0;
    if (gathered != paths.alive()) return;
  }
  warp_arrives(executor, executor.grid().ops[last.pc], last.barrier);
}

void wait_at(Executor& executor, u8 id) {
  Path& path = executor.warp().paths.current();
  path.wait = Wait::barrier;
  path.barrier = id;
  arrive_if_gathered(executor);
}

void barrier(const Op& op, Frame& frame, LaneMask active) {
  Executor& executor = Executor::of(frame);
  const u32 lane = std::countr_zero(active), id = frame.in(op.input(0))[lane], threads = frame.in(op.input(1))[lane];
  Block& block = executor.block();
  if (id >= block.barriers.size() || threads % kWarpSize != 0) {
    executor.fault(
        FaultKind::illegal_instruction, op, lane,
        fmt::format("barrier {} for {} threads: a block has barriers 0 to 15, for multiples of 32", id, threads));
  }
  Barrier& state = block.barriers[id];
  block.open_barriers |= 1U << id;
  state.expected = threads / kWarpSize;
  if (op.results != 0) {
    state.voters += std::popcount(active);
    state.ayes += std::popcount(active & frame.test(op.input(2)));
  }
  wait_at(executor, static_cast<u8>(id));
}

void cluster_arrive(const Op& /*op*/, Frame& frame, LaneMask /*active*/) {
  wait_at(Executor::of(frame), kClusterBarrier);
}

void cluster_wait(const Op& /*op*/, Frame& frame, LaneMask /*active*/) {
  Executor& executor = Executor::of(frame);
  Warp& warp = executor.warp();
  warp.paths.current().wait = Wait::cluster;
  warp.paths.current().barrier = 0;
  LaneMask gathered = 0;
  for (const Path& path : warp.paths.all()) gathered |= path.wait == Wait::cluster ? path.lanes : 0;
  if (gathered != warp.paths.alive()) return;
  executor.log.defer([&warp, cluster = cluster_of(executor.block())] {
    if (cluster->phase == warp.cluster_phase) return cluster->waiting.push_back(&warp);
    pass_cluster_barrier(warp);
  });
}

const Binding kBarrier{Action::barrier, barrier};
const Binding kClusterArrive{Action::cluster_arrive, cluster_arrive};
const Binding kClusterWait{Action::cluster_wait, cluster_wait};

}  // namespace

void arrive_converged(Executor& executor, u8 id) {
  Warp& warp = executor.warp();
  Block& block = *warp.block;
  executor.record_arrival();
  wait_converged(warp, id);
  if (block.barriers[id].arrived < block.live_warps) return;
  warp.state = WarpState::ready;
  release(executor, block, id);
}

void excuse_from_barriers(Executor& executor) {
  Warp& warp = executor.warp();
  if (warp.paths.alive() != 0) return arrive_if_gathered(executor);
  Block& block = executor.block();
  --block.live_warps;
  for (const u32 id : Bits{block.open_barriers}) {
    if (is_complete(block, block.barriers[id])) release(executor, block, static_cast<u8>(id));
  }
  if (!block.cluster) return;
  executor.log.defer([cluster = block.cluster, arrivals = warp.cluster_arrivals] {
    --cluster->live_warps;
    // An arrival in the phase that is still open must not count twice.
    if (arrivals > cluster->phase) --cluster->arrived;
    release_cluster_if_complete(*cluster);
  });
}

}  // namespace warpsim
