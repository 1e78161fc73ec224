// arch: 80
// Tiled products with asynchronous copies.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

#define WARPSIM_TWO_MMAS(form)                                                                               \
  for (int i = 0; i < 2; ++i) {                                                                              \
    asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+f"(d[4 * i]), "+f"(d[4 * i + 1]), "+f"(d[4 * i + 2]), "+f"(d[4 * i + 3])                \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * i]), "r"(b[2 * i + 1]));            \
  }

WARPSIM_TENSOR_MATH(mma_f16, 2, float, true, WARPSIM_TWO_MMAS("m16n8k16.row.col.f32.f16.f16.f32"));
WARPSIM_TENSOR_MATH(mma_tf32, 4, float, true, WARPSIM_TWO_MMAS("m16n8k8.row.col.f32.tf32.tf32.f32"));
WARPSIM_TENSOR_MATH(mma_i8, 1, float, true, WARPSIM_TWO_MMAS("m16n8k32.row.col.s32.s8.s8.s32"));

WARPSIM_TENSOR_MATH(mma_f64, 8, double, false, {
  for (int i = 0; i < 4; ++i) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(d[2 * i]), "+d"(d[2 * i + 1])
                 : "d"(as_double(a + i / 2 * 2)), "d"(as_double(b + i % 2 * 2)));
  }
});

WARPSIM_TILES_FOR_AMPERE(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
