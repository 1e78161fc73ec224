// arch: 100f
// Tiles on Blackwell's tensor cores. One thread of each warpgroup multiplies for it, into tensor memory.
#include "ring_tiles.cuh"

class TensorMemoryCores {
 public:
  __device__ static void prepare() {
    if (threadIdx.x >= kGroupThreads && threadIdx.x % kGroupThreads < kBarriers)
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier(threadIdx.x)));
    if (threadIdx.x / 32 == kFirstWarp)
      asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(address_place()),
                   "n"(kColumns));
  }
  __device__ static void finish() {
    if (threadIdx.x / 32 == kFirstWarp)
      asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(address()), "n"(kColumns));
  }

  // In rounds of 16 values a thread.
  __device__ float take(unsigned rounds) const {
    float value = 0;
#pragma unroll 1
    for (; rounds != 0; --rounds) {
      asm volatile(
          "{.reg .b32 t<15>; tcgen05.ld.sync.aligned.32x32b.x16.b32 {%0, t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, "
          "t11, t12, t13, t14}, [%1];}"
          : "=f"(value)
          : "r"(own_lanes_));
    }
    return value;
  }
  __device__ void put(unsigned rounds, float value) const {
#pragma unroll 1
    for (; rounds != 0; --rounds)
      asm volatile("tcgen05.st.sync.aligned.32x32b.x8.b32 [%1], {%0, %0, %0, %0, %0, %0, %0, %0};" ::"f"(value),
                   "r"(own_lanes_));
    asm volatile("tcgen05.wait::st.sync.aligned;");
  }

  // An instruction of 128 by 128 by 32 bytes does two rounds.
  __device__ void multiply(unsigned rounds) {
    constexpr unsigned kShape = 1U << 4 | (kColumns / 8) << 17 | (128 / 16) << 24;
    const uint64_t tile = (shared_start() + kBarrierBytes) >> 4 | 8ULL << 16 | 16ULL << 32 | 1ULL << 46;
    if (threadIdx.x % kGroupThreads == 0) {
#pragma unroll 2
      for (unsigned done = 0; done < rounds; done += 2)
        asm volatile("tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %1, %2, 1;" ::"r"(own_lanes_), "l"(tile),
                     "n"(kShape));
      asm volatile(
          "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(barrier(calls_)));
    }
    __syncwarp();
    ++calls_;
  }

  template <int kPending>
  __device__ void wait() const {
    if (calls_ > kPending) await(barrier(calls_ - kPending - 1), (calls_ - kPending - 1) / kBarriers % 2);
  }

 private:
  static constexpr unsigned kColumns = 128;
  static constexpr unsigned kFirstWarp = kGroupThreads / 32;
  static constexpr unsigned kBarriers = 32;  // for each group: more than its multiplier can be ahead of the rest

  // The stages' mbarriers take the place of the first group's.
  __device__ static unsigned barrier(unsigned call) {
    return shared_start() + 8 * (threadIdx.x / kGroupThreads * kBarriers + call % kBarriers);
  }
  __device__ static unsigned address_place() { return shared_start() + 8 * kBarriers - 4; }
  __device__ static unsigned address() {
    unsigned value = 0;
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(value) : "r"(address_place()));
    return value;
  }

  const unsigned own_lanes_ = address() + (threadIdx.x % kGroupThreads / 32 * 32 << 16);
  unsigned calls_ = 0;
};

extern "C" __global__ void __maxnreg__(80) tensor_memory_tiles(const __grid_constant__ Tiles p) {
  run_tiles<TensorMemoryCores>(p);
}
