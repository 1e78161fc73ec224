// Tiles on the tensor cores of single warps. All threads copy, and all multiply.
#pragma once

#include "tiles.cuh"

__device__ inline void fetch(Cursor& from, unsigned to) {
  const uintptr_t tile = from.next();
#pragma unroll 1
  for (unsigned first = 16 * threadIdx.x; first < from.bytes; first += 4 * 16 * blockDim.x) {
    [[maybe_unused]] unsigned loaded[4];
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned at = first + i * 16 * blockDim.x;
#if __CUDA_ARCH__ >= 800
      asm volatile("{.reg .pred p; setp.lt.u32 p, %2, %3; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(to),
                   "l"(tile + at), "r"(at), "r"(from.bytes));
#else
      loaded[i] = load<16>(tile + at, at, from.bytes);
#endif
    }
#if __CUDA_ARCH__ < 800
#pragma unroll
    for (const unsigned word : loaded) asm volatile("st.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"r"(to), "r"(word));
#endif
  }
}

__device__ inline void end_fetch() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

__device__ inline void await_fetch(unsigned stages) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{.reg .pred one, two; setp.eq.u32 one, %0, 1; setp.eq.u32 two, %0, 2;\n"
      "@one cp.async.wait_group 0; @two cp.async.wait_group 1; cp.async.wait_group 2;}" ::"r"(stages));
#endif
  __syncthreads();
}

// A round is 16 products of 16 by 8 by 32 bytes, whose operands were loaded during the round before.
struct Multiplier {
  float sums[8][4] = {};
  unsigned operands[4][4] = {};

  __device__ void multiply(unsigned rounds, unsigned from) {
#pragma unroll 1
    for (; rounds != 0; --rounds) {
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const unsigned(&a)[4] = operands[part];
        unsigned(&next)[4] = operands[(part + 2) % 4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(next[0]), "=r"(next[1]), "=r"(next[2]), "=r"(next[3])
                     : "r"(from));
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          float(&d)[4] = sums[part % 2 * 4 + i];
          asm volatile(
#if __CUDA_ARCH__ >= 800
              "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, "
              "{%0, %1, %2, %3};"
#else
              "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};\n"
              "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%4}, {%0, %1, %2, %3};"
#endif
              : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
              : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
        }
      }
    }
  }

  __device__ float total() const {
    float all = 0;
#pragma unroll
    for (const auto& d : sums) all += d[0];
    return all;
  }
};

extern "C" __global__ void warp_tiles(const __grid_constant__ Tiles p) {
  const auto offsets = p.layout.offsets(blockIdx.x);
  const unsigned steps = steps_of(p, offsets.of[kRoles]), own = shared_start() + 16 * threadIdx.x;
  Cursor held(p, kHeld, offsets), left(p, kLeft, offsets), right(p, kRight, offsets);
  Cursor direct(p, kDirect, offsets), added(p, kAdded, offsets);
  const auto fetch_step = [&](unsigned step) {
    if (step < steps) fetch(left, own), fetch(right, own);
    end_fetch();
  };
  unsigned word = compute(p.before, 0);
  fetch(held, own);
  for (unsigned step = 0; step + 1 < p.stages; ++step) fetch_step(step);
  Multiplier multiplier;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
    fetch_step(step + p.stages - 1);
    await_fetch(p.stages);
    multiplier.multiply(p.products[0], own);
    word = compute(p.each_step, word);
    if (p.scores == 0) continue;
    word ^= load_pairs(direct, threadIdx.x, blockDim.x);
    multiplier.operands[0][0] = __float_as_uint(softmax(p.scores, multiplier.total() + __uint_as_float(word)));
    __syncthreads();
    multiplier.multiply(p.products[1], own);
    const uintptr_t tile = added.next();
#pragma unroll 4
    for (unsigned at = 4 * threadIdx.x; at < added.bytes; at += 4 * blockDim.x)
      asm volatile("red.global.add.f32 [%0], %1;" ::"l"(tile + at), "f"(multiplier.sums[0][0]));
  }
  store_result(p, Cursor(p, kResult, offsets), word ^ __float_as_uint(multiplier.total()), threadIdx.x, blockDim.x,
               shared_start(), [] { __syncthreads(); });
}
