// The kernels of products that there are. A module makes one of each row, and the planners choose among the same rows.
#pragma once

// clang-format off

// The part of a tile that one warpgroup has: strips of 64 rows, and columns.
#define WARPSIM_WARPGROUP_TILES(X)                                                                        \
  X(1, 8) X(1, 16) X(1, 32) X(1, 48) X(1, 64) X(1, 80) X(1, 96) X(1, 112) X(1, 128) X(1, 160) X(1, 192)   \
  X(1, 224) X(1, 256) X(2, 8) X(2, 16) X(2, 32) X(2, 64) X(2, 80) X(2, 96) X(2, 112) X(2, 128) X(2, 144)  \
  X(2, 160) X(2, 176) X(3, 8) X(3, 32) X(3, 96)

// In the rest, the columns are: the math; a block's rows and columns; a warp's; the bytes along k in a step; the bytes
// of one copy, which the operands must be aligned to; and the stages. With two stages, tiles pass through registers.

#define WARPSIM_TILES_FOR_ANY_GPU(X)           \
  X(fma_f32,   32,  32, 32, 16,  32,  4, 2)    \
  X(fma_f32,   64,  64, 32, 32,  32,  4, 2)    \
  X(fma_f32,  128,  32, 32, 32,  32,  4, 2)    \
  X(fma_f32,  128, 128, 64, 32,  32,  4, 2)    \
  X(fma_f16,   64,  64, 32, 32,  16,  2, 2)    \
  X(fma_f16,  128, 128, 64, 32,  16,  2, 2)    \
  X(fma_f64,   32,  32, 32, 16,  64,  8, 2)    \
  X(fma_f64,  128,  64, 32, 32,  64,  8, 2)

#define WARPSIM_TILES_FOR_VOLTA(X)             \
  X(mma_f16,   64,  64, 32, 32,  64, 16, 2)    \
  X(mma_f16,  128, 128, 64, 64,  64, 16, 2)    \
  X(mma_f16,   64,  64, 32, 32,  64,  2, 2)

#define WARPSIM_TILES_FOR_TURING(X)            \
  X(mma_f16,   64,  64, 32, 32, 128, 16, 2)    \
  X(mma_f16,  128, 128, 64, 64,  64, 16, 2)    \
  X(mma_f16,  256, 128, 64, 64,  64, 16, 2)    \
  X(mma_f16,   32,  32, 16, 16, 256,  2, 2)    \
  X(mma_f16,   64,  64, 32, 32,  64,  2, 2)    \
  X(mma_f16,  128, 128, 64, 64,  64,  2, 2)    \
  X(mma_f16,  256, 128, 64, 64,  64,  2, 2)    \
  X(mma_i8,   128, 128, 64, 64,  64, 16, 2)    \
  X(mma_i8,    64,  64, 32, 32,  64,  4, 2)

#define WARPSIM_TILES_FOR_AMPERE(X)            \
  X(fma_f32,   32,  32, 32, 16,  32,  4, 3)    \
  X(fma_f32,   64,  32, 32, 32,  32,  4, 3)    \
  X(fma_f32,   64,  64, 64, 16,  32,  4, 3)    \
  X(fma_f32,  128,  32, 64, 16,  32,  4, 3)    \
  X(fma_f32,  128,  64, 64, 32,  32,  4, 3)    \
  X(fma_f32,  128, 128, 64, 64,  32,  4, 3)    \
  X(fma_f32,  256, 128, 64, 64,  32,  4, 3)    \
  X(mma_f16,   64,  64, 32, 32, 128, 16, 5)    \
  X(mma_f16,  128,  64, 64, 32, 128, 16, 3)    \
  X(mma_f16,  128, 128, 64, 64,  64, 16, 5)    \
  X(mma_f16,  256, 128, 64, 64,  64, 16, 3)    \
  X(mma_f16,   64,  64, 32, 32,  64,  4, 6)    \
  X(mma_f16,  128,  64, 64, 32,  64,  4, 6)    \
  X(mma_f16,  128, 128, 64, 64,  64,  4, 4)    \
  X(mma_tf32,  64,  64, 32, 32,  64, 16, 6)    \
  X(mma_tf32, 128,  64, 64, 32,  64, 16, 6)    \
  X(mma_tf32, 128, 128, 64, 64,  64, 16, 4)    \
  X(mma_tf32, 256, 128, 64, 64,  64, 16, 3)    \
  X(mma_tf32,  64,  64, 32, 32,  64,  4, 6)    \
  X(mma_tf32, 128,  64, 64, 32,  64,  4, 6)    \
  X(mma_tf32, 128, 128, 64, 64,  64,  4, 4)    \
  X(mma_i8,   128, 128, 64, 64,  64, 16, 5)    \
  X(mma_i8,    64,  64, 32, 32, 128, 16, 5)    \
  X(mma_f64,   32,  32, 16, 16, 128,  8, 4)    \
  X(mma_f64,   64,  64, 32, 32, 128,  8, 4)    \
  X(mma_f64,  128,  64, 64, 32, 128,  8, 3)

#define WARPSIM_TILES_FOR_HOPPER(X)            \
  X(mma_f64,   32,  32, 16, 16, 128,  8, 4)    \
  X(mma_f64,   64,  32, 32, 16, 128,  8, 4)    \
  X(mma_f64,   64,  64, 32, 32, 128,  8, 4)    \
  X(mma_f64,  128,  64, 64, 32, 128,  8, 3)

// clang-format on
