// arch: 90a
// Tiles on Hopper's warpgroup tensor cores, which keep their sums in registers.
#include "ring_tiles.cuh"

struct WarpgroupCores {
  float d[32] = {};

  __device__ static void prepare() {}
  __device__ static void finish() {}
  __device__ float take(unsigned /*rounds*/) const { return d[0]; }
  __device__ void put(unsigned /*rounds*/, float value) { d[0] = value; }
  template <int kPending>
  __device__ void wait() const {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending));
  }

  __device__ void multiply(unsigned rounds) {
    const uint64_t tile = (shared_start() + kBarrierBytes) >> 4 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
    asm volatile("wgmma.fence.sync.aligned;");
#define EIGHT(i)                                                                                              \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#pragma unroll 1
    for (; rounds != 0; --rounds) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, "
            "%12, "
            "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %32, "
            "1, 1, 1, 0, 0;"
            : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)
            : "l"(tile));
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned;");
  }
};

extern "C" __global__ void __maxnreg__(80) warpgroup_tiles(const __grid_constant__ Tiles p) {
  run_tiles<WarpgroupCores>(p);
}
