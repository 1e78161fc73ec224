// arch: 80
// Attention and convolution with asynchronous copies.
#include "warp_tiles.cuh"
