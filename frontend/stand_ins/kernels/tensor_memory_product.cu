// arch: 100f
// Products on Blackwell's tensor cores. One thread feeds a ring of stages by TMA, and one multiplies from it into
// either half of tensor memory, while four warps store the other half. The blocks of a pair each hold half of the right
// tile, and the first multiplies for both.
#include "frontend/stand_ins/kernels/product_ring.cuh"

namespace warpsim::product {
namespace {

constexpr uint32_t kStoringThreads = 128;
constexpr uint32_t kHalfColumns = 256;
constexpr uint32_t kStoreBarrier = 1;

// Past the stages lie the mbarriers of the two halves, the address of tensor memory, and the buffers of results.
struct Halves {
  uint32_t base;

  __device__ uint32_t full(uint32_t tile) const { return base + tile % 2 * 16; }
  __device__ uint32_t empty(uint32_t tile) const { return full(tile) + 8; }
  __device__ uint32_t address() const { return base + 32; }
  __device__ uint32_t buffer(uint32_t piece) const { return base + 128 + piece % 2 * kTensorMemoryPieceBytes; }
};

template <int kBlocks>
class Team {
 public:
  __device__ explicit Team(const Warpgroup& p) : p_(p), ring_(p), halves_{ring_.end()} {}

  __device__ void run() {
    const uint32_t warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
    if (threadIdx.x < 2 * p_.stages) init(shared_base() + 8 * threadIdx.x, 1);
    if (threadIdx.x < 4) init(halves_.base + 8 * threadIdx.x, threadIdx.x % 2 == 0 ? 1 : kBlocks);
    if (warp == 4) {
      asm volatile("tcgen05.alloc.cta_group::%1.sync.aligned.shared::cta.b32 [%0], 512;" ::"r"(halves_.address()),
                   "n"(kBlocks));
    }
    kBlocks == 1 ? __syncthreads() : sync_cluster();
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(memory_) : "r"(halves_.address()));
    if (warp < 4) store();
    if (threadIdx.x == kStoringThreads && rank_ == 0) multiply();
    if (threadIdx.x == kStoringThreads + 32) feed();
    __syncwarp();
    kBlocks == 1 ? __syncthreads() : sync_cluster();
    if (warp == 4) asm volatile("tcgen05.dealloc.cta_group::%1.sync.aligned.b32 %0, 512;" ::"r"(memory_), "n"(kBlocks));
  }

 private:
  __device__ static void init(uint32_t barrier, uint32_t arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
  }
  __device__ static uint32_t in_first_block(uint32_t address) { return kBlocks == 1 ? address : address & ~(1U << 24); }
  __device__ static void commit(uint32_t barrier) {
    asm volatile(
        "tcgen05.commit.cta_group::%2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;" ::"r"(
            barrier),
        "h"(uint16_t{(1 << kBlocks) - 1}), "n"(kBlocks));
  }

  // `across` counts a block's own extents of the operand.
  __device__ void fetch(const SharedOperand& operand, const void* map, uint32_t to, uint32_t across, uint32_t step,
                        uint32_t matrix) const {
    const bool along_k = operand.lines_run_along_k;
    asm volatile(
        "cp.async.bulk.tensor.3d.cta_group::%6.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, "
        "%4}], [%5];" ::"r"(to),
        "l"(map), "r"((along_k ? step : across) * operand.line_words),
        "r"(along_k ? across * operand.extent : step * p_.step_elements), "r"(matrix),
        "r"(in_first_block(ring_.full())), "n"(kBlocks));
  }

  __device__ void feed() {
    for (uint32_t index = first_tile_; index < p_.tiles; index += tile_stride_) {
      const Tile tile(p_.order, index);
      const uint32_t first_step = tile.slice * p_.steps_between_slices;
#pragma unroll 1
      for (uint32_t step = first_step; step < first_step + p_.steps; ++step, ring_.advance()) {
        ring_.await_empty();
        if (rank_ == 0) {
          asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring_.full()),
                       "r"(kBlocks * (p_.left.extent + p_.right.extent) * kWarpgroupStepBytes));
        }
        fetch(p_.left, p_.left_map, ring_.tile(), tile.row * kBlocks + rank_, step, tile.matrix);
        fetch(p_.right, p_.right_map, ring_.tile() + p_.left.extent * kWarpgroupStepBytes,
              tile.column * kBlocks + rank_, step, tile.matrix);
      }
    }
  }

  // Every type takes as long for as many bytes, so all are multiplied as f16.
  __device__ void multiply() {
    constexpr uint32_t kSumsInF32 = 1U << 4;
    const uint32_t shape = kSumsInF32 | (kBlocks * p_.right.extent / 8) << 17 | (kBlocks * p_.left.extent / 16) << 24;
    for (uint32_t index = first_tile_, done = 0; index < p_.tiles; index += tile_stride_, ++done) {
      await(halves_.empty(done), done / 2 % 2 ^ 1);
#pragma unroll 1
      for (uint32_t step = 0; step < p_.steps; ++step, ring_.advance()) {
        const uint32_t left = ring_.tile() / 16 % 0x4000, right = left + p_.left.extent * kWarpgroupStepBytes / 16;
        ring_.await_full();
#pragma unroll
        for (uint32_t part = 0; part < 4; ++part) {
          asm volatile(
              "{.reg .pred keeps; setp.ne.u32 keeps, %4, 0; tcgen05.mma.cta_group::%5.kind::f16 [%0], %1, %2, %3, "
              "keeps;}" ::"r"(memory_ + done % 2 * kHalfColumns),
              "l"(descriptor(left + 2 * part) | 1ULL << 46), "l"(descriptor(right + 2 * part) | 1ULL << 46), "r"(shape),
              "r"(step + part), "n"(kBlocks));
        }
        commit(ring_.empty());
      }
      commit(halves_.full(done));
    }
  }

  __device__ void store() {
    const uint32_t columns = kBlocks * p_.right.extent;
    uint32_t piece = 0;
    for (uint32_t index = first_tile_, done = 0; index < p_.tiles; index += tile_stride_, ++done) {
      const Tile tile(p_.order, index);
      Packet<4> bias;
      bias.load_if(p_.epilogue.adds_bias, p_.bias + 4 * threadIdx.x);
      await(halves_.full(done), done / 2 % 2);
#pragma unroll 1
      for (uint32_t column = 0; column < columns; column += kTensorMemoryPieceColumns, ++piece) {
        if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group.read 1;");
        sync_at(kStoreBarrier, kStoringThreads);
        put(memory_ + (threadIdx.x / 32 * 32 << 16) + done % 2 * kHalfColumns + column, __uint_as_float(bias.w[0]),
            halves_.buffer(piece));
        asm volatile("fence.proxy.async.shared::cta;");
        sync_at(kStoreBarrier, kStoringThreads);
        if (threadIdx.x == 0)
          send(p_, halves_.buffer(piece), (tile.row * kBlocks + rank_) * p_.left.extent, tile.column * columns + column,
               tile.result);
      }
      if (threadIdx.x == 0)
        asm volatile(
            "mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_first_block(halves_.empty(done))));
    }
    if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group.read 0;");
  }

  __device__ void put(uint32_t address, float bias, uint32_t buffer) const {
    float sums[kTensorMemoryPieceColumns];
#pragma unroll
    for (uint32_t i = 0; i < kTensorMemoryPieceColumns; i += 8) {
      asm volatile("tcgen05.ld.sync.aligned.32x32b.x8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
                   : "=f"(sums[i]), "=f"(sums[i + 1]), "=f"(sums[i + 2]), "=f"(sums[i + 3]), "=f"(sums[i + 4]),
                     "=f"(sums[i + 5]), "=f"(sums[i + 6]), "=f"(sums[i + 7])
                   : "r"(address + i));
    }
    asm volatile("tcgen05.wait::ld.sync.aligned;");
#pragma unroll
    for (float& sum : sums) sum = fmaf(sum, __uint_as_float(p_.steps), bias);
    if (p_.epilogue.has_gelu) {
#pragma unroll
      for (float& sum : sums) sum = gelu(sum);
    }
#pragma unroll
    for (uint32_t i = 0; i < kTensorMemoryPieceColumns; i += 8) {
      Packet<16> pairs;
#pragma unroll
      for (uint32_t j = 0; j < 4; ++j)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs.w[j]) : "f"(sums[i + 2 * j + 1]), "f"(sums[i + 2 * j]));
      pairs.store_shared(buffer + 16 * threadIdx.x + 256 * i);
      if (p_.d_is_wide) pairs.store_shared(buffer + 16 * threadIdx.x + 256 * (i + kTensorMemoryPieceColumns));
    }
  }

  const Warpgroup& p_;
  Ring ring_;
  const Halves halves_;
  const uint32_t rank_ = blockIdx.x % kBlocks;
  const uint32_t first_tile_ = blockIdx.x / kBlocks;
  const uint32_t tile_stride_ = gridDim.x / kBlocks;
  uint32_t memory_ = 0;
};

}  // namespace

extern "C" __global__ void __launch_bounds__(kTensorMemoryThreads, 1)
    gemm_tcgen05_1(const __grid_constant__ Warpgroup p) {
  Team<1>(p).run();
}
extern "C" __global__ void __launch_bounds__(kTensorMemoryThreads, 1)
    gemm_tcgen05_2(const __grid_constant__ Warpgroup p) {
  Team<2>(p).run();
}

}  // namespace warpsim::product
