// Tiled products on Turing's tensor cores. Later GPUs use them too, for operands that cp.async cannot take.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

WARPSIM_TENSOR_MATH(mma_f16, 2, float, true, {
  for (int i = 0; i < 4; ++i) {
    float* sums = d + i % 2 * 4;
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[i / 2 * 2]), "r"(a[i / 2 * 2 + 1]), "r"(b[i]));
  }
});

WARPSIM_TENSOR_MATH(mma_i8, 1, float, true, {
  for (int i = 0; i < 8; ++i) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+f"(d[i % 4 * 2]), "+f"(d[i % 4 * 2 + 1])
                 : "r"(a[i / 4 * 2 + i % 2]), "r"(b[i / 2]));
  }
});

WARPSIM_TILES_FOR_TURING(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
