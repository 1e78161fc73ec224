// arch: 90
// Tiled products of doubles, which wgmma does not take.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

WARPSIM_TENSOR_MATH(mma_f64, 8, double, false, {
  for (int i = 0; i < 2; ++i) {
    double* sums = d + 4 * i;
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                 : "d"(as_double(a)), "d"(as_double(a + 2)), "d"(as_double(b + 2 * i)));
  }
});

WARPSIM_TILES_FOR_HOPPER(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
