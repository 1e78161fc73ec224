// Attention and convolution on Turing, where tiles pass through registers.
#include "warp_tiles.cuh"
