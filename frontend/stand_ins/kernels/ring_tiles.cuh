// Tiles that one thread of the first warpgroup feeds into a ring of stages by bulk copies, while the other warpgroups
// multiply.
#pragma once

#include "tiles.cuh"

constexpr unsigned kGroupThreads = 128;
constexpr unsigned kBarrierBytes = 1024;  // at the start of shared memory

// A stage has an mbarrier that says that it is full, and one that says that it is empty.
struct Ring {
  unsigned stages;
  unsigned stage = 0;
  unsigned phase = 0;

  __device__ unsigned full() const { return shared_start() + 16 * stage; }
  __device__ unsigned empty() const { return full() + 8; }
  __device__ void advance() {
    const bool wraps = ++stage == stages;
    stage = wraps ? 0 : stage;
    phase ^= wraps;
  }
};

__device__ inline void await(unsigned barrier, unsigned phase) {
  asm volatile(
      "{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again;}" ::"r"(
          barrier),
      "r"(phase));
}

__device__ inline void fetch(Cursor& from, unsigned barrier) {
  if (from.bytes == 0) return;
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_start() + kBarrierBytes),
               "l"(from.next()), "r"(from.bytes), "r"(barrier));
}

__device__ inline void feed(Cursor held, Cursor left, Cursor right, Ring ring, unsigned steps) {
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step, ring.advance()) {
    await(ring.empty(), ring.phase ^ 1);
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring.full()),
                 "r"(left.bytes + right.bytes + (step == 0 ? held.bytes : 0)));
    if (step == 0) fetch(held, ring.full());
    fetch(left, ring.full());
    fetch(right, ring.full());
  }
}

// `Cores` multiplies for a warpgroup, in rounds of 64 by 64 by 64 bytes, and waits until only so many calls are
// pending.
template <class Cores>
__device__ void run_tiles(const Tiles& p) {
  const unsigned threads = blockDim.x - kGroupThreads, thread = threadIdx.x - kGroupThreads;
  if (threadIdx.x < 2 * p.stages) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_start() + 8 * threadIdx.x),
                 "r"(threadIdx.x % 2 == 0 ? 1 : threads / 32));
  }
  const auto offsets = p.layout.offsets(blockIdx.x);
  const unsigned steps = steps_of(p, offsets.of[kRoles]);
  unsigned word = compute(p.before, 0);
  Cores::prepare();
  __syncthreads();
  Ring ring{p.stages};
  if (threadIdx.x == 0) feed({p, kHeld, offsets}, {p, kLeft, offsets}, {p, kRight, offsets}, ring, steps);
  if (threadIdx.x < kGroupThreads) return;

  const auto release = [&](unsigned barrier) {
    if (thread % 32 == 0) asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier));
  };
  Cursor direct(p, kDirect, offsets), added(p, kAdded, offsets);
  Cores cores;
  unsigned in_use = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step, in_use = ring.empty(), ring.advance()) {
    await(ring.full(), ring.phase);
    if (p.scores == 0) word = compute(p.each_step, word);
    cores.multiply(p.products[0]);
    cores.template wait<1>();
    if (step != 0) release(in_use);
    if (p.scores == 0) continue;
    word ^= load_pairs(direct, thread, threads);
    cores.template wait<0>();
    word = compute(p.each_step, word);
    cores.put(p.scores, softmax(p.scores, cores.take(p.scores) + __uint_as_float(word)));
    cores.multiply(p.products[1]);
    if (added.bytes == 0) continue;
    cores.template wait<0>();
    if (thread == 0) {
      asm volatile(
          "cp.async.bulk.wait_group.read 0;\n"
          "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2; cp.async.bulk.commit_group;" ::
              "l"(added.next()),
          "r"(shared_start() + kBarrierBytes), "r"(added.bytes));
    }
  }
  cores.template wait<0>();
  asm volatile("cp.async.bulk.wait_group.read 0;");
  store_result(p, {p, kResult, offsets}, word ^ __float_as_uint(cores.take(p.tile[kResult].bytes / (32 * threads))),
               thread, threads, shared_start() + kBarrierBytes,
               [threads] { asm volatile("bar.sync 1, %0;" ::"r"(threads)); });
  Cores::finish();
}
