// Tiled products without tensor cores or asynchronous copies.
#include "frontend/stand_ins/kernels/tiled_product.cuh"

namespace warpsim::product {

WARPSIM_TILES_FOR_ANY_GPU(WARPSIM_TILED_KERNEL)

}  // namespace warpsim::product
