// Tiled products on Volta's tensor cores.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

WARPSIM_TENSOR_MATH(mma_f16, 2, false, {
  for (int i = 0; i < 4; ++i) {
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%10, %11},"
        " {%0, %1, %2, %3, %4, %5, %6, %7};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7])
        : "r"(a[i / 2 * 2]), "r"(a[i / 2 * 2 + 1]), "r"(b[i % 2 * 2]), "r"(b[i % 2 * 2 + 1]));
  }
});

WARPSIM_TILES_FOR_VOLTA(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
