// arch: 90a
// Products on Hopper's warpgroup tensor cores. Two threads feed a ring of stages by TMA, and two warpgroups multiply
// from it. Blocks stay for the whole product, so one tile's loads overlap the stores of the tile before.
#include <utility>

#include "frontend/stand_ins/kernels/product_ring.cuh"
#include "frontend/stand_ins/kernels/product_tiles.h"

namespace warpsim::product {
namespace {

constexpr uint32_t kGroupThreads = 128;
constexpr uint32_t kTurnBarrier = 1;  // named barriers, one for each group
constexpr uint32_t kStoreBarrier = 3;

// The sums are PTX registers sum0, sum1 and so on, as an asm statement cannot take a list whose length varies.
struct SumList {
  char letters[1024] = {};
  int length = 0;

  constexpr SumList(int first, int count) {
    for (int sum = first; sum < first + count; ++sum) {
      if (sum != first) letters[length++] = ',';
      for (const char letter : {'s', 'u', 'm'}) letters[length++] = letter;
      for (int place = sum >= 100 ? 100 : sum >= 10 ? 10 : 1; place != 0; place /= 10)
        letters[length++] = '0' + sum / place % 10;
    }
  }
};

// The same as an array of just its length, which is how asm takes text.
template <int kFirst, int kCount, class = std::make_index_sequence<SumList(kFirst, kCount).length>>
struct SumText;
template <int kFirst, int kCount, size_t... kIndex>
struct SumText<kFirst, kCount, std::index_sequence<kIndex...>> {
  static constexpr SumList kList{kFirst, kCount};
  static constexpr char kLetters[] = {kList.letters[kIndex]..., 0};
};

template <int kCount, class Body>
__device__ void unrolled(Body body) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    (body.template operator()<kIndex>(), ...);
  }(std::make_integer_sequence<int, kCount>());
}

template <WarpgroupMath kMath, int kFirstSum, int kColumns>
__device__ void wgmma(uint64_t left, uint64_t right, uint32_t keeps_sums) {
  using Sums = SumText<kFirstSum, kColumns / 2>;
#define WARPSIM_WGMMA(types, tail)                                                                  \
  asm volatile(                                                                                     \
      "{.reg .pred keeps; setp.ne.u32 keeps, %4, 0;\n"                                              \
      "wgmma.mma_async.sync.aligned.m64n%0" types " {%1}, %2, %3, keeps" tail ";}" ::"n"(kColumns), \
      "C"(Sums::kLetters), "l"(left), "l"(right), "r"(keeps_sums))
  if constexpr (kMath == WarpgroupMath::f16) WARPSIM_WGMMA("k16.f32.f16.f16", ", 1, 1, 0, 0");
  if constexpr (kMath == WarpgroupMath::bf16) WARPSIM_WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0, 0");
  if constexpr (kMath == WarpgroupMath::tf32) WARPSIM_WGMMA("k8.f32.tf32.tf32", ", 1, 1");
  if constexpr (kMath == WarpgroupMath::f8) WARPSIM_WGMMA("k32.f32.e4m3.e4m3", ", 1, 1");
  if constexpr (kMath == WarpgroupMath::i8) WARPSIM_WGMMA("k32.s32.s8.s8", "");
#undef WARPSIM_WGMMA
}

// A block's place in its cluster, whose ranks run down the columns.
struct Place {
  uint32_t blocks;
  uint32_t row;
  uint32_t column;
  uint32_t row_ranks;  // a bit for each block that has the same left tile
  uint32_t column_ranks;
  uint32_t first_tile;
  uint32_t tile_stride;

  __device__ explicit Place(const Warpgroup& p) : blocks(p.cluster_rows * p.cluster_columns) {
    const uint32_t rank = blockIdx.x & (blocks - 1), log2_blocks = blocks >> 1;  // of 1, 2 or 4
    row = rank & (p.cluster_rows - 1);
    column = rank >> (p.cluster_rows >> 1);
    column_ranks = ((1 << p.cluster_rows) - 1) << (rank - row);
    row_ranks = (p.cluster_rows == 1 ? (1 << blocks) - 1 : 5 & ((1 << blocks) - 1)) << row;
    row_ranks = p.cluster_columns == 1 ? 1 << rank : row_ranks;
    first_tile = blockIdx.x >> log2_blocks;
    tile_stride = gridDim.x >> log2_blocks;
  }
};

// One thread fetches this block's share of each left tile, and another that of each right one.
template <bool kIsLeft>
__device__ void feed(const Warpgroup& p, const Place& place) {
  const SharedOperand& operand = kIsLeft ? p.left : p.right;
  const bool along_k = operand.lines_run_along_k;
  const uint32_t sharer = kIsLeft ? place.column : place.row;
  const uint16_t ranks = kIsLeft ? place.row_ranks : place.column_ranks;
  const uint32_t offset =
      (kIsLeft ? 0 : p.left.extent * kWarpgroupStepBytes) + sharer * operand.boxes * operand.box_bytes;
  const uint32_t word_step = along_k ? operand.line_words : 0, line_step = along_k ? 0 : p.step_elements;
  Ring ring(p);
  for (uint32_t index = place.first_tile; index < p.tiles; index += place.tile_stride) {
    const Tile tile(p.order, index);
    const uint32_t first_step = tile.slice * p.steps_between_slices;
    const uint32_t across =
        kIsLeft ? tile.row * p.cluster_rows + place.row : tile.column * p.cluster_columns + place.column;
    uint32_t word = (along_k ? first_step : across) * operand.line_words;
    uint32_t line =
        sharer * operand.boxes * operand.box_lines + (along_k ? across * operand.extent : first_step * line_step);
    const auto fetch = [&](uint32_t box) {
      asm volatile(
          "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(ring.tile() + offset + box * operand.box_bytes),
          "l"(kIsLeft ? p.left_map : p.right_map), "r"(word), "r"(line + box * operand.box_lines), "r"(tile.matrix),
          "r"(ring.full()), "h"(ranks));
    };
#pragma unroll 1
    for (uint32_t step = 0; step < p.steps; ++step, ring.advance(), word += word_step, line += line_step) {
      ring.await_empty();
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring.full()),
                   "r"(operand.extent * kWarpgroupStepBytes));
      fetch(0);
      if (operand.boxes == 2) fetch(1);
    }
  }
}

// A warpgroup that multiplies kStrips strips of 64 rows by kColumns columns.
template <int kStrips, int kColumns>
class Multiplier {
 public:
  __device__ Multiplier(const Warpgroup& p, const Place& place, uint32_t group)
      : p_(p), place_(place), group_(group), ring_(p) {
    // A thread for each block that has written to this one's stages tells it when they are empty.
    tells_ = lane_ < place.blocks && ((place.row_ranks | place.column_ranks) >> lane_ & 1) != 0;
    asm volatile("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(told_) : "r"(shared_base()), "r"(tells_ ? lane_ : 0));
    told_ -= shared_base();
  }

  __device__ void run() {
    const bool takes_turns = p_.group_row_offset + p_.group_column_offset == 0;
    const uint32_t first = place_.first_tile + (takes_turns ? group_ * place_.tile_stride : 0);
    const uint32_t stride = (takes_turns ? 2 : 1) * place_.tile_stride;
    for (uint32_t index = first; index < p_.tiles; index += stride) {
      if (takes_turns && index != place_.first_tile) {
        ring_.skip(p_.steps);
        sync_at(kTurnBarrier + group_, 2 * kGroupThreads);
      }
      const Tile tile(p_.order, index);
      Packet<4> bias;
      bias.load_if(p_.epilogue.adds_bias, p_.bias + 4 * lane_);
      multiply_in_its_type();
      if (takes_turns && index + place_.tile_stride < p_.tiles)
        asm volatile("bar.arrive %0, %1;" ::"r"(kTurnBarrier + (group_ ^ 1)), "r"(2 * kGroupThreads));
      asm volatile("wgmma.wait_group.sync.aligned 0;");
      release(true);
      store(tile, __uint_as_float(bias.w[0]));
    }
    if (lane_ == 0) asm volatile("cp.async.bulk.wait_group.read 0;");
  }

 private:
  static constexpr int kStripSums = kColumns / 2;
  static constexpr int kPieceColumns = piece_columns(kColumns);
  static constexpr int kPieces = (kColumns + kPieceColumns - 1) / kPieceColumns;

  __device__ void multiply_in_its_type() {
    using enum WarpgroupMath;
    if (p_.math == bf16) return multiply<bf16>();
    if (p_.math == f16) return multiply<f16>();
    if (p_.math == tf32) return multiply<tf32>();
    return p_.math == f8 ? multiply<f8>() : multiply<i8>();
  }

  // One step's products stay in flight while the next are issued.
  template <WarpgroupMath kMath>
  __device__ void multiply() {
    const uint32_t left_offset = group_ * p_.group_row_offset * kWarpgroupStepBytes;
    const uint32_t right_offset = (p_.left.extent + group_ * p_.group_column_offset) * kWarpgroupStepBytes;
#pragma unroll 1
    for (uint32_t step = 0; step < p_.steps; ++step, ring_.advance()) {
      const uint32_t left = (ring_.tile() + left_offset) / 16, right = (ring_.tile() + right_offset) / 16;
      ring_.await_full();
      asm volatile("wgmma.fence.sync.aligned;");
      unrolled<4 * kStrips>([&]<int kIndex> {
        constexpr int kPart = kIndex / kStrips, kStrip = kIndex % kStrips;
        wgmma<kMath, kStrip * kStripSums, kColumns>(descriptor(left + 2 * kPart + 512 * kStrip),
                                                    descriptor(right + 2 * kPart), kPart == 0 ? step : 1);
      });
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;");
      release(step != 0);
      in_use_ = ring_.empty();
    }
  }

  __device__ void release(bool has_stage) const {
    asm volatile(
        "{.reg .pred tells; setp.ne.u32 tells, %1, 0;\n"
        "@tells mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];}" ::"r"(told_ + in_use_),
        "r"(tells_ && has_stage ? 1 : 0));
  }

  // Each piece goes through one of two buffers in shared memory, from which TMA stores it.
  __device__ void store(const Tile& tile, float bias) const {
    const uint32_t row = (tile.row * p_.cluster_rows + place_.row) * p_.left.extent + group_ * p_.group_row_offset;
    const uint32_t column =
        (tile.column * p_.cluster_columns + place_.column) * p_.right.extent + group_ * p_.group_column_offset;
    const uint32_t piece_bytes = 64 * kPieceColumns * (p_.d_is_wide ? 4 : 2);
    unrolled<kStrips * kPieces>([&]<int kIndex> {
      constexpr int kStrip = kIndex / kPieces, kColumn = kIndex % kPieces * kPieceColumns;
      constexpr int kWidth = kColumn + kPieceColumns <= kColumns ? kPieceColumns : kColumns - kColumn;
      const uint32_t buffer = ring_.end() + (p_.d_is_wide ? group_ : 2 * group_ + kIndex % 2) * piece_bytes;
      float sums[kWidth / 2];
      unrolled<kWidth / 2>([&]<int kSum> {
        asm volatile("mov.b32 %0, sum%1;" : "=f"(sums[kSum]) : "n"(kStrip * kStripSums + kColumn / 2 + kSum));
        sums[kSum] = fmaf(sums[kSum], scale_, bias);
      });
      if (p_.epilogue.has_gelu) {
#pragma unroll
        for (float& sum : sums) sum = gelu(sum);
      }
      if (lane_ == 0 && p_.d_is_wide) asm volatile("cp.async.bulk.wait_group.read 0;");
      if (lane_ == 0) asm volatile("cp.async.bulk.wait_group.read 1;");
      sync_at(kStoreBarrier + group_, kGroupThreads);
      put(sums, buffer);
      asm volatile("fence.proxy.async.shared::cta;");
      sync_at(kStoreBarrier + group_, kGroupThreads);
      if (lane_ == 0) send(p_, buffer, row + 64 * kStrip, column + kColumn, tile.result);
    });
  }

  template <int kSums>
  __device__ void put(const float (&sums)[kSums], uint32_t buffer) const {
    if (p_.d_is_wide) {
#pragma unroll
      for (int i = 0; i < kSums; i += 2)
        Packet<8>{__float_as_uint(sums[i]), __float_as_uint(sums[i + 1])}.store_shared(buffer + 8 * lane_ + 512 * i);
      return;
    }
    uint32_t pairs[kSums / 2];
#pragma unroll
    for (int i = 0; i < kSums; i += 2)
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs[i / 2]) : "f"(sums[i + 1]), "f"(sums[i]));
#pragma unroll
    for (int i = 0; i < kSums / 2; i += 2) {
      asm volatile(
          "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(buffer + 16 * (lane_ % 64) + 512 * i),
          "r"(pairs[i]), "r"(pairs[i + 1]));
    }
  }

  const Warpgroup& p_;
  const Place& place_;
  const uint32_t group_;
  const uint32_t lane_ = threadIdx.x % kGroupThreads;
  const float scale_ = __uint_as_float(p_.steps);  // stands for alpha
  Ring ring_;
  bool tells_;
  uint32_t told_;  // from this block's shared memory to that one's
  uint32_t in_use_ = 0;
};

template <int kStrips, int kColumns>
__device__ void run(const Warpgroup& p) {
  const Place place(p);
  if (threadIdx.x < 2 * p.stages) {
    const uint32_t groups = p.group_row_offset + p.group_column_offset == 0 ? 1 : 2;
    const uint32_t arrivals = threadIdx.x % 2 == 0 ? 2 : groups * (p.cluster_rows + p.cluster_columns - 1);
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_base() + 8 * threadIdx.x), "r"(arrivals));
  }
  place.blocks == 1 ? __syncthreads() : sync_cluster();
  const uint32_t group = __shfl_sync(~0U, threadIdx.x / kGroupThreads, 0);
  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 0) feed<true>(p, place);
    if (threadIdx.x == 32) feed<false>(p, place);
    __syncwarp();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    Multiplier<kStrips, kColumns>(p, place, group - 1).run();
  }
  // A block's mbarriers must outlast the others' arrivals.
  if (place.blocks != 1) sync_cluster();
}

}  // namespace

#define WARPSIM_KERNEL(strips, columns)                                         \
  extern "C" __global__ void __launch_bounds__(kWarpgroupThreads, 1)            \
      gemm_wgmma_##strips##x64x##columns(const __grid_constant__ Warpgroup p) { \
    asm volatile(".reg .b32 sum<%0>;" ::"n"((strips) * (columns) / 2));         \
    run<strips, columns>(p);                                                    \
  }
WARPSIM_WARPGROUP_TILES(WARPSIM_KERNEL)

}  // namespace warpsim::product
