// Kernels in which each element of one tensor goes with a small window of another: pooling, resampling, padding and
// depthwise convolution.
#include "operator.cuh"

struct Windows {
  unsigned count;
  unsigned rows;
  unsigned columns;
  unsigned spreads;  // the element is read and added to its window, as some gradients are
  Work work;
  unsigned unused;
  uintptr_t dense;
  uintptr_t places;  // if any, 64 bits that are written beside each element
  struct {
    uintptr_t start;
    unsigned last;  // offset; windows are cut off there
    unsigned row_stride;
    unsigned column_stride;
    unsigned unused;
  } windowed[2];  // the second, if any, holds weights or places
  Layout<2> layout;
};

template <int kBytes>
__device__ void windows(const Windows& p) {
#pragma unroll 1
  for (unsigned element = blockIdx.x * blockDim.x + threadIdx.x; element < p.count; element += gridDim.x * blockDim.x) {
    const auto corner = p.layout.offsets(element);
    const uintptr_t own = p.dense + uintptr_t{element} * kBytes;
    unsigned word = compute(p.work, element) + load<kBytes>(own, 0, p.spreads);
#pragma unroll 1
    for (unsigned row = 0; row < p.rows; ++row) {
#pragma unroll 1
      for (unsigned column = 0; column < p.columns; column += 4) {
        const auto tap = [&](int t, unsigned c) {
          const auto& w = p.windowed[t];
          return aligned<kBytes>(w.start + min(corner.of[t] + row * w.row_stride + c * w.column_stride, w.last));
        };
        unsigned loaded[4][2]{};
#pragma unroll
        for (unsigned c = 0; c < 4; ++c) {
          if (column + c >= p.columns) break;
          if (p.spreads != 0) {
            asm volatile("red.global.add.f32 [%0], %1;" ::"l"(aligned<4>(tap(0, column + c))),
                         "f"(__uint_as_float(word)));
            continue;
          }
          loaded[c][0] = load<kBytes>(tap(0, column + c));
          if (p.windowed[1].start != 0) loaded[c][1] = load<kBytes>(tap(1, column + c));
        }
#pragma unroll
        for (const auto& pair : loaded) word ^= pair[0] ^ pair[1];
      }
    }
    store<kBytes>(own, word, p.spreads, 1);
    store<8>(p.places + uintptr_t{element} * 8, word, 0, p.places != 0);
  }
}

#define WINDOWS(bytes) \
  extern "C" __global__ void windows_##bytes(const __grid_constant__ Windows p) { windows<bytes>(p); }

// clang-format off
WINDOWS(1) WINDOWS(2) WINDOWS(4) WINDOWS(8) WINDOWS(16)
