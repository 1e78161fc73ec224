// What the products that TMA feeds have in common: the ring of stages, and the stores of results.
#pragma once

#include "frontend/stand_ins/kernels/product_common.cuh"

namespace warpsim::product {

constexpr uint32_t kBarrierBytes = 2 * 8 * kMostStages;  // at the start of shared memory

__device__ inline void await(uint32_t barrier, uint32_t phase) {
  asm volatile(
      "{.reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again;}" ::"r"(
          barrier),
      "r"(phase));
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;"); }

// For swizzled rows of 128 bytes. `start` counts in 16 bytes.
__device__ inline uint64_t descriptor(uint32_t start) {
  uint64_t whole = 0;
  asm("mov.b64 %0, {%1, %2};" : "=l"(whole) : "r"(start), "n"(64 | 1 << 30));
  return whole;
}

__device__ inline void sync_at(uint32_t barrier, uint32_t threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads));
}

// A place in the ring. A stage has one mbarrier that says that it is full, and one that says that it is empty.
class Ring {
 public:
  __device__ explicit Ring(const Warpgroup& p)
      : stages_(p.stages), stage_bytes_((p.left.extent + p.right.extent) * kWarpgroupStepBytes) {}

  __device__ uint32_t tile() const { return shared_base() + kBarrierBytes + stage_ * stage_bytes_; }
  __device__ uint32_t end() const { return shared_base() + kBarrierBytes + stages_ * stage_bytes_; }
  __device__ uint32_t full() const { return shared_base() + 16 * stage_; }
  __device__ uint32_t empty() const { return full() + 8; }
  __device__ void await_full() const { await(full(), phase_); }
  __device__ void await_empty() const { await(empty(), phase_ ^ 1); }

  __device__ void advance() {
    const bool wraps = ++stage_ == stages_;
    stage_ = wraps ? 0 : stage_;
    phase_ ^= wraps ? 1 : 0;
  }
  __device__ void skip(uint32_t steps) {
    // A division would leave the uniform registers, which wgmma takes its operands from.
#pragma unroll 1
    for (stage_ += steps; stage_ >= stages_; stage_ -= stages_) phase_ ^= 1;
  }

 private:
  uint32_t stages_;
  uint32_t stage_bytes_;
  uint32_t stage_ = 0;
  uint32_t phase_ = 0;
};

// To add to C in L2 moves the same bytes as to fetch it. So does storing the piece again, for an auxiliary matrix.
__device__ inline void send(const Warpgroup& p, uint32_t buffer, uint32_t row, uint32_t column, uint32_t result) {
  const uint32_t along = p.d_is_transposed ? column : row, line = p.d_is_transposed ? row : column;
  if (p.epilogue.reads_c) {
    asm volatile(
        "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(p.d_map),
        "r"(along), "r"(line), "r"(result), "r"(buffer));
  }
#pragma unroll 1
  for (uint32_t copy = p.epilogue.reads_c; copy <= p.epilogue.has_auxiliary; ++copy) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(p.d_map),
                 "r"(along), "r"(line), "r"(result), "r"(buffer));
  }
  asm volatile("cp.async.bulk.commit_group;");
}

}  // namespace warpsim::product
