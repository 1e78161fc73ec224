// Tiled products on Volta's tensor cores.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

WARPSIM_TENSOR_MATH(mma_f16, 2, float, false, {
  for (int i = 0; i < 4; ++i) {
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%10, %11},"
        " {%0, %1, %2, %3, %4, %5, %6, %7};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
        : "r"(a[i / 2 * 2]), "r"(a[i / 2 * 2 + 1]), "r"(b[i % 2 * 2]), "r"(b[i % 2 * 2 + 1]));
  }
});

WARPSIM_TILES_FOR_VOLTA(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
